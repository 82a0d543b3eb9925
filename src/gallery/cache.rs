//! Keeps the in-memory gallery consistent with the database.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock},
    time::Duration,
};

use backon::{ConstantBuilder, Retryable};
use cutline_core::{NormalizedName, PersonId, StoryKey};
use cutline_linking::{Center, ExemplarIndex, Gallery, MAX_CONCURRENT_SEARCHES};
use tokio::{sync::Semaphore, task::spawn_blocking};

use super::queries::{self, PublishedAt};
use crate::{
    db::{Cache, Database, Invalidation, InvalidationListener},
    error::{Error, Result},
};

const INDEX_BATCH_SIZE: usize = 1_000;
/// Ingest adds exemplars continuously, so indexing stops when fewer than this many are pending.
const MAX_UNINDEXED_COUNT: usize = INDEX_BATCH_SIZE / 10;
const RELOAD_RETRY_DELAY: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct GalleryCache(Arc<Shared>);

/// The locks are acquired in the order of the fields.
struct Shared {
    database: Database,
    default_center: Center,
    /// Serialises all updates that are larger than one story.
    published_at: tokio::sync::Mutex<PublishedAt>,
    /// `refresh_story` holds the read lock from query to cache update, so it cannot overwrite a newer larger update.
    refresh_lock: tokio::sync::RwLock<()>,
    reader_permits: Arc<Semaphore>,
    gallery: RwLock<Gallery>,
    /// `Some` during a reload: the stories that were refreshed after it began, which its snapshot may lack.
    refreshed_during_reload: Mutex<Option<Vec<StoryKey>>>,
}

impl GalleryCache {
    pub const INDEX_INTERVAL: Duration = Duration::from_secs(2);

    pub async fn load(database: Database, default_center: Center) -> Result<Self> {
        let (gallery, published_at) =
            queries::load_gallery(&database, &default_center, ExemplarIndex::default()).await?;
        Ok(Self(Arc::new(Shared {
            database,
            default_center,
            published_at: published_at.into(),
            refresh_lock: Default::default(),
            reader_permits: Arc::new(Semaphore::new(MAX_CONCURRENT_SEARCHES)),
            gallery: gallery.into(),
            refreshed_during_reload: Mutex::default(),
        })))
    }

    /// Runs `read` on a blocking thread, with the read lock held.
    pub async fn read_with<T: Send + 'static>(&self, read: impl FnOnce(&Gallery) -> T + Send + 'static) -> Result<T> {
        let (shared, permit) = (self.0.clone(), self.0.reader_permits.clone().acquire_owned().await);
        let task = spawn_blocking(move || {
            let _permit = permit;
            read(&shared.gallery.read().unwrap_or_else(PoisonError::into_inner))
        });
        Ok(task.await?)
    }

    async fn write_with<T: Send + 'static>(&self, write: impl FnOnce(&mut Gallery) -> T + Send + 'static) -> Result<T> {
        let shared = self.0.clone();
        Ok(spawn_blocking(move || write(&mut shared.gallery.write().unwrap_or_else(PoisonError::into_inner))).await?)
    }

    /// Returns a predicate for known names. It locks the gallery for each lookup, never while a model runs.
    pub fn create_gazetteer(&self) -> impl Fn(&str) -> bool + Send + use<> {
        let shared = self.0.clone();
        move |name| {
            let gallery = shared.gallery.read().unwrap_or_else(PoisonError::into_inner);
            gallery.get_default_person(&NormalizedName::new(name)).is_some()
        }
    }

    /// Reloads the gallery unless it already reflects the full run that finished at `finished_at`.
    pub async fn ensure_run_loaded(&self, finished_at: PublishedAt) -> Result<()> {
        let mut published_at = self.0.published_at.lock().await;
        if *published_at < finished_at { self.reload(&mut published_at).await } else { Ok(()) }
    }

    /// Applies the invalidations of other processes, and never returns.
    pub async fn follow_invalidations(self, mut listener: InvalidationListener) {
        let log_failure = |error: &Error| tracing::warn!(%error, "cannot refresh the gallery");
        loop {
            if let Err(error) = self.refresh(listener.receive().await).await {
                log_failure(&error);
                let backoff = ConstantBuilder::new().with_delay(RELOAD_RETRY_DELAY).without_max_times();
                let reload = (|| self.refresh(Invalidation::All)).retry(backoff);
                // The retries are unlimited, so the result is `Ok`.
                let _ = reload.notify(|error, _| log_failure(error)).await;
            }
        }
    }

    /// Inserts the pending exemplars into the nearest-neighbour graph, in batches.
    pub async fn update_index(&self) -> Result<()> {
        loop {
            let _update_guard = self.0.published_at.lock().await;
            let Some(batch) = self.read_with(|gallery| gallery.index.next_batch(INDEX_BATCH_SIZE)).await? else {
                return Ok(());
            };
            let batch = spawn_blocking(|| batch.insert()).await?;
            let commit = self.write_with(|gallery| {
                gallery.index.commit_batch(batch);
                gallery.index.pending_count()
            });
            if commit.await? < MAX_UNINDEXED_COUNT {
                return Ok(());
            }
        }
    }

    async fn refresh_story(&self, story_key: StoryKey) -> Result<()> {
        let _refresh_guard = self.0.refresh_lock.read().await;
        if let Some(story_keys) = self.lock_refreshed_stories().as_mut() {
            story_keys.push(story_key);
        }
        let part = queries::load_story_part(&self.0.database, story_key).await?;
        self.write_with(move |gallery| {
            gallery.remove_story(story_key);
            part.add_to(gallery);
        })
        .await
    }

    async fn refresh_people(&self, person_ids: Vec<PersonId>) -> Result<()> {
        let _guards = (self.0.published_at.lock().await, self.0.refresh_lock.write().await);
        let part = queries::load_people_part(&self.0.database, &person_ids).await?;
        self.write_with(move |gallery| {
            gallery.remove_people(&person_ids);
            part.add_to(gallery);
        })
        .await
    }

    /// Readers use the old gallery until the new one is complete.
    async fn reload(&self, published_at: &mut PublishedAt) -> Result<()> {
        *self.lock_refreshed_stories() = Some(Vec::new());
        let index = self.read_with(|gallery| gallery.index.create_successor()).await?;
        let (mut loaded, loaded_at) = queries::load_gallery(&self.0.database, &self.0.default_center, index).await?;

        let refresh_guard = self.0.refresh_lock.write().await;
        let inherit = self.read_with(|current| {
            loaded.index.inherit_stale_entries(&current.index);
            loaded
        });
        let loaded = inherit.await?;
        let replaced = self.write_with(|gallery| mem::replace(gallery, loaded)).await?;
        spawn_blocking(|| drop(replaced));
        let story_keys = self.lock_refreshed_stories().take();
        drop(refresh_guard);

        for story_key in story_keys.unwrap_or_default() {
            self.refresh_story(story_key).await?;
        }
        *published_at = loaded_at;
        Ok(())
    }

    fn lock_refreshed_stories(&self) -> MutexGuard<'_, Option<Vec<StoryKey>>> {
        self.0.refreshed_during_reload.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cache for GalleryCache {
    async fn refresh(&self, invalidation: Invalidation) -> Result<()> {
        match invalidation {
            Invalidation::Story(story_key) => self.refresh_story(story_key).await,
            Invalidation::People(person_ids) => self.refresh_people(person_ids).await,
            Invalidation::All => self.reload(&mut *self.0.published_at.lock().await).await,
        }
    }
}
