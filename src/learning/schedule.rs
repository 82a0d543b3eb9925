//! When runs start, and whether they are full or incremental.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use cutline_linking::{Method, MethodName};
use serde::{Deserialize, Serialize};

use super::{
    pending_changes::{ChangeAges, find_change_ages},
    queries::{self, LastFullRun, RunId, RunRow, RunStatus, RunTrigger},
};
use crate::{
    db::Database,
    error::{Error, Result},
    gallery::GalleryCache,
    runtime::jobs::{self, Job},
};

/// How many times in each learning interval [`start_run_if_due`] should be called.
pub const CHECKS_PER_INTERVAL: u32 = 12;
/// While changes keep arriving, as in an import, a periodic run is postponed for up to this many intervals: ingest
/// links the stories, and a run would only slow it down.
const MAX_POSTPONED_INTERVALS: f64 = 10.0;
/// No periodic run starts for this many intervals after a failure: it would probably fail too, and may crash a worker.
const INTERVALS_AFTER_FAILURE: u32 = 60;

/// However little has changed, a full run follows the incremental runs after this time.
const MAX_HOURS_BETWEEN_FULL_RUNS: f64 = 24.0;
/// A story costs an incremental run about this many times what it costs a full run.
const INCREMENTAL_COST_FACTOR: i64 = 20;
/// An incremental run can take this many pending stories in an archive of any size.
const MIN_PENDING_STORY_LIMIT: i64 = 100;
/// A full run is needed once the number of mentions has grown or shrunk by this fraction.
const MAX_MENTION_COUNT_CHANGE: f64 = 0.25;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Serialize, Deserialize)]
pub struct LearnJob {
    #[serde(rename = "run")]
    pub run_id: RunId,
}

impl Job for LearnJob {
    const QUEUE_NAME: &'static str = "learn";
}

/// Enqueues a run that a client has requested.
pub async fn request_run(database: &Database, method: &Method, trigger: RunTrigger) -> Result<RunId> {
    enqueue_run(database, method, trigger).await?.ok_or(Error::Busy)
}

/// Enqueues a periodic run if a change has been pending for `interval`, or a full run is overdue. Returns true if one
/// was due, and so is queued or running; the caller should then wait for `interval` before it checks again.
pub async fn start_run_if_due(database: &Database, method: &Method, interval: Duration) -> Result<bool> {
    let pool = database.pool();
    let is_due = match find_change_ages(pool).await? {
        Some(ages) => are_changes_due(ages, interval),
        None => queries::find_last_full_run(pool)
            .await?
            .is_some_and(|run| run.has_later_incremental_run && run.age_hours >= MAX_HOURS_BETWEEN_FULL_RUNS),
    };
    if !is_due || queries::has_last_run_failed_within(pool, interval * INTERVALS_AFTER_FAILURE).await? {
        return Ok(false);
    }
    enqueue_run(database, method, RunTrigger::Periodic).await?;
    Ok(true)
}

fn are_changes_due(ages: ChangeAges, interval: Duration) -> bool {
    let interval_seconds = interval.as_secs_f64();
    let is_idle = ages.newest_seconds >= interval_seconds / f64::from(CHECKS_PER_INTERVAL);
    ages.oldest_seconds >= interval_seconds * if is_idle { 1.0 } else { MAX_POSTPONED_INTERVALS }
}

async fn enqueue_run(database: &Database, method: &Method, trigger: RunTrigger) -> Result<Option<RunId>> {
    let mut transaction = database.begin().await?;
    let run_id = queries::insert_run(transaction.connection(), method, trigger).await?;
    if let Some(run_id) = run_id {
        jobs::enqueue(&mut transaction, &LearnJob { run_id }).await?;
    }
    transaction.commit().await?;
    Ok(run_id)
}

/// Whether the archive is large, and has changed so little since `last_run` that an incremental run suffices.
pub(super) fn is_incremental_sufficient(last_run: &LastFullRun, max_full_run_stories: u32) -> bool {
    let max_pending_stories = (last_run.story_count / INCREMENTAL_COST_FACTOR).max(MIN_PENDING_STORY_LIMIT);
    let mention_count_ratio = last_run.current_mention_count as f64 / last_run.mention_count.max(1) as f64;
    // An incremental run of the default method cannot continue the model of another.
    last_run.method_name.is_none_or(|name| name == MethodName::Default)
        && last_run.story_count > i64::from(max_full_run_stories)
        && last_run.pending_story_count <= max_pending_stories
        && (mention_count_ratio - 1.0).abs() < MAX_MENTION_COUNT_CHANGE
        && last_run.age_hours < MAX_HOURS_BETWEEN_FULL_RUNS
}

/// Waits until some process has finished the run and, after a full run, until `gallery` has loaded its model.
pub(super) async fn wait_for_run(database: &Database, gallery: &GalleryCache, run_id: RunId) -> Result<RunRow> {
    let get_finished_run = || async {
        let run = queries::get_run(database.pool(), run_id).await?;
        if matches!(run.status, RunStatus::Done | RunStatus::Failed) { Ok(run) } else { Err(Error::Busy) }
    };
    let backoff = ConstantBuilder::new().with_delay(POLL_INTERVAL).without_max_times();
    let run = get_finished_run.retry(backoff).when(|error| matches!(error, Error::Busy)).await?;
    let is_full = run.report.as_ref().is_some_and(|report| report.is_full);
    gallery.ensure_run_loaded(run.finished_at.filter(|_| is_full)).await?;
    Ok(run)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAST_RUN: LastFullRun = LastFullRun {
        method_name: None,
        story_count: 10_000,
        mention_count: 20_000,
        age_hours: 1.0,
        has_later_incremental_run: false,
        current_mention_count: 20_000,
        pending_story_count: 500,
    };

    fn is_due(oldest_seconds: f64, newest_seconds: f64) -> bool {
        are_changes_due(ChangeAges { oldest_seconds, newest_seconds }, Duration::from_secs(60))
    }

    #[test]
    fn run_is_due_after_one_interval_when_idle() {
        assert!(!is_due(59.0, 59.0));
        assert!(is_due(60.0, 5.0));
    }

    #[test]
    fn continuous_changes_postpone_run_for_ten_intervals() {
        assert!(!is_due(599.0, 1.0));
        assert!(is_due(600.0, 1.0));
    }

    #[test]
    fn small_archive_needs_full_run() {
        assert!(is_incremental_sufficient(&LAST_RUN, 9_999));
        assert!(!is_incremental_sufficient(&LAST_RUN, 10_000));
    }

    #[test]
    fn large_change_needs_full_run() {
        assert!(!is_incremental_sufficient(&LastFullRun { pending_story_count: 501, ..LAST_RUN }, 0));
        assert!(!is_incremental_sufficient(&LastFullRun { current_mention_count: 15_000, ..LAST_RUN }, 0));
    }

    #[test]
    fn model_of_another_method_needs_full_run() {
        assert!(!is_incremental_sufficient(&LastFullRun { method_name: Some(MethodName::Pham), ..LAST_RUN }, 0));
    }

    #[test]
    fn day_old_model_needs_full_run() {
        assert!(!is_incremental_sufficient(&LastFullRun { age_hours: 24.0, ..LAST_RUN }, 0));
    }
}
