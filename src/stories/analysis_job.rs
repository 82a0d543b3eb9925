//! Analyses queued stories. An outage only delays a story; an error that is specific to it fails that story alone.

use std::{sync::Arc, time::Duration};

use backon::{ConstantBuilder, Retryable};
use bytes::Bytes;
use tokio::sync::RwLock;

use super::{
    ingest::Ingest,
    records::{StoryRecord, StoryStatus, find_story_record},
    save_analysis::{StoryAnalysis, save_analysis},
};
use crate::{
    analysis::Analysis,
    db::locks::retry_while_person_locked,
    error::{Error, Result, catch_panic},
    events::{EventType, record_event},
    runtime::jobs::{Attempt, MAX_CRASH_COUNT},
};

const READ_BACKOFF: ConstantBuilder = ConstantBuilder::new().with_delay(Duration::from_secs(6)).with_max_times(2);

#[derive(Clone)]
pub struct AnalysisWorker {
    ingest: Ingest,
    /// Shared by ordinary analyses; exclusive for a story that may have crashed a process.
    isolation_lock: Arc<RwLock<()>>,
}

impl AnalysisWorker {
    pub fn new(ingest: Ingest) -> Self {
        Self { ingest, isolation_lock: Arc::default() }
    }

    /// Finishes a queued story, or marks it as failed. An error means that the job should be retried.
    pub async fn process_story(&self, story_id: &str, attempt: Attempt) -> Result<()> {
        let record = find_story_record(self.ingest.database.pool(), story_id).await?;
        let Some(record) = record.filter(|record| record.status == StoryStatus::Queued) else { return Ok(()) };
        match catch_panic(self.analyze_and_save(&record, attempt)).await {
            Err(error) if !error.is_transient() => {
                tracing::warn!(story = story_id, "the story has failed; its `error` field has the cause");
                self.mark_failed(&record, &error).await
            }
            result => result,
        }
    }

    async fn analyze_and_save(&self, record: &StoryRecord, attempt: Attempt) -> Result<()> {
        let Ingest { database, gallery, write_permits, .. } = &self.ingest;
        let image = self.read_photo(&record.photo_path).await?;
        let analysis = if attempt.was_interrupted {
            self.analyze_in_isolation(record, image).await?
        } else {
            let _shared_guard = self.isolation_lock.read().await;
            self.ingest.analyze(&record.input.id, &record.input.text, image).await?
        };
        let analysis = StoryAnalysis {
            photo_path: record.photo_path.clone(),
            caption: record.input.text.caption.clone(),
            analysis,
        };
        let save = || async {
            let _permit = write_permits.acquire().await;
            let mut transaction = database.lock_people_shared().await?;
            save_analysis(&mut transaction, gallery, analysis.clone()).await?;
            transaction.commit_and_refresh(gallery).await
        };
        retry_while_person_locked(save).await
    }

    /// Distinguishes one unreadable file from an outage; otherwise its story would be retried for ever.
    async fn read_photo(&self, photo_path: &str) -> Result<Bytes> {
        let store = &self.ingest.photo_store;
        let read = || async {
            let result = store.read(photo_path).await;
            let Err(Error::Unavailable(_, cause)) = result else { return result };
            tracing::warn!(photo = photo_path, "cannot read a photo: {cause:#}");
            store.ping().await?;
            Err(Error::Invalid("the photo store is available, but cannot read this story's file; post it again".into()))
        };
        read.retry(READ_BACKOFF).when(|error| matches!(error, Error::Invalid(_))).await
    }

    /// The story either exhausted the memory of its last process, or merely ran beside one that did. The crash count
    /// is incremented before the analysis and reset after it, so it counts only analyses that never returned.
    async fn analyze_in_isolation(&self, record: &StoryRecord, image: Bytes) -> Result<Analysis> {
        let (_exclusive_guard, pool) = (self.isolation_lock.write().await, self.ingest.database.pool());
        let increment = sqlx::query_scalar(
            "update stories set crash_count = crash_count + 1 where photo = $1 returning crash_count",
        );
        let crash_count: Option<i16> = increment.bind(&record.photo_path).fetch_optional(pool).await?;
        if crash_count > Some(MAX_CRASH_COUNT) {
            return Err(Error::Invalid(format!(
                "the process exited {MAX_CRASH_COUNT} times while it analysed this story; give it more memory, or \
                 post a smaller photo"
            )));
        }
        let analysis = self.ingest.analyze(&record.input.id, &record.input.text, image).await?;
        sqlx::query("update stories set crash_count = 0 where photo = $1")
            .bind(&record.photo_path)
            .execute(pool)
            .await?;
        Ok(analysis)
    }

    /// Does nothing if the story was finished or replaced in the meantime.
    async fn mark_failed(&self, record: &StoryRecord, error: &Error) -> Result<()> {
        let mut transaction = self.ingest.database.begin().await?;
        let update =
            sqlx::query("update stories set status = 'failed', error = $2 where photo = $1 and status = 'queued'");
        let result = update.bind(&record.photo_path).bind(error.to_string()).execute(transaction.connection()).await?;
        if result.rows_affected() > 0 {
            record_event(transaction.connection(), EventType::Failed, &record.input.id).await?;
        }
        transaction.commit().await
    }
}
