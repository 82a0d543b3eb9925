//! The command line: a file for each command in `commands/`, and the parts that they share.

mod api_client;
mod commands;
mod database;
mod labeled_set;
mod logging;
pub mod manifest;
mod method_args;
mod parser;
mod settings;
mod signals;

pub use parser::run;
