//! Erasing people, and lifting erasures.
//!
//! An erasure keeps the person's names and the positions of their faces, which are needed to erase them from later
//! stories. Ingest does that while it links a story, so the erasing of faces is in [`links`](crate::links).

mod dto;
mod erase;
mod lift;
mod queries;
mod routes;

pub use erase::erase_linked_faces;
pub use routes::create_routes;
