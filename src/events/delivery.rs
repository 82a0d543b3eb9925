//! Sends events to webhooks, signed as Standard Webhooks specifies.

use std::time::Duration;

use anyhow::{Context, anyhow};
use chrono::Utc;
use reqwest::{Client, RequestBuilder, Response, StatusCode, header, redirect};
use serde::{Deserialize, Serialize};
use standardwebhooks::{HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP};
use tokio_util::sync::CancellationToken;

use super::{
    dto::Event,
    feed_queries,
    retry_schedule::{ENDPOINT_BACKOFF, EVENT_BACKOFF, parse_retry_after},
    types::WebhookId,
    webhook_queries::{self, Delivery, DeliveryFailure},
};
use crate::{
    db::Database,
    error::Result,
    http::headers::get_header,
    runtime::{
        build_http_client,
        jobs::{self, Job},
    },
};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
const USER_AGENT: &str = concat!("Cutline/", env!("CARGO_PKG_VERSION"));

/// Sends all due events to one webhook.
#[derive(Serialize, Deserialize)]
pub struct DeliverWebhookJob {
    #[serde(rename = "webhook")]
    pub webhook_id: WebhookId,
}

impl Job for DeliverWebhookJob {
    const QUEUE_NAME: &'static str = "deliver_webhook";
}

/// Enqueues a job for each webhook that has a due event. Returns whether there is such a webhook.
pub async fn enqueue_due_deliveries(database: &Database) -> Result<bool> {
    let deliveries = webhook_queries::list_due_deliveries(database.pool(), None).await?;
    for &Delivery { webhook_id, .. } in &deliveries {
        let job_key = format!("webhook-{webhook_id}");
        jobs::enqueue_unique(database.pool(), &DeliverWebhookJob { webhook_id }, &job_key).await?;
    }
    Ok(!deliveries.is_empty())
}

#[derive(Clone)]
pub struct WebhookSender {
    database: Database,
    client: Client,
    shutdown: CancellationToken,
}

impl WebhookSender {
    pub fn new(database: Database, shutdown: CancellationToken) -> anyhow::Result<Self> {
        let builder = build_http_client().redirect(redirect::Policy::none());
        let client = builder.timeout(REQUEST_TIMEOUT).user_agent(USER_AGENT).build()?;
        Ok(Self { database, client, shutdown })
    }

    /// Always succeeds: a job that waited for the queue's retry would keep its key, and block the webhook's next job.
    pub async fn handle_job(self, DeliverWebhookJob { webhook_id }: DeliverWebhookJob) -> Result<()> {
        if let Err(error) = self.deliver_due_events(webhook_id).await {
            tracing::warn!(webhook = webhook_id.0, %error, "cannot deliver events");
        }
        Ok(())
    }

    /// Sends one event at a time, so that a later request never carries older links.
    async fn deliver_due_events(&self, webhook_id: WebhookId) -> Result<()> {
        let pool = self.database.pool();
        while let Some(delivery) = webhook_queries::list_due_deliveries(pool, Some(webhook_id)).await?.pop() {
            let Some(event) = feed_queries::find_event(pool, delivery.event_id).await? else {
                // The event was pruned during its last attempt.
                return webhook_queries::delete_failure(pool, &delivery).await;
            };
            let request = self.build_signed_request(&delivery, &event.into())?;
            let Some(result) = self.shutdown.run_until_cancelled(request.send()).await else { break };
            if result.as_ref().is_ok_and(|response| response.status().is_success()) {
                webhook_queries::record_success(pool, &delivery).await?;
            } else {
                let failure = classify_failure(&delivery, result);
                let event = delivery.event_id.0;
                tracing::warn!(webhook = webhook_id.0, event, error = failure.error, "a webhook failed");
                webhook_queries::record_failure(pool, &delivery, &failure).await?;
            }
        }
        Ok(())
    }

    fn build_signed_request(&self, delivery: &Delivery, event: &Event) -> anyhow::Result<RequestBuilder> {
        // The timestamp distinguishes events with equal ids: from another archive, or from this one before a restore.
        let message_id = format!("evt_{}_{}", event.timestamp.timestamp_micros(), event.id);
        let (sent_at, body) = (Utc::now().timestamp(), serde_json::to_vec(event)?);
        let signature = standardwebhooks::Webhook::from_bytes(delivery.secret.clone())
            .and_then(|signer| signer.sign(&message_id, sent_at, &body))
            .context("cannot sign an event")?;
        let request = self.client.post(&delivery.url);
        Ok(request
            .header(header::CONTENT_TYPE, "application/json")
            .header(HEADER_WEBHOOK_ID, message_id)
            .header(HEADER_WEBHOOK_TIMESTAMP, sent_at)
            .header(HEADER_WEBHOOK_SIGNATURE, signature)
            .body(body))
    }
}

fn classify_failure(delivery: &Delivery, result: reqwest::Result<Response>) -> DeliveryFailure {
    let response = result.as_ref().ok();
    let disables_webhook = response.is_some_and(|response| response.status() == StatusCode::GONE);
    let retry_after = response.and_then(|response| parse_retry_after(get_header(response.headers(), "retry-after")?));
    let pause = ENDPOINT_BACKOFF.compute_delay(delivery.consecutive_failures).max(retry_after.unwrap_or_default());
    // The event's delay outlasts the pause, so that other events are attempted first.
    let retry_delay = pause + EVENT_BACKOFF.compute_delay(delivery.attempts);
    DeliveryFailure { error: describe_failure(result), retry_delay, pause, disables_webhook }
}

/// Omits the URL and the response body, since either may contain a token.
fn describe_failure(result: reqwest::Result<Response>) -> String {
    match result.map(|response| response.status()) {
        Ok(status) if status.is_redirection() => format!("the endpoint answered {status}; redirects are not followed"),
        Ok(status) => format!("the endpoint answered {status}"),
        Err(error) if error.is_timeout() => {
            format!("the endpoint did not answer in {} seconds", REQUEST_TIMEOUT.as_secs())
        }
        Err(error) => format!("cannot reach the endpoint: {}", anyhow!(error.without_url()).root_cause()),
    }
}
