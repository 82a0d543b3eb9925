//! Executes a queued run, and records its outcome.

use std::time::Instant;

use super::{
    full_run::run_full,
    incremental_run::run_incremental,
    queries::{self, RunId, StartedRun},
    schedule::is_incremental_sufficient,
    state::LearningState,
};
use crate::{
    db::Database,
    error::{Error, Result, catch_panic},
    people::clean_up_people,
    runtime::{jobs::MAX_CRASH_COUNT, metrics},
};

/// Returns only transient errors, after which the caller should retry; any other error marks the run as failed.
/// `was_interrupted` counts a crash, so it must be false in a retry.
pub async fn execute_run(state: &LearningState, run_id: RunId, was_interrupted: bool) -> Result<()> {
    let attempt = async {
        if was_interrupted {
            record_crash(&state.database, run_id).await?;
        }
        learn_and_commit(state, run_id).await
    };
    match catch_panic(attempt).await {
        Err(error) if !error.is_transient() => {
            tracing::error!(run = run_id.0, ?error, "the learning run failed");
            metrics::record_run_failure();
            queries::mark_run_failed(state.database.pool(), run_id, &error.to_string()).await
        }
        result => result,
    }
}

/// Fails once the run has had more than `MAX_CRASH_COUNT` crashes.
async fn record_crash(database: &Database, run_id: RunId) -> Result<()> {
    let crash_count = queries::increment_crash_count(database.pool(), run_id).await?;
    if crash_count > MAX_CRASH_COUNT {
        return Err(Error::Invalid(format!(
            "the worker exited {crash_count} times during the run, probably out of memory; give it more memory"
        )));
    }
    Ok(())
}

async fn learn_and_commit(state: &LearningState, run_id: RunId) -> Result<()> {
    let LearningState { database, gallery, default_center, max_full_run_stories, .. } = state;
    let mut transaction = database.lock_learning().await?;
    // Outside the transaction, so that clients see the status while the run is in progress.
    let Some(StartedRun { method, allows_incremental }) = queries::mark_run_started(database.pool(), run_id).await?
    else {
        return Ok(());
    };
    let start = Instant::now();
    let is_incremental = allows_incremental
        && method.is_default()
        && queries::find_last_full_run(database.pool())
            .await?
            .is_some_and(|last_run| is_incremental_sufficient(&last_run, *max_full_run_stories));
    let mut report = if is_incremental {
        run_incremental(&mut transaction, database, gallery).await?
    } else {
        run_full(&mut transaction, database, method, default_center.clone()).await?
    };
    report.seconds = start.elapsed().as_secs_f64();
    queries::mark_run_done(&mut transaction, run_id, &report).await?;
    transaction.commit_and_refresh(gallery).await?;
    tracing::info!(run = run_id.0, stories = report.story_count, seconds = report.seconds, "the learning run is done");
    metrics::record_run_success(report.is_full, report.seconds);

    if let Err(error) = clean_up_people(database, gallery).await {
        tracing::warn!(error = format!("{error:#}"), "the cleanup of people failed; the next run repeats it");
    }
    Ok(())
}
