//! The newsroom integrations, each from its input format to stored links and back out.

mod fetching;
mod fixtures;
mod formats;
mod fuzz;
mod hot_folder;
mod items;
pub mod mutate;
mod photo_host;
mod superdesk;
mod superdesk_client;

pub use photo_host::PhotoHost;
pub use superdesk_client::SuperdeskClient;
