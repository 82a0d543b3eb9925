//! The SQL of the event feed.
//!
//! A transaction writes its events to `pending_events`. After its commit they move to `events` and get consecutive
//! ids, so an event never appears behind a reader's cursor.

use std::{collections::BTreeMap, time::Duration};

use chrono::{DateTime, Utc};
use cutline_core::{FaceId, PersonId, Rect};
use cutline_linking::{Reason, SURE_CONFIDENCE};
use serde::Deserialize;
use sqlx::{FromRow, PgConnection, PgExecutor};

use super::types::{EventId, EventType};
use crate::{db::Database, error::Result};

/// The maximum number of events that one transaction numbers or prunes.
const BATCH_SIZE: i64 = 10_000;

/// An event, with the current state of its story.
#[derive(FromRow)]
pub struct EventRow {
    pub id: EventId,
    pub kind: EventType,
    pub at: DateTime<Utc>,
    pub story_id: String,
    /// `None` if the story has been deleted.
    pub story_status: Option<String>,
    /// The links of at least `SURE_CONFIDENCE`, from left to right.
    #[sqlx(json)]
    pub links: Vec<LinkRow>,
}

#[derive(Deserialize)]
pub struct LinkRow {
    pub person_id: PersonId,
    pub name: String,
    pub external_ids: BTreeMap<String, String>,
    pub face_id: FaceId,
    #[serde(flatten)]
    pub rect: Rect,
    pub confidence: f32,
    pub reason: Reason,
}

/// The feed holds the events after `pruned`, up to and including `latest`.
#[derive(Clone, Copy, FromRow)]
pub struct FeedBounds {
    pub pruned: EventId,
    pub latest: EventId,
}

/// The event enters the feed only if the transaction on `connection` commits.
pub async fn record_event(connection: &mut PgConnection, event_type: EventType, story_id: &str) -> Result<()> {
    let insert = sqlx::query("insert into pending_events (kind, story_id) values ($1, $2)");
    insert.bind(event_type).bind(story_id).execute(connection).await?;
    Ok(())
}

pub async fn get_feed_bounds(executor: impl PgExecutor<'_>) -> Result<FeedBounds> {
    Ok(sqlx::query_as("select pruned, latest from event_feed").fetch_one(executor).await?)
}

/// Locks the `event_feed` row until the transaction on `connection` ends.
pub async fn lock_feed(connection: &mut PgConnection) -> Result<FeedBounds> {
    Ok(sqlx::query_as("select pruned, latest from event_feed for update").fetch_one(connection).await?)
}

/// Lists the events with the `limit` ids that follow `after`, oldest first.
pub async fn list_events(executor: impl PgExecutor<'_>, after: EventId, limit: i64) -> Result<Vec<EventRow>> {
    let query = sqlx::query_as(
        "select events.id, kind, at, story_id, status as story_status,
                (select coalesce(jsonb_agg(link order by x, face_id), '[]') from (
                     select person_id, name, external_ids, faces.id as face_id, x, y, w, h, confidence, reason
                     from faces join people on people.id = person_id
                     where story_key = story.key and confidence >= $3) as link) as links
         from events left join lateral (select key, status from stories where id = story_id limit 1) as story on true
         where events.id > $1 and events.id <= $1 + $2 order by events.id",
    );
    Ok(query.bind(after).bind(limit).bind(SURE_CONFIDENCE).fetch_all(executor).await?)
}

/// Returns `None` if the event has been pruned.
pub async fn find_event(executor: impl PgExecutor<'_>, id: EventId) -> Result<Option<EventRow>> {
    Ok(list_events(executor, EventId(id.0 - 1), 1).await?.pop())
}

/// Moves one batch of pending events to the end of the feed. Returns whether more may be pending.
pub async fn number_pending_events(database: &Database) -> Result<bool> {
    let has_pending: bool =
        sqlx::query_scalar("select min(id) is not null from pending_events").fetch_one(database.pool()).await?;
    if !has_pending {
        return Ok(false);
    }
    // The lock is held until the commit, so ids become visible in ascending order.
    let mut transaction = database.begin().await?;
    lock_feed(transaction.connection()).await?;
    let update = sqlx::query_scalar(
        "with moved as (
             delete from pending_events where id = any(array(select id from pending_events order by id limit $1))
             returning *),
         numbered as (
             insert into events
             select latest + row_number() over (order by id), kind, story_id, at from moved, event_feed)
         update event_feed set latest = latest + (select count(*) from moved) returning (select count(*) from moved)",
    );
    let moved_count: i64 = update.bind(BATCH_SIZE).fetch_one(transaction.connection()).await?;
    transaction.commit().await?;
    Ok(moved_count == BATCH_SIZE)
}

/// Deletes one batch of events older than `max_age` from the start of the feed. Each webhook adds those that it has
/// not received to its `missed` count.
pub async fn prune_events(database: &Database, max_age: Duration) -> Result<()> {
    let query = sqlx::query_scalar(
        "select exists (select from event_feed join events on id = pruned + 1 where at < now() - $1)",
    );
    let has_expired: bool = query.bind(max_age).fetch_one(database.pool()).await?;
    if !has_expired {
        return Ok(());
    }
    let mut transaction = database.begin().await?;
    let FeedBounds { pruned, latest } = lock_feed(transaction.connection()).await?;
    // Recording a delivery also locks the webhook before its failures.
    sqlx::query("select from webhooks order by id for update").execute(transaction.connection()).await?;
    let update = sqlx::query(
        "with cutoff as (
             select coalesce(min(id) - 1, $2) as last_id from events where id > $1 and id <= $2 and at >= now() - $3),
         deleted_events as (delete from events where id > $1 and id <= (select last_id from cutoff)),
         deleted_failures as (
             delete from webhook_failures where event_id <= (select last_id from cutoff) returning webhook_id),
         advanced_webhooks as (
             update webhooks set cursor = greatest(cursor, last_id),
                 missed = missed + greatest(last_id - cursor, 0)
                          + (select count(*) from deleted_failures where webhook_id = id)
             from cutoff)
         update event_feed set pruned = last_id from cutoff",
    );
    let batch_end = latest.0.min(pruned.0 + BATCH_SIZE);
    update.bind(pruned).bind(batch_end).bind(max_age).execute(transaction.connection()).await?;
    transaction.commit().await
}
