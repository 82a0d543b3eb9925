//! Integrations with newsroom systems: ninjs and NewsML-G2 feeds, Superdesk's HTTP push, and hot folders.

mod delivery;
mod dto;
pub mod formats;
pub mod hot_folder;
mod ninjs_export;
mod photo_source;
mod pushed_files;
mod queries;
mod routes;
mod state;
mod superdesk;
mod versions;

pub use hot_folder::HotFolder;
pub use pushed_files::delete_unclaimed_files;
pub use routes::create_routes;
pub use state::FeedsState;
