//! Hot folders: watched directories whose photos become stories.

mod dto;
mod import;
pub mod paths;
mod queries;
mod routes;
mod scan;
mod watcher;

pub(super) use routes::create_routes;
pub use watcher::HotFolder;
