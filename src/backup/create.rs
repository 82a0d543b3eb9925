//! Creating a backup.

use std::{collections::HashSet, path::Path, pin::pin};

use anyhow::{Context, Result, bail};
use chrono::Utc;
use futures_util::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use sqlx::PgConnection;

use super::{
    contents::{BackupSummary, Contents, Table},
    file::{BackupWriter, Entry},
    queries::{self, StoryPhoto},
};
use crate::{
    config::PhotoLocation,
    db::Database,
    photos::{PhotoStore, check_lost_photos, is_photo_referenced, open_archive_store},
};

const MAX_CONCURRENT_DOWNLOADS: usize = 4;
/// The uncompressed size at which a table's rows continue in a new entry.
const ROWS_ENTRY_BYTES: usize = 8 << 20;
/// Each attempt copies only the photos that were added during the previous one, so a third is rarely needed.
const MAX_SNAPSHOT_ATTEMPTS: usize = 20;

/// Writes a consistent snapshot of the archive to a new file at `path`, without coordinating with the service.
///
/// Photo files are immutable, but are deleted with their stories. So they are copied first, and the rows are then read
/// from a snapshot whose photos are all in the file.
pub async fn create_backup(
    database: &Database,
    photo_location: &PhotoLocation,
    path: &Path,
    skip_lost_photos: bool,
) -> Result<BackupSummary> {
    let mut writer = BackupWriter::create(path)?;
    // This build would omit the tables that a newer version has added.
    let migrations = queries::list_applied_migrations(database.begin_snapshot().await?.connection()).await?;
    migrations.check_supported().context("this version cannot back the database up")?;
    let store = open_archive_store(PhotoStore::open(photo_location)?, database).await?;

    // Most photos are copied outside a snapshot, which would block vacuuming for hours.
    let mut copied_paths = HashSet::new();
    let photos = queries::list_story_photos(&mut database.begin_snapshot().await?).await?;
    copy_new_photos(&store, &photos, &mut copied_paths, &mut writer).await?;

    for _ in 0..MAX_SNAPSHOT_ATTEMPTS {
        let (mut snapshot, snapshot_at) = (database.begin_snapshot().await?, Utc::now());
        let photos = queries::list_story_photos(&mut snapshot).await?;
        copy_new_photos(&store, &photos, &mut copied_paths, &mut writer).await?;
        let Some(lost_photos) = describe_lost_photos(database, &photos, &copied_paths).await? else { continue };
        check_lost_photos(&lost_photos, skip_lost_photos)?;

        let mut outdated_photos = copied_paths;
        for photo in &photos {
            outdated_photos.remove(&photo.path);
        }
        let (story_count, layout) = (photos.len(), queries::read_layout(snapshot.connection()).await?);
        let contents = Contents { snapshot_at, story_count, outdated_photos, layout };
        writer.write_entry(&Entry::Contents(serde_json::to_vec_pretty(&contents)?))?;
        for table in &contents.layout.tables {
            copy_table(snapshot.connection(), table, &mut writer).await?;
        }
        writer.finish()?;
        return Ok(BackupSummary { story_count, photo_count: story_count - lost_photos.len(), snapshot_at });
    }
    bail!("stories are being replaced or deleted faster than their photos can be copied; try again under less load")
}

/// Writes the readable `photos` that are not in `copied_paths`, and adds them to it.
async fn copy_new_photos(
    store: &PhotoStore,
    photos: &[StoryPhoto],
    copied_paths: &mut HashSet<String>,
    writer: &mut BackupWriter,
) -> Result<()> {
    let paths =
        photos.iter().map(|photo| photo.path.as_str()).filter(|path| !copied_paths.contains(*path)).collect_vec();
    let download = |path| async move { (path, store.read(path).await) };
    let mut downloads = pin!(stream::iter(paths).map(download).buffer_unordered(MAX_CONCURRENT_DOWNLOADS));
    while let Some((path, result)) = downloads.next().await {
        match result {
            Ok(bytes) => {
                writer.write_entry(&Entry::Photo { path: path.into(), bytes })?;
                copied_paths.insert(path.into());
            }
            // If the store is reachable, the next pass retries the file, and then counts it as lost.
            Err(_) => store.ping().await.context("cannot read from the photo store")?,
        }
    }
    Ok(())
}

/// Returns a line for each of `photos` that has not been copied. Returns `None` if the story of one has been deleted or
/// replaced since the snapshot, which is then obsolete.
async fn describe_lost_photos(
    database: &Database,
    photos: &[StoryPhoto],
    copied_paths: &HashSet<String>,
) -> Result<Option<Vec<String>>> {
    let mut descriptions = Vec::new();
    for StoryPhoto { story_id, path } in photos.iter().filter(|photo| !copied_paths.contains(&photo.path)) {
        if !is_photo_referenced(database.pool(), path).await? {
            return Ok(None);
        }
        descriptions.push(format!("{story_id}: the photo store has no file {path} that can be read"));
    }
    Ok(Some(descriptions))
}

async fn copy_table(connection: &mut PgConnection, table: &Table, writer: &mut BackupWriter) -> Result<()> {
    let (mut rows, mut buffer) = (queries::stream_rows(connection, table).await?, Vec::new());
    while let Some(row) = rows.try_next().await? {
        buffer.extend_from_slice(&row);
        if buffer.len() >= ROWS_ENTRY_BYTES {
            writer.write_entry(&Entry::from_rows(&table.name, &buffer)?)?;
            buffer.clear();
        }
    }
    if !buffer.is_empty() {
        writer.write_entry(&Entry::from_rows(&table.name, &buffer)?)?;
    }
    Ok(())
}
