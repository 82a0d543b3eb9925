//! The settings. In order of precedence, each comes from a flag, a variable, a key in a TOML file, or its default.
//!
//! The name of a settings field is clap's argument id, and therefore the key in the file.

mod config;
mod connection;
mod embedder;
mod file;
mod general;
mod limits;

pub use file::apply_settings_file;
pub use general::Settings;
