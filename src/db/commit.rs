//! Committing. A transaction that can change links commits only together with its cache invalidations.

use cutline_core::{PersonId, StoryKey};

use super::{
    invalidation::{Cache, Invalidation},
    locks::{LinkWriter, Uncached},
    transaction::Transaction,
};
use crate::error::Result;

impl<Lock: Uncached> Transaction<Lock> {
    pub async fn commit(self) -> Result<()> {
        self.notify_and_commit().await.map(drop)
    }
}

impl<Lock: LinkWriter> Transaction<Lock> {
    pub fn invalidate_story(&mut self, story_key: StoryKey) {
        self.push_invalidation(Invalidation::Story(story_key));
    }

    pub fn invalidate_people(&mut self, person_ids: &[PersonId]) {
        Invalidation::for_people(person_ids).for_each(|invalidation| self.push_invalidation(invalidation));
    }

    pub fn invalidate_all(&mut self) {
        self.push_invalidation(Invalidation::All);
    }

    /// Commits, then applies the invalidations to `cache`. After an error, the commit may have succeeded.
    pub async fn commit_and_refresh(self, cache: &impl Cache) -> Result<()> {
        for invalidation in self.notify_and_commit().await? {
            cache.refresh(invalidation).await?;
        }
        Ok(())
    }
}
