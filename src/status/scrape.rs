//! The archive's metrics. Each scrape reads them from the database, so all processes report the same values.

use std::sync::atomic::AtomicU64;

use anyhow::Context;
use prometheus_client::{
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};

use super::queries;
use crate::{
    db::Database,
    error::Result,
    events::DeliverWebhookJob,
    learning::LearnJob,
    runtime::{
        jobs::Job,
        metrics::{self, Label, register},
    },
    stories::AnalyzeStoryJob,
};

type FloatGauge = Gauge<f64, AtomicU64>;

const QUEUE_NAMES: [&str; 3] = [AnalyzeStoryJob::QUEUE_NAME, LearnJob::QUEUE_NAME, DeliverWebhookJob::QUEUE_NAME];

/// Encodes the metrics of this process and of the archive. During a database outage, only the former are included.
pub async fn scrape_metrics(database: &Database) -> Result<String> {
    let mut registry = metrics::create_registry();
    let result = register_backlog(database, &mut registry).await;
    let is_database_up = result.inspect_err(|error| tracing::warn!(%error, "cannot read the backlog")).is_ok();
    let up_gauge: Gauge = register(&mut registry, "database_up", "Whether the database is reachable", Gauge::default());
    up_gauge.set(is_database_up.into());
    Ok(metrics::encode_text(&registry).context("cannot encode the metrics")?)
}

async fn register_backlog(database: &Database, registry: &mut Registry) -> Result<()> {
    let queues = queries::list_queue_statistics(database.pool(), &QUEUE_NAMES).await?;
    let backlog = queries::get_backlog(database.pool()).await?;
    let depths: Family<Label<String>, Gauge> =
        register(registry, "queue_depth", "Jobs that are waiting or running", Family::default());
    let ages: Family<Label<String>, FloatGauge> =
        register(registry, "queue_age_seconds", "Age of the oldest job", Family::default());
    for queue in queues {
        let label = [("queue", queue.name)];
        depths.get_or_create(&label).set(queue.job_count);
        ages.get_or_create(&label).set(queue.oldest_job_seconds);
    }
    for (name, help, value) in [
        ("stories_failed", "Stories with the status failed", backlog.failed_story_count as f64),
        ("unlearned_age_seconds", "Age of the oldest change that no run has processed", backlog.oldest_change_seconds),
        ("learned_timestamp_seconds", "When the last run was published", backlog.last_run_timestamp),
    ] {
        register(registry, name, help, FloatGauge::default()).set(value);
    }
    Ok(())
}
