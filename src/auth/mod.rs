//! API keys, sessions and rate limits, and the middleware that enforces each route's access rule.

mod authenticator;
mod credentials;
mod dto;
mod keys;
mod middleware;
mod queries;
mod rate_limiter;
mod routes;
mod sessions;

pub use authenticator::Authenticator;
pub use keys::{FIRST_KEY_NAME, create_key, generate_key, hash_key, register_first_key, revoke_key};
pub use queries::{KeyRecord, insert_key, list_keys};
pub use routes::create_routes;
