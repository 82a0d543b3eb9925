//! Detects changes in a hot folder by polling, since a network share sends no file system events, and a stopped
//! service would miss them.

use std::{
    collections::HashMap,
    mem,
    path::PathBuf,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use itertools::Itertools;

use super::{
    import::{FileImporter, ImportOutcome},
    queries,
    scan::{ScannedPhoto, scan_directory},
};
use crate::{config::Limits, db::Database, error::Result, stories::Ingest};

/// This is also how long a file must stay unchanged before it is imported.
const MIN_POLL_INTERVAL: Duration = Duration::from_secs(2);
/// The poll interval is at least this multiple of a scan's duration, which bounds the cost of a large directory.
const INTERVAL_TO_SCAN_RATIO: u32 = 20;

pub struct HotFolder {
    root: PathBuf,
    importer: FileImporter,
    /// How many files are imported concurrently.
    worker_count: usize,
    /// By file id; `None` until the first poll.
    file_states: Option<HashMap<String, FileState>>,
    poll_interval: Duration,
}

enum FileState {
    /// Not found by the last scan. A file that two consecutive scans do not find is recorded as missing.
    Absent,
    /// Is imported if the next scan finds it unchanged.
    Pending(ScannedPhoto),
    /// Imported or rejected.
    Processed(ScannedPhoto),
}

impl HotFolder {
    /// `root` must be canonical, since file ids derive from it.
    pub fn new(root: PathBuf, database: Database, ingest: Ingest, limits: Limits, worker_count: usize) -> Self {
        let importer = FileImporter { database, ingest, limits, directory: root.to_string_lossy().into_owned() };
        Self { root, importer, worker_count, file_states: None, poll_interval: MIN_POLL_INTERVAL }
    }

    /// Polls until the future is dropped.
    pub async fn watch(mut self) {
        tracing::info!(directory = ?self.root, "watching");
        loop {
            if let Err(error) = self.poll().await {
                tracing::warn!(directory = ?self.root, %error, "polling a hot folder failed; the next poll retries");
            }
            tokio::time::sleep(self.poll_interval).await;
        }
    }

    /// Imports the files that are unchanged since the previous poll. After an error, the next poll retries.
    pub async fn poll(&mut self) -> Result<()> {
        let stable_photos = self.find_stable_photos().await?;
        if stable_photos.is_empty() {
            return Ok(());
        }
        let importer = &self.importer;
        let file_ids = stable_photos.iter().map(|(file_id, _)| file_id.clone()).collect_vec();
        let rows = queries::find_files(importer.database.pool(), &file_ids).await?;
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id.clone(), row)).collect();
        let mut imports = stream::iter(stable_photos)
            .map(|(file_id, photo)| import_photo(importer, rows.remove(&file_id), file_id, photo))
            .buffer_unordered(self.worker_count);
        while let Some(result) = imports.next().await {
            let (file_id, state) = result?;
            self.file_states.get_or_insert_default().insert(file_id, state);
        }
        Ok(())
    }

    /// Scans the directory, and records the missing files. Returns the photos that are ready to import, oldest first.
    async fn find_stable_photos(&mut self) -> Result<Vec<(String, ScannedPhoto)>> {
        let pool = self.importer.database.pool();
        if self.file_states.is_none() {
            let stored_ids = queries::list_file_ids(pool, &self.importer.directory).await?;
            self.file_states = Some(stored_ids.into_iter().map(|file_id| (file_id, FileState::Absent)).collect());
        }
        let states = self.file_states.get_or_insert_default();
        let (root, scan_start) = (self.root.clone(), Instant::now());
        let photos = tokio::task::spawn_blocking(move || scan_directory(&root)).await?;
        self.poll_interval = MIN_POLL_INTERVAL.max(scan_start.elapsed() * INTERVAL_TO_SCAN_RATIO);

        let mut missing_ids = Vec::new();
        for (file_id, state) in states.iter_mut().filter(|(file_id, _)| !photos.contains_key(*file_id)) {
            if let FileState::Absent = mem::replace(state, FileState::Absent) {
                missing_ids.push(file_id.clone());
            }
        }
        if !missing_ids.is_empty() {
            queries::mark_files_missing(pool, &missing_ids).await?;
            for file_id in &missing_ids {
                states.remove(file_id);
            }
        }

        let mut stable_photos = Vec::new();
        for (file_id, photo) in photos {
            match states.get(&file_id) {
                Some(FileState::Processed(previous)) if *previous == photo => {}
                Some(FileState::Pending(previous)) if *previous == photo => stable_photos.push((file_id, photo)),
                _ => drop(states.insert(file_id, FileState::Pending(photo))),
            }
        }
        stable_photos.sort_by_key(|(_, photo)| photo.file.modified_at);
        Ok(stable_photos)
    }
}

/// Returns the file's id and its next state.
async fn import_photo(
    importer: &FileImporter,
    stored_row: Option<queries::WatchedFileRow>,
    file_id: String,
    photo: ScannedPhoto,
) -> Result<(String, FileState)> {
    let state = match importer.import_file(&file_id, &photo, stored_row).await? {
        ImportOutcome::Recorded => FileState::Processed(photo),
        ImportOutcome::ChangedDuringRead => FileState::Pending(photo),
    };
    Ok((file_id, state))
}
