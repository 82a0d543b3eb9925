//! The commands, run as a user runs them.

mod eval;
mod fuzz;
mod import_export;
mod serve;
mod settings;
