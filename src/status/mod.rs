//! Health probes, metrics, and the archive's size and backlog.

mod dto;
mod queries;
mod routes;
mod scrape;

pub use routes::{create_probe_routes, create_routes};
