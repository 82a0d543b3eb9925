//! The review queue: the uncertain links, and the reservations that give each editor different ones.

mod dto;
mod next;
mod queries;
mod reservations;
mod routes;

pub use routes::create_routes;
