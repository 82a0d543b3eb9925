//! The event feed and webhooks.

mod feed;
mod webhooks;
