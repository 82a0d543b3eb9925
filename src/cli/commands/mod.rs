//! A module for each command.

mod backup;
mod command;
mod eval;
mod export;
mod fit;
mod import;
mod keys;
mod learn;
mod reanalyze;
mod restore;
mod serve;

pub use command::Command;
