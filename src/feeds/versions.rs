//! Feeds correct and withdraw their items, and deliver versions in any order. Only the latest version takes effect.

use super::{
    formats::{ItemVersion, Revision},
    queries::{delete_story_references, insert_story_reference, lock_and_find_version, upsert_version},
};
use crate::{
    db::{Database, Transaction, locks::PeopleShared},
    error::{Error, Result},
    stories::{Ingest, Precondition, delete_story},
};

/// Records the versions together with the story, or fails with `Error::Conflict` if either is stale.
impl Precondition for Revision {
    async fn check(self, transaction: &mut Transaction<PeopleShared>) -> Result<()> {
        for version in self.article.iter().chain([&self.picture]) {
            if !record_if_current(transaction, version).await? {
                return Err(Error::Conflict("a newer version of the item has been received".into()));
            }
        }
        Ok(())
    }
}

/// Records the article's version, and which item references the picture. Returns `false` if either version is stale, in
/// which case the photo need not be loaded.
pub(super) async fn register_picture(database: &Database, Revision { picture, article }: &Revision) -> Result<bool> {
    let mut transaction = database.begin().await?;
    if let Some(article) = article
        && !record_if_current(&mut transaction, article).await?
    {
        return Ok(false);
    }
    let is_picture_current = is_current(&mut transaction, picture).await?;
    let referencing_item = article.as_ref().unwrap_or(picture);
    insert_story_reference(transaction.connection(), &referencing_item.id, &picture.id).await?;
    transaction.commit().await?;
    Ok(is_picture_current)
}

/// Deletes a picture's story, or the stories of an article's pictures that no other item references. Returns their ids,
/// or `None` if `version` is stale.
pub(super) async fn withdraw_item(
    database: Database,
    ingest: Ingest,
    version: ItemVersion,
) -> Result<Option<Vec<String>>> {
    let mut transaction = database.lock_people_shared().await?;
    if !record_if_current(&mut transaction, &version).await? {
        return Ok(None);
    }
    let unreferenced_ids = delete_story_references(transaction.connection(), &version.id).await?;
    let (mut deleted_ids, mut photo_paths) = (Vec::new(), Vec::new());
    for story_id in unreferenced_ids.into_iter().chain([version.id]) {
        if let Some(photo_path) = delete_story(&mut transaction, &story_id).await? {
            deleted_ids.push(story_id);
            photo_paths.push(photo_path);
        }
    }
    ingest.commit_deletions(transaction, &photo_paths).await?;
    Ok(Some(deleted_ids))
}

/// Returns `false`, and records nothing, if `version` is stale.
async fn record_if_current<Lock>(transaction: &mut Transaction<Lock>, version: &ItemVersion) -> Result<bool> {
    let is_current = is_current(transaction, version).await?;
    if is_current {
        upsert_version(transaction.connection(), version).await?;
    }
    Ok(is_current)
}

async fn is_current<Lock>(transaction: &mut Transaction<Lock>, version: &ItemVersion) -> Result<bool> {
    Ok(lock_and_find_version(transaction, &version.id).await?.is_none_or(|stored| version.supersedes(&stored)))
}
