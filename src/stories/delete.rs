//! Deletes stories, and then their photo files.

use cutline_core::StoryKey;

use super::ingest::Ingest;
use crate::{
    db::{Transaction, locks::PeopleShared},
    error::Result,
    events::{EventType, record_event},
    links::record_story_change,
};

/// Deletes a story with its mentions, faces and crops. Returns its photo path for [`Ingest::commit_deletions`], or
/// `None` if there is no such story.
pub async fn delete_story(transaction: &mut Transaction<PeopleShared>, id: &str) -> Result<Option<String>> {
    let delete = sqlx::query_as("delete from stories where id = $1 returning key, photo");
    let Some((key, photo_path)) = delete.bind(id).fetch_optional(transaction.connection()).await? else {
        return Ok(None);
    };
    record_event(transaction.connection(), EventType::Deleted, id).await?;
    record_story_change(transaction, StoryKey(key)).await?;
    Ok(Some(photo_path))
}

impl Ingest {
    /// Commits, and deletes the files at `photo_paths`.
    pub async fn commit_deletions(&self, transaction: Transaction<PeopleShared>, photo_paths: &[String]) -> Result<()> {
        let result = transaction.commit_and_refresh(&self.gallery).await;
        // Also after an error, since the commit may have succeeded.
        for photo_path in photo_paths {
            self.delete_photo_if_unreferenced(photo_path).await;
        }
        result
    }
}
