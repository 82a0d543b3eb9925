//! The feed of events about stories, and the webhooks that deliver it.

mod delivery;
mod dto;
mod feed;
mod feed_queries;
mod retry_schedule;
mod routes;
mod types;
mod webhook_queries;
mod webhooks;

pub use delivery::{DeliverWebhookJob, WebhookSender, enqueue_due_deliveries};
pub use feed::maintain_feed;
pub use feed_queries::record_event;
pub use routes::create_routes;
pub use types::{EventId, EventType, WebhookId};
pub use webhooks::MAX_WEBHOOKS;
