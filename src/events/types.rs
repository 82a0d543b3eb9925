//! The ids and the enum that both rows and API types use.

use serde::Serialize;
use utoipa::ToSchema;

use crate::db::define_id;

define_id!(
    /// An event's sequence number in the feed.
    EventId
);
define_id!(
    /// The id of a webhook.
    WebhookId
);

#[derive(Clone, Copy, Debug, Serialize, ToSchema, sqlx::Type)]
#[sqlx(type_name = "text")]
pub enum EventType {
    #[serde(rename = "story.analysed")]
    #[sqlx(rename = "story.analysed")]
    Analyzed,
    #[serde(rename = "story.links_changed")]
    #[sqlx(rename = "story.links_changed")]
    LinksChanged,
    #[serde(rename = "story.failed")]
    #[sqlx(rename = "story.failed")]
    Failed,
    #[serde(rename = "story.deleted")]
    #[sqlx(rename = "story.deleted")]
    Deleted,
}
