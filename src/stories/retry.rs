//! Queues a failed story again.

use super::{
    dto::Story,
    ingest::Ingest,
    queries::get_story,
    records::{AnalyzeStoryJob, StoryStatus, lock_story_record, requeue_story},
};
use crate::{
    error::{Error, Result},
    runtime::jobs,
};

/// Returns `Error::Conflict` unless the story has failed.
pub async fn retry_story(ingest: &Ingest, id: &str) -> Result<Story> {
    let mut transaction = ingest.database.lock_people_shared().await?;
    let record = lock_story_record(&mut transaction, id).await?.ok_or_else(|| Error::story_not_found(id))?;
    if record.status != StoryStatus::Failed {
        return Err(Error::Conflict(
            "only a story that has failed can be retried, and this one is queued or done".into(),
        ));
    }
    requeue_story(&mut transaction, record.key).await?;
    jobs::enqueue(&mut transaction, &AnalyzeStoryJob { id: id.into() }).await?;
    let story = get_story(transaction.connection(), id).await?;
    transaction.commit_and_refresh(&ingest.gallery).await?;
    Ok(story.into())
}
