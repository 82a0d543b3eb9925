//! Downloads model files from the Hugging Face hub or a mirror.

mod config;
mod install;
mod transfer;

pub use config::HubConfig;
pub use install::{download_missing_files, download_missing_models};
