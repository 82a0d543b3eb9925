//! Likely duplicate people, and the pairs that editors have dismissed.

mod dto;
mod list;
mod queries;
mod routes;

pub use routes::{DuplicatesState, create_routes};
