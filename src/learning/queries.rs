//! The `learning_runs` table.

use std::time::Duration;

use chrono::{DateTime, Utc};
use cutline_linking::{Method, MethodName, MethodOptions};
use serde::Serialize;
use sqlx::{FromRow, PgExecutor, types::Json};
use utoipa::ToSchema;

use super::report::Report;
use crate::{
    db::{Transaction, define_id, locks::ModelWriter},
    error::{Error, Result},
};

define_id!(
    /// The id of a learning run.
    RunId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum RunStatus {
    Queued,
    Running,
    Done,
    Failed,
}

/// What has started a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunTrigger {
    /// A client has requested a full run.
    FullRequest,
    /// A client has requested what a periodic run would do.
    IncrementalRequest,
    Periodic,
}

#[derive(FromRow)]
pub struct RunRow {
    pub id: RunId,
    pub status: RunStatus,
    #[sqlx(rename = "periodic")]
    pub is_periodic: bool,
    #[sqlx(json)]
    pub settings: MethodOptions,
    #[sqlx(json(nullable))]
    pub report: Option<Report>,
    pub error: Option<String>,
    pub created_at: DateTime<Utc>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
}

#[derive(FromRow)]
pub struct StartedRun {
    #[sqlx(json, rename = "settings")]
    pub method: Method,
    pub allows_incremental: bool,
}

/// The last full run, and what has changed since.
#[derive(FromRow)]
pub struct LastFullRun {
    #[sqlx(json(nullable))]
    pub method_name: Option<MethodName>,
    pub story_count: i64,
    pub mention_count: i64,
    pub age_hours: f64,
    pub has_later_incremental_run: bool,
    /// The number of mentions in the archive after the last run of either kind.
    pub current_mention_count: i64,
    /// The number of stories with a pending change.
    pub pending_story_count: i64,
}

pub async fn get_run(executor: impl PgExecutor<'_>, run_id: RunId) -> Result<RunRow> {
    let query = sqlx::query_as("select * from learning_runs where id = $1").bind(run_id);
    query.fetch_optional(executor).await?.ok_or_else(|| {
        Error::NotFound(format!("there is no learning run with the id {run_id}; GET /v1/learning-runs lists them"))
    })
}

/// Newest first.
pub async fn list_runs(executor: impl PgExecutor<'_>, before: Option<RunId>, limit: i64) -> Result<Vec<RunRow>> {
    let query = sqlx::query_as("select * from learning_runs where id < $1 order by id desc limit $2");
    Ok(query.bind(before.unwrap_or(RunId(i64::MAX))).bind(limit).fetch_all(executor).await?)
}

pub async fn find_last_full_run(executor: impl PgExecutor<'_>) -> Result<Option<LastFullRun>> {
    let query = sqlx::query_as(
        "select (report->'stories')::bigint as story_count, (report->'names')::bigint as mention_count,
                nullif(settings->'method', 'null') as method_name,
                date_part('epoch', now() - finished_at) / 3600 as age_hours,
                exists (select from learning_runs where id > run.id and status = 'done') as has_later_incremental_run,
                (select mention_count from archive) as current_mention_count,
                (select count(distinct story_key) from pending_changes) as pending_story_count
         from learning_runs as run where report->'whole' = 'true' order by id desc limit 1",
    );
    Ok(query.fetch_optional(executor).await?)
}

pub async fn has_last_run_failed_within(executor: impl PgExecutor<'_>, period: Duration) -> Result<bool> {
    let query = sqlx::query_scalar(
        "select exists (select from learning_runs where id = (select max(id) from learning_runs)
                        and status = 'failed' and finished_at > now() - $1)",
    );
    Ok(query.bind(period).fetch_one(executor).await?)
}

/// Returns `None` for a periodic run if another one is queued or running.
pub async fn insert_run(executor: impl PgExecutor<'_>, method: &Method, trigger: RunTrigger) -> Result<Option<RunId>> {
    let query = sqlx::query_scalar(
        "insert into learning_runs (settings, periodic, allows_incremental) values ($1, $2, $3)
         on conflict do nothing returning id",
    );
    let query = query.bind(Json(method)).bind(trigger == RunTrigger::Periodic).bind(trigger != RunTrigger::FullRequest);
    Ok(query.fetch_optional(executor).await?)
}

/// Returns `None` if the run has already finished.
pub async fn mark_run_started(executor: impl PgExecutor<'_>, run_id: RunId) -> Result<Option<StartedRun>> {
    let query = sqlx::query_as(
        "update learning_runs set status = 'running', started_at = now()
         where id = $1 and status in ('queued', 'running') returning settings, allows_incremental",
    );
    Ok(query.bind(run_id).fetch_optional(executor).await?)
}

/// Returns the new count, or 0 if the run is not running.
pub async fn increment_crash_count(executor: impl PgExecutor<'_>, run_id: RunId) -> Result<i16> {
    let query = sqlx::query_scalar(
        "update learning_runs set crash_count = crash_count + 1
         where id = $1 and status = 'running' returning crash_count",
    );
    Ok(query.bind(run_id).fetch_optional(executor).await?.unwrap_or(0))
}

/// Does nothing if the run has been published.
pub async fn mark_run_failed(executor: impl PgExecutor<'_>, run_id: RunId, error: &str) -> Result<()> {
    let query = sqlx::query(
        "update learning_runs set status = 'failed', error = $2, finished_at = now()
         where id = $1 and status <> 'done'",
    );
    query.bind(run_id).bind(error).execute(executor).await?;
    Ok(())
}

/// Commits together with the run's results.
pub async fn mark_run_done(
    transaction: &mut Transaction<impl ModelWriter>,
    run_id: RunId,
    report: &Report,
) -> Result<()> {
    let query = sqlx::query(
        "update learning_runs
         set status = 'done', report = $2, started_at = coalesce(started_at, created_at),
             finished_at = clock_timestamp()
         where id = $1",
    );
    query.bind(run_id).bind(Json(report)).execute(transaction.connection()).await?;
    Ok(())
}
