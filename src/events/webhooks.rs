//! Adding, reading, retrying and deleting webhooks.

use anyhow::anyhow;
use base64::prelude::*;
use reqwest::Url;

use super::{
    feed::{LATEST_CURSOR, read_feed},
    feed_queries,
    types::WebhookId,
    webhook_queries::{self, WebhookRow},
};
use crate::{
    db::Database,
    error::{Error, Result},
};

/// Also the concurrency of the delivery worker, so that no webhook waits for another.
pub const MAX_WEBHOOKS: usize = 8;
const MAX_URL_BYTES: usize = 2_000;

/// Adds a webhook for the events after `cursor`, or for future events. Returns it with its signing secret.
pub async fn add_webhook(database: &Database, url: &str, cursor: Option<&str>) -> Result<(WebhookRow, String)> {
    let url = parse_endpoint_url(url)?;
    let after = read_feed(database, cursor.or(Some(LATEST_CURSOR)), 0).await?.after;
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot get random bytes for a secret: {error}"))?;

    let mut transaction = database.begin().await?;
    feed_queries::lock_feed(transaction.connection()).await?;
    let id = webhook_queries::insert_webhook(transaction.connection(), url.as_str(), &secret, after, MAX_WEBHOOKS);
    let id = id.await?.ok_or_else(|| {
        Error::Conflict(format!("there are {MAX_WEBHOOKS} webhooks already; delete one, or poll /v1/events"))
    })?;
    transaction.commit().await?;
    Ok((get_webhook(database, id).await?, format!("whsec_{}", BASE64_STANDARD.encode(secret))))
}

pub async fn get_webhook(database: &Database, id: WebhookId) -> Result<WebhookRow> {
    // `waiting_count` includes only numbered events.
    feed_queries::number_pending_events(database).await?;
    webhook_queries::find_webhook(database.pool(), id).await?.ok_or_else(|| webhook_not_found(id))
}

pub async fn delete_webhook(database: &Database, id: WebhookId) -> Result<()> {
    if webhook_queries::delete_webhook(database.pool(), id).await? { Ok(()) } else { Err(webhook_not_found(id)) }
}

pub async fn retry_webhook(database: &Database, id: WebhookId) -> Result<WebhookRow> {
    webhook_queries::reset_backoff(database.pool(), id).await?;
    get_webhook(database, id).await
}

fn webhook_not_found(id: WebhookId) -> Error {
    Error::NotFound(format!("there is no webhook with the id {id}; GET /v1/webhooks lists them"))
}

fn parse_endpoint_url(text: &str) -> Result<Url> {
    let reject = |reason: &str| Err(Error::Invalid(format!("`url` {reason}")));
    if text.len() > MAX_URL_BYTES {
        return reject(&format!("is longer than {MAX_URL_BYTES} bytes; use a shorter one"));
    }
    match Url::parse(text) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => reject(
            "contains login credentials, which the API would list; remove them, and verify the signature instead",
        ),
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => reject("is not an HTTP URL; it must start with https:// or http://"),
    }
}
