//! Deletes the photo files that no story references. No transaction spans the database and the photo store.
//!
//! A file is deleted only if this database lists it in `discarded_photos`, or if its upload record still exists. The
//! record is removed before the story is acknowledged, so a wrong or outdated database, which merely lacks the story,
//! never causes a deletion.

use std::time::Duration;

use sqlx::PgExecutor;

use super::store::PhotoStore;
use crate::{
    db::{Database, Transaction},
    error::Result,
};

/// An upload that has been pending for longer belongs to a process that has probably exited.
const MAX_UPLOAD_AGE: Duration = Duration::from_secs(300);
const BATCH_SIZE: i64 = 100;

#[derive(Clone)]
pub struct GarbageCollector {
    database: Database,
    store: PhotoStore,
}

impl GarbageCollector {
    pub const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

    pub fn new(database: Database, store: PhotoStore) -> Self {
        Self { database, store }
    }

    /// Protects a new file from collection until `transaction` ends. Fails if the file was already collected.
    pub async fn protect<Lock>(&self, transaction: &mut Transaction<Lock>, photo_path: &str) -> Result<()> {
        transaction.lock_photo(photo_path).await?;
        self.store.require_file(photo_path).await
    }

    /// Checks for a reference first, since a commit that reported an error may have succeeded. A failure is logged, and
    /// left to the next sweep.
    pub async fn delete_if_unreferenced(&self, photo_path: &str) {
        if let Err(error) = self.try_delete_if_unreferenced(photo_path).await {
            tracing::warn!(photo = photo_path, %error, "cannot delete an unused photo; the next sweep retries");
        }
    }

    async fn try_delete_if_unreferenced(&self, photo_path: &str) -> Result<()> {
        let mut transaction = self.database.begin().await?;
        transaction.lock_photo(photo_path).await?;
        let delete = sqlx::query("delete from discarded_photos where photo = $1").bind(photo_path);
        delete.execute(transaction.connection()).await?;
        if !is_photo_referenced(transaction.connection(), photo_path).await? {
            self.store.delete(photo_path).await?;
        }
        self.store.finish_upload(photo_path).await?;
        transaction.commit().await
    }

    /// Deletes what a crash or an outage has left. The cost is proportional to that, not to the size of the archive.
    pub async fn sweep(&self) -> Result<()> {
        for photo_path in self.store.list_pending_uploads(MAX_UPLOAD_AGE).await? {
            self.delete_if_unreferenced(&photo_path).await;
        }
        let mut after = String::new();
        loop {
            let query =
                sqlx::query_scalar("select photo from discarded_photos where photo > $1 order by photo limit $2");
            let mut batch: Vec<String> = query.bind(&after).bind(BATCH_SIZE).fetch_all(self.database.pool()).await?;
            for photo_path in &batch {
                self.delete_if_unreferenced(photo_path).await;
            }
            let Some(last_path) = batch.pop() else { return Ok(()) };
            after = last_path;
        }
    }
}

pub async fn is_photo_referenced(executor: impl PgExecutor<'_>, photo_path: &str) -> Result<bool> {
    let query = sqlx::query_scalar("select exists (select from stories where photo = $1)");
    Ok(query.bind(photo_path).fetch_one(executor).await?)
}
