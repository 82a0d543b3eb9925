//! The SQL of webhooks: each one's cursor in the feed, and its failed deliveries.

use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::{FromRow, PgConnection, PgExecutor};

use super::types::{EventId, EventType, WebhookId};
use crate::error::Result;

#[derive(FromRow)]
pub struct WebhookRow {
    pub id: WebhookId,
    pub url: String,
    pub enabled: bool,
    pub waiting_count: i64,
    pub failed_count: i64,
    pub missed_count: i64,
    pub last_error: Option<String>,
    /// `None` unless it is in the future.
    pub paused_until: Option<DateTime<Utc>>,
    pub last_delivered_at: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
}

#[derive(FromRow)]
pub struct FailureRow {
    pub event_id: EventId,
    pub kind: EventType,
    pub story_id: String,
    pub attempts: i32,
    pub error: String,
    pub failed_at: DateTime<Utc>,
    pub retry_at: DateTime<Utc>,
}

/// An event that is due for delivery to a webhook. It does not implement `Debug`, which could log `secret`.
#[derive(FromRow)]
pub struct Delivery {
    pub webhook_id: WebhookId,
    pub event_id: EventId,
    pub url: String,
    pub secret: Vec<u8>,
    /// The number of failed attempts to deliver this event to this webhook.
    pub attempts: i32,
    /// The number of failed attempts, for any event, since this webhook's last success.
    pub consecutive_failures: i32,
}

/// The consequences of a failed attempt.
pub struct DeliveryFailure {
    pub error: String,
    /// The delay until the next attempt for this event.
    pub retry_delay: Duration,
    /// The delay until the next attempt for any event.
    pub pause: Duration,
    pub disables_webhook: bool,
}

macro_rules! select_webhooks {
    ($clauses:literal) => {
        concat!(
            "select id, url, enabled, last_error, last_delivered_at, created_at,
                    latest - cursor as waiting_count, missed as missed_count,
                    (select count(*) from webhook_failures where webhook_id = id) as failed_count,
                    case when paused_until > now() then paused_until end as paused_until
             from webhooks, event_feed ",
            $clauses
        )
    };
}

pub async fn find_webhook(executor: impl PgExecutor<'_>, id: WebhookId) -> Result<Option<WebhookRow>> {
    Ok(sqlx::query_as(select_webhooks!("where id = $1")).bind(id).fetch_optional(executor).await?)
}

pub async fn list_webhooks(
    executor: impl PgExecutor<'_>,
    after: Option<WebhookId>,
    limit: i64,
) -> Result<Vec<WebhookRow>> {
    let query = sqlx::query_as(select_webhooks!("where id > $1 order by id limit $2"));
    Ok(query.bind(after.unwrap_or(WebhookId(0))).bind(limit).fetch_all(executor).await?)
}

/// Oldest first.
pub async fn list_failures(
    executor: impl PgExecutor<'_>,
    webhook_id: WebhookId,
    after: Option<EventId>,
    limit: i64,
) -> Result<Vec<FailureRow>> {
    let query = sqlx::query_as(
        "select * from webhook_failures join events on id = event_id
         where webhook_id = $1 and event_id > $2 order by event_id limit $3",
    );
    Ok(query.bind(webhook_id).bind(after.unwrap_or(EventId(0))).bind(limit).fetch_all(executor).await?)
}

/// Inserts a webhook for the events after `cursor`. Returns `None` if `max_count` webhooks exist. The caller must hold
/// the feed's lock, which serialises the count.
pub async fn insert_webhook(
    connection: &mut PgConnection,
    url: &str,
    secret: &[u8],
    cursor: EventId,
    max_count: usize,
) -> Result<Option<WebhookId>> {
    let insert = sqlx::query_scalar(
        "insert into webhooks (url, secret, cursor) select $1, $2, greatest($3, pruned) from event_feed
         where (select count(*) from webhooks) < $4 returning id",
    );
    Ok(insert.bind(url).bind(secret).bind(cursor).bind(max_count as i64).fetch_optional(connection).await?)
}

