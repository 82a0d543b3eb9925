//! Ingest: validates a submission, analyses or queues it, and stores it durably.

use std::{sync::Arc, time::Duration};

use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use cutline_media::decode_photo;

use super::{
    dto::Story,
    queries::get_story,
    records::{StoryStatus, count_queued_stories},
    save_analysis::{StoryAnalysis, save_or_enqueue_analysis},
    submission::Submission,
    upsert::{StoreOutcome, Upsert, fill_in_origin},
    write_permits::WritePermits,
};
use crate::{
    analysis::{Analysis, Analyzer, StoryText},
    config::Limits,
    db::{
        Cache, Database, Invalidation, Transaction,
        locks::{PeopleShared, retry_while_person_locked},
    },
    error::{Error, Result},
    gallery::GalleryCache,
    photos::{GarbageCollector, PhotoStore},
    runtime::{Tasks, ThreadPool, metrics::time_async_stage},
};

/// The interval grows, so that clients who wait behind a backlog put little load on the database.
const WORKER_POLL_BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(15))
    .with_factor(1.25)
    .with_max_delay(Duration::from_secs(1))
    .without_max_times();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResponseMode {
    /// Respond when the story is analysed and linked.
    Sync,
    /// Respond when the story is durable and queued.
    Async,
}

/// A check that runs in the transaction which stores the story. An error rolls the transaction back.
pub trait Precondition: Clone + Send + Sync + 'static {
    fn check(self, transaction: &mut Transaction<PeopleShared>) -> impl Future<Output = Result<()>> + Send;
}

impl Precondition for () {
    async fn check(self, _: &mut Transaction<PeopleShared>) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
pub struct Ingest {
    pub database: Database,
    pub gallery: GalleryCache,
    pub photo_store: PhotoStore,
    pub garbage_collector: GarbageCollector,
    pub write_permits: WritePermits,
    pub analyzer: Arc<Analyzer>,
    pub analysis_pool: ThreadPool,
    /// Separate from `analysis_pool`, so that an invalid submission is rejected without waiting for an analysis.
    pub validation_pool: ThreadPool,
    pub tasks: Tasks,
    pub limits: Limits,
    /// `Some` in an API process, which analyses no submission: how long a synchronous request waits for a worker process.
    pub worker_timeout: Option<Duration>,
}

impl Ingest {
    /// Stores a story durably, and replaces any story with the same id.
    pub async fn submit_story(&self, submission: Submission, mode: ResponseMode) -> Result<(Story, StoreOutcome)> {
        self.submit_story_with(submission, mode, ()).await
    }

    pub async fn submit_story_with(
        &self,
        submission: Submission,
        mode: ResponseMode,
        precondition: impl Precondition,
    ) -> Result<(Story, StoreOutcome)> {
        let worker_timeout = self.worker_timeout.filter(|_| mode == ResponseMode::Sync);
        let local_mode = if worker_timeout.is_some() { ResponseMode::Async } else { mode };
        let ingest = self.clone();
        let store = async move { ingest.store_if_changed(submission, local_mode, precondition).await };
        let (story, outcome) = self.tasks.spawn_uncancellable(store).await?;
        match worker_timeout {
            Some(timeout) => Ok((self.wait_for_worker(&story.id, timeout).await?, outcome)),
            None => Ok((story, outcome)),
        }
    }

    async fn store_if_changed(
        &self,
        submission: Submission,
        mode: ResponseMode,
        precondition: impl Precondition,
    ) -> Result<(Story, StoreOutcome)> {
        let _permit = self.analysis_pool.try_acquire_permit()?;
        let (pool, limits) = (self.database.pool(), self.limits);
        let (image, if_match, has_id) = (submission.image.clone(), submission.if_match.clone(), submission.has_id());
        let input = self.validation_pool.run(move || submission.validate(&limits)).await?;
        let upsert = Upsert::prepare(pool, input, has_id, if_match).await?;
        let identical = upsert.stored.as_ref().filter(|record| {
            // A client that has timed out on a worker posts again, which must not lengthen the queue.
            let awaits_worker = record.status == StoryStatus::Queued && self.worker_timeout.is_some();
            (record.status == StoryStatus::Done || awaits_worker)
                && record.input.fingerprint == upsert.input.fingerprint
        });
        let outcome = match identical {
            Some(record) if self.photo_store.contains(&record.photo_path).await? => {
                // The process that stored it may have exited between the commit and this step.
                self.photo_store.finish_upload(&record.photo_path).await?;
                fill_in_origin(pool, &record.input, &upsert.input).await?;
                StoreOutcome::Unchanged
            }
            _ => self.store_story(&upsert, image, mode, precondition).await?,
        };
        Ok((get_story(pool, &upsert.input.id).await?.into(), outcome))
    }

