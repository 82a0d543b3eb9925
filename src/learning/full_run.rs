//! A full run, which trains a model on the whole archive.

use std::time::Instant;

use cutline_linking::{Center, Method, Weights, train_model};
use sqlx::PgConnection;
use tokio::task::spawn_blocking;

use super::{
    pending_changes::SnapshotChanges,
    publish_model::{insert_people, list_merged_people, publish_model},
    queries::{self, RunTrigger},
    report::Report,
};
use crate::{
    db::{
        Database, Transaction,
        locks::{Learning, Maintenance, ModelWriter},
    },
    error::{Error, Result},
    links::{Corpus, list_analyzed_stories, load_corpus},
    runtime::metrics::{StageTimer, time_async_stage},
};

/// Learns from a snapshot, so that ingest and edits can continue, and publishes the model in `transaction`.
pub async fn run_full(
    transaction: &mut Transaction<Learning>,
    database: &Database,
    method: Method,
    default_center: Center,
) -> Result<Report> {
    let mut snapshot = database.begin_snapshot().await?;
    snapshot.disable_timeouts().await?;
    let (changes, corpus) = load_archive(snapshot.connection()).await?;
    snapshot.commit().await?;
    train_and_publish(transaction, &changes, corpus, method, default_center).await
}

/// Records and executes a full run of `method`, on the archive as `transaction` has changed it.
pub async fn run_full_in(
    transaction: &mut Transaction<Maintenance>,
    method: Method,
    default_center: Center,
) -> Result<Report> {
    let start = Instant::now();
    let run_id = queries::insert_run(transaction.connection(), &method, RunTrigger::FullRequest).await?;
    let run_id = run_id.ok_or(Error::Busy)?;
    let (changes, corpus) = load_archive(transaction.connection()).await?;
    let mut report = train_and_publish(transaction, &changes, corpus, method, default_center).await?;
    report.seconds = start.elapsed().as_secs_f64();
    queries::mark_run_done(transaction, run_id, &report).await?;
    Ok(report)
}

async fn load_archive(connection: &mut PgConnection) -> Result<(SnapshotChanges, Corpus)> {
    let changes = SnapshotChanges::load(connection).await?;
    let story_keys = list_analyzed_stories(&mut *connection).await?;
    let corpus = time_async_stage("learn_read", load_corpus(connection, &story_keys)).await?;
    tracing::debug!("loaded the archive");
    Ok((changes, corpus))
}

async fn train_and_publish(
    transaction: &mut Transaction<impl ModelWriter>,
    changes: &SnapshotChanges,
    Corpus { stories, stored }: Corpus,
    method: Method,
    default_center: Center,
) -> Result<Report> {
    let training = spawn_blocking(move || {
        let (center, stories) = default_center.adapt_and_apply(stories);
        let model = train_model(&stories, &method, Weights::fitted());
        (center, Corpus { stories, stored }, model)
    });
    let (center, corpus, mut provisional_model) = time_async_stage("learn_align", training).await?;

    tracing::debug!("publishing the model");
    let _timer = StageTimer::start("learn_publish");
    provisional_model.restore_merged_ids(&list_merged_people(transaction).await?);
    let new_person_ids = insert_people(transaction, provisional_model.new_person_count()).await?;
    let id_assignment = spawn_blocking(move || {
        let model = provisional_model.assign_person_ids(&new_person_ids);
        (Report::from_predictions(&model.predictions, model.log_likelihood.clone()), model)
    });
    let (report, model) = id_assignment.await?;
    let rewritten_story_count = publish_model(transaction, changes, &corpus, &center, &model).await?;
    // Freeing a large archive's allocations would block an async thread.
    spawn_blocking(|| drop((corpus, model)));
    Ok(Report { is_full: true, rewritten_story_count, ..report })
}