/// Returns whether the webhook existed.
pub async fn delete_webhook(executor: impl PgExecutor<'_>, id: WebhookId) -> Result<bool> {
    Ok(sqlx::query("delete from webhooks where id = $1").bind(id).execute(executor).await?.rows_affected() > 0)
}

/// Enables a webhook, and makes all its undelivered events due immediately.
pub async fn reset_backoff(executor: impl PgExecutor<'_>, id: WebhookId) -> Result<()> {
    let update = sqlx::query(
        "with webhook as (
             update webhooks set enabled = true, consecutive_failures = 0, paused_until = now()
             where id = $1 returning id)
         update webhook_failures set retry_at = now() where webhook_id = (table webhook)",
    );
    update.bind(id).execute(executor).await?;
    Ok(())
}

/// Returns the next delivery of `webhook_id`, or of every webhook: a retry that is due, or else the event after the
/// webhook's cursor.
pub async fn list_due_deliveries(
    executor: impl PgExecutor<'_>,
    webhook_id: Option<WebhookId>,
) -> Result<Vec<Delivery>> {
    let query = sqlx::query_as(
        "select id as webhook_id, coalesce(event_id, cursor + 1) as event_id, url, secret,
                coalesce(attempts, 0) as attempts, consecutive_failures
         from webhooks left join lateral (
             select event_id, attempts from webhook_failures where webhook_id = id and retry_at <= now()
             order by retry_at limit 1) as retry on true
         where id = coalesce($1, id) and enabled and paused_until <= now()
               and (event_id is not null or cursor < (select latest from event_feed))",
    );
    Ok(query.bind(webhook_id).fetch_all(executor).await?)
}

pub async fn record_success(executor: impl PgExecutor<'_>, delivery: &Delivery) -> Result<()> {
    let update = sqlx::query(
        "with webhook as (
             update webhooks
             set cursor = greatest(cursor, $2), consecutive_failures = 0, last_error = null, last_delivered_at = now()
             where id = $1 returning id)
         delete from webhook_failures where webhook_id = (table webhook) and event_id = $2",
    );
    update.bind(delivery.webhook_id).bind(delivery.event_id).execute(executor).await?;
    Ok(())
}

/// Also advances the cursor, so that an event which the endpoint always rejects does not block later events.
pub async fn record_failure(
    executor: impl PgExecutor<'_>,
    delivery: &Delivery,
    failure: &DeliveryFailure,
) -> Result<()> {
    let update = sqlx::query(
        "with webhook as (
             update webhooks
             set cursor = greatest(cursor, $2), consecutive_failures = consecutive_failures + 1, last_error = $3,
                 paused_until = now() + $5, enabled = not $6
             where id = $1 returning id)
         insert into webhook_failures select id, $2, 1, $3, now(), now() + $4 from webhook
         on conflict (webhook_id, event_id) do update
         set attempts = webhook_failures.attempts + 1, error = $3, failed_at = now(), retry_at = excluded.retry_at",
    );
    // sqlx rejects an interval that is not a whole number of microseconds.
    let [retry_delay, pause] =
        [failure.retry_delay, failure.pause].map(|delay| Duration::from_millis(delay.as_millis() as u64));
    let update = update.bind(delivery.webhook_id).bind(delivery.event_id).bind(&failure.error);
    update.bind(retry_delay).bind(pause).bind(failure.disables_webhook).execute(executor).await?;
    Ok(())
}

pub async fn delete_failure(executor: impl PgExecutor<'_>, delivery: &Delivery) -> Result<()> {
    let delete = sqlx::query("delete from webhook_failures where webhook_id = $1 and event_id = $2");
    delete.bind(delivery.webhook_id).bind(delivery.event_id).execute(executor).await?;
    Ok(())
}