    async fn store_story(
        &self,
        upsert: &Upsert,
        image: Bytes,
        mode: ResponseMode,
        precondition: impl Precondition,
    ) -> Result<StoreOutcome> {
        let text = upsert.predict_text(self.database.pool()).await?;
        let analysis = match mode {
            ResponseMode::Sync => Some(self.analyze(&upsert.input.id, &text, image.clone()).await?),
            ResponseMode::Async => self.check_queueable(image.clone()).await.map(|()| None)?,
        };
        let photo_path = time_async_stage("store_photo", self.photo_store.upload(image)).await?;
        let analysis =
            analysis.map(|analysis| StoryAnalysis { photo_path: photo_path.clone(), caption: text.caption, analysis });
        let commit = || self.commit_story(upsert, &photo_path, analysis.clone(), precondition.clone());
        match retry_while_person_locked(commit).await {
            Ok((outcome, replaced_path)) => {
                let finished = self.photo_store.finish_upload(&photo_path).await;
                if let Some(replaced_path) = replaced_path {
                    self.delete_photo_if_unreferenced(&replaced_path).await;
                }
                finished.map(|()| outcome)
            }
            Err(error) => {
                self.delete_photo_if_unreferenced(&photo_path).await;
                Err(error)
            }
        }
    }

    /// Also returns the photo path of the replaced story, if any.
    async fn commit_story(
        &self,
        upsert: &Upsert,
        photo_path: &str,
        analysis: Option<StoryAnalysis>,
        precondition: impl Precondition,
    ) -> Result<(StoreOutcome, Option<String>)> {
        let _permit = self.write_permits.acquire().await;
        let mut transaction = self.database.lock_people_shared().await?;
        self.garbage_collector.protect(&mut transaction, photo_path).await?;
        precondition.check(&mut transaction).await?;
        let result = upsert.execute(&mut transaction, photo_path).await?;
        save_or_enqueue_analysis(&mut transaction, &self.gallery, &upsert.input.id, analysis).await?;
        transaction.commit_and_refresh(&self.gallery).await?;
        Ok(result)
    }

    /// Acquires a write permit, so the caller must hold none.
    pub(super) async fn delete_photo_if_unreferenced(&self, photo_path: &str) {
        let _permit = self.write_permits.acquire().await;
        self.garbage_collector.delete_if_unreferenced(photo_path).await;
    }

    pub(super) async fn analyze(&self, story_id: &str, text: &StoryText, image: Bytes) -> Result<Analysis> {
        tracing::debug!(story = story_id, "analysing");
        let (analyzer, text, limits) = (self.analyzer.clone(), text.clone(), self.limits);
        let gazetteer = self.gallery.create_gazetteer();
        self.analysis_pool.run(move || analyzer.analyze(&image, &text, &gazetteer, limits)).await
    }

    /// Checks the length of the queue, and decodes the image, so that a corrupt file never replaces a valid story.
    async fn check_queueable(&self, image: Bytes) -> Result<()> {
        let max_queued = i64::from(self.limits.max_queued);
        if count_queued_stories(self.database.pool(), max_queued).await? >= max_queued {
            return Err(Error::Busy);
        }
        let limits = self.limits.photo_limits();
        self.analysis_pool.run(move || Ok(decode_photo(&image, limits).map(drop)?)).await
    }

    /// Waits until a worker process has analysed the story, and this process's gallery contains it.
    async fn wait_for_worker(&self, id: &str, timeout: Duration) -> Result<Story> {
        let timed_out = || Error::WorkerTimeout { timeout_seconds: timeout.as_secs() };
        let deadline = tokio::time::Instant::now() + timeout;
        let poll = || async {
            let row = get_story(self.database.pool(), id).await?;
            if row.status == StoryStatus::Queued { Err(timed_out()) } else { Ok(row) }
        };
        let is_pending = |error: &Error| matches!(error, Error::WorkerTimeout { .. });
        let polling = poll.retry(WORKER_POLL_BACKOFF);
        let row = polling.when(|error| is_pending(error) && tokio::time::Instant::now() < deadline).await?;
        if let Some(cause) = row.error {
            return Err(Error::Invalid(format!("the story is stored as failed: {cause}")));
        }
        // The worker's notification may arrive after the client's next request.
        self.gallery.refresh(Invalidation::Story(row.key)).await?;
        Ok(row.into())
    }
}
