//! API keys, scopes, rate limits and sessions, and the read endpoints that a signed-in web interface needs.

mod key_commands;
mod rate_limits;
mod route_access;
mod sessions;
mod web_endpoints;
