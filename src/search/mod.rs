//! Read-only searches: the faces of a person, the people in a photo, and faces for the names in a text.

mod dto;
mod faces;
mod identify;
mod illustrate;
mod queries;
mod routes;
mod state;

pub use routes::create_routes;
pub use state::SearchState;
