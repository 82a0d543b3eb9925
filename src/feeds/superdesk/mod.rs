//! Superdesk's HTTP push, which sends each rendition's file and then the item as ninjs. It authenticates with a
//! signature of each body instead of an API key.

mod assets;
mod dto;
mod routes;
mod signature;
mod signed_body;

pub(super) use routes::create_routes;
