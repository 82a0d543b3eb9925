//! Verifying and restoring a backup.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use sqlx::PgConnection;
use tokio::task::JoinSet;

use super::{
    contents::{BackupSummary, Contents},
    file::{Entry, decompress_rows, read_entries},
    load, queries,
};
use crate::{
    config::PhotoLocation,
    db::{Database, Transaction, locks::Maintenance},
    photos::{PhotoStore, set_marker},
    runtime::jobs,
};

const MAX_CONCURRENT_UPLOADS: usize = 4;

/// A backup file whose checksum and format have been verified.
pub struct Backup {
    path: PathBuf,
    contents: Contents,
    /// The photos in the file that its stories refer to.
    photo_paths: HashSet<String>,
}

impl Backup {
    /// Reads the whole file.
    pub async fn verify(path: &Path) -> Result<Self> {
        let (mut contents_json, mut photo_paths) = (Vec::new(), HashSet::new());
        let index_entry = async |entry| {
            match entry {
                Entry::Photo { path, .. } => _ = photo_paths.insert(path),
                Entry::Contents(json) => contents_json = json,
                Entry::Rows { .. } => {}
            }
            Ok(())
        };
        read_entries(path, index_entry).await?;
        let contents: Contents = serde_json::from_slice(&contents_json).context("its contents.json is malformed")?;
        contents.layout.migrations.check_supported()?;
        photo_paths.retain(|path| !contents.outdated_photos.contains(path));
        Ok(Self { path: path.into(), contents, photo_paths })
    }

    pub fn summary(&self) -> BackupSummary {
        let Contents { story_count, snapshot_at, .. } = self.contents;
        BackupSummary { story_count, photo_count: self.photo_paths.len(), snapshot_at }
    }

    /// Fills an empty database and an empty photo store. The database changes in one transaction, which commits after
    /// the last photo is stored.
    pub async fn restore(&self, database: &Database, photo_location: &PhotoLocation) -> Result<()> {
        let store = PhotoStore::open(photo_location)?;
        let Some(mut transaction) = database.try_lock_maintenance().await? else {
            // Stopping the service would not help if the archive has data, so that error takes precedence.
            require_no_user_data(database.begin().await?.connection()).await?;
            bail!("a service runs on this database; stop it first");
        };
        require_no_user_data(transaction.connection()).await?;
        jobs::create_queue_schema(database).await?;
        let previous_marker = load::reset_schema(&mut transaction, &self.contents.layout).await?;

        // Two archives in one store would delete each other's photos. An interrupted restore may have left this one's.
        let is_expected = |path: &str| self.photo_paths.contains(path) || previous_marker.as_deref() == Some(path);
        if let Some(path) = store.find_path(|path| !is_expected(path)).await? {
            bail!("the photo store {store} is not empty: it has {path}. Use an empty directory, bucket or prefix");
        }

        let mut uploads = JoinSet::new();
        if let Err(error) = self.load_entries(&mut transaction, &store, &mut uploads).await {
            uploads.join_all().await;
            self.delete_uploaded_photos(&store).await;
            return Err(error);
        }
        transaction.commit().await?;
        if let Some(marker) = previous_marker {
            store.delete(&marker).await.ok();
        }
        Ok(())
    }

    async fn load_entries(
        &self,
        transaction: &mut Transaction<Maintenance>,
        store: &PhotoStore,
        uploads: &mut JoinSet<Result<()>>,
    ) -> Result<()> {
        let layout = &self.contents.layout;
        let foreign_keys = load::begin_load(transaction, layout).await?;
        let load_entry = async |entry| {
            match entry {
                Entry::Photo { path, bytes } if self.photo_paths.contains(&path) => {
                    let store = store.clone();
                    uploads.spawn(async move { store.put_at(&path, bytes).await.context("cannot store a photo") });
                    wait_for_uploads(uploads, MAX_CONCURRENT_UPLOADS).await?;
                }
                Entry::Rows { table_name, compressed } => {
                    load::insert_rows(transaction, layout.get_table(&table_name)?, decompress_rows(&compressed)?)
                        .await?
                }
                Entry::Photo { .. } | Entry::Contents(_) => {}
            }
            Ok(())
        };
        read_entries(&self.path, load_entry).await?;
        wait_for_uploads(uploads, 0).await?;
        load::finish_load(transaction, layout, foreign_keys).await?;
        load::enqueue_unfinished_jobs(transaction).await?;
        // With a new marker, the restored database rejects the original archive's photo store, and vice versa.
        Ok(set_marker(transaction.connection(), &store.create_marker().await?).await?)
    }

    /// Stops at the first error, since each request to an unreachable store would wait for its timeout.
    async fn delete_uploaded_photos(&self, store: &PhotoStore) {
        for path in &self.photo_paths {
            if store.delete(path).await.is_err() {
                break;
            }
        }
    }
}

async fn require_no_user_data(connection: &mut PgConnection) -> Result<()> {
    ensure!(
        !queries::has_user_data(connection).await?,
        "the database holds an archive with data, which is never overwritten. Use a new --data-dir or an empty database"
    );
    Ok(())
}

/// Waits until at most `max_remaining` uploads are in progress.
async fn wait_for_uploads(uploads: &mut JoinSet<Result<()>>, max_remaining: usize) -> Result<()> {
    while uploads.len() > max_remaining {
        uploads.join_next().await.transpose()?.transpose()?;
    }
    Ok(())
}
