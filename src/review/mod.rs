//! Editors' review: the queue of uncertain links, unnamed clusters, decisions about faces, and undoing edits.

mod decide;
mod decision_queries;
mod dto;
mod queries;
pub mod queue;
mod routes;
mod shoots;
mod undo;

pub use routes::create_routes;
