//! The API types of events and webhooks.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use cutline_core::{FaceId, PersonId, Rect};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    feed::FeedSlice,
    feed_queries::{EventRow, LinkRow},
    types::{EventId, EventType, WebhookId},
    webhook_queries::{FailureRow, WebhookRow},
};
use crate::links::LinkState;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FeedParams {
    #[param(minimum = 1, maximum = 200, default = 50)]
    pub limit: Option<i64>,
    /// The last `resume`, an event's `id`, or `latest`. By default, the feed starts at the oldest retained event.
    pub cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct EventPage {
    /// Oldest first.
    items: Vec<Event>,
    /// The `cursor` of the next page; null if there is none yet.
    next: Option<String>,
    /// The `cursor` for the next request, whether or not more events exist yet.
    resume: String,
}

impl From<FeedSlice> for EventPage {
    fn from(FeedSlice { after, events, has_more }: FeedSlice) -> Self {
        let resume = events.last().map_or(after, |event| event.id).to_string();
        Self { items: events.into_iter().map(Event::from).collect(), next: has_more.then(|| resume.clone()), resume }
    }
}

/// An item of the feed, and the body of a webhook request.
#[derive(Serialize, ToSchema)]
pub struct Event {
    pub id: EventId,
    #[serde(rename = "type")]
    event_type: EventType,
    /// When the event occurred.
    pub timestamp: DateTime<Utc>,
    data: EventData,
}

/// The state of the story when the event is read, which may be newer than the event.
#[derive(Serialize, ToSchema)]
pub struct EventData {
    story_id: String,
    /// `done`, `queued`, `failed` or `deleted`.
    status: String,
    /// The story's sure and confirmed links, from left to right.
    people: Vec<PersonShown>,
}

impl From<EventRow> for Event {
    fn from(row: EventRow) -> Self {
        let data = EventData {
            story_id: row.story_id,
            status: row.story_status.unwrap_or_else(|| "deleted".into()),
            people: row.links.into_iter().map(PersonShown::from).collect(),
        };
        Self { id: row.id, event_type: row.kind, timestamp: row.at, data }
    }
}

#[derive(Serialize, ToSchema)]
pub struct PersonShown {
    person_id: PersonId,
    name: String,
    external_ids: BTreeMap<String, String>,
    face_id: FaceId,
    #[serde(rename = "box")]
    rect: Rect,
    /// `sure` or `confirmed`.
    #[schema(value_type = String)]
    state: LinkState,
}

impl From<LinkRow> for PersonShown {
    fn from(LinkRow { person_id, name, external_ids, face_id, rect, confidence, reason }: LinkRow) -> Self {
        Self { person_id, name, external_ids, face_id, rect, state: LinkState::new(confidence, reason) }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWebhook {
    pub url: String,
    /// The feed cursor to start from. By default, the webhook receives only future events.
    pub cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct AddedWebhook {
    #[serde(flatten)]
    pub webhook: Webhook,
    /// The key with which the endpoint verifies signatures. No other response contains it.
    pub secret: String,
}

#[derive(Serialize, ToSchema)]
pub struct Webhook {
    id: WebhookId,
    url: String,
    /// False after the endpoint has responded with 410, until a retry is requested.
    enabled: bool,
    /// The number of events that have not been attempted yet.
    waiting: i64,
    /// The number of events that have failed, and will be retried.
    failed: i64,
    /// The number of events that expired before they were delivered.
    missed: i64,
    /// The error of the last attempt; null if it succeeded.
    last_error: Option<String>,
    /// After a failure, nothing is sent before this time.
    paused_until: Option<DateTime<Utc>>,
    last_delivered_at: Option<DateTime<Utc>>,
    created_at: DateTime<Utc>,
}

impl From<WebhookRow> for Webhook {
    fn from(row: WebhookRow) -> Self {
        Self {
            id: row.id,
            url: row.url,
            enabled: row.enabled,
            waiting: row.waiting_count,
            failed: row.failed_count,
            missed: row.missed_count,
            last_error: row.last_error,
            paused_until: row.paused_until,
            last_delivered_at: row.last_delivered_at,
            created_at: row.created_at,
        }
    }
}

/// An event that a webhook's endpoint has not accepted yet.
#[derive(Serialize, ToSchema)]
pub struct WebhookFailure {
    event_id: EventId,
    #[serde(rename = "type")]
    event_type: EventType,
    story_id: String,
    attempts: i32,
    error: String,
    failed_at: DateTime<Utc>,
    retry_at: DateTime<Utc>,
}

impl From<FailureRow> for WebhookFailure {
    fn from(FailureRow { event_id, kind, story_id, attempts, error, failed_at, retry_at }: FailureRow) -> Self {
        Self { event_id, event_type: kind, story_id, attempts, error, failed_at, retry_at }
    }
}
