//! Creates a story from one file in a hot folder, and records the result.

use std::path::Path;

use chrono::Utc;
use cutline_media::hash_image_data;

use super::{
    queries::{self, WatchedFileRow},
    scan::{PhotoContent, ScannedPhoto},
};
use crate::{
    config::Limits,
    db::Database,
    error::Result,
    stories::{Ingest, ResponseMode, Submission, find_story_record},
};

pub(super) struct FileImporter {
    pub database: Database,
    pub ingest: Ingest,
    pub limits: Limits,
    /// The hot folder's path, as stored in `watched_files.directory`.
    pub directory: String,
}

pub(super) enum ImportOutcome {
    /// `watched_files` has the file's story or its error.
    Recorded,
    ChangedDuringRead,
}

impl FileImporter {
    /// Skips a file that `stored_row` shows as imported. Returns a transient error, and records any other.
    pub async fn import_file(
        &self,
        file_id: &str,
        photo: &ScannedPhoto,
        stored_row: Option<WatchedFileRow>,
    ) -> Result<ImportOutcome> {
        let previous_story_id = match stored_row {
            Some(row) if photo.matches_fingerprint(&row.fingerprint) && row.error.is_none() => {
                if row.is_missing {
                    self.save_row(WatchedFileRow { is_missing: false, ..row }).await?;
                }
                return Ok(ImportOutcome::Recorded);
            }
            row => row.filter(|row| !row.is_missing).and_then(|row| row.story_id),
        };

        let (scanned, max_bytes) = (photo.clone(), self.limits.photo_limits().max_bytes);
        let read = move || (scanned.read_content(max_bytes), scanned.is_unchanged_on_disk());
        let (content, is_unchanged) = tokio::task::spawn_blocking(read).await?;
        if !is_unchanged {
            return Ok(ImportOutcome::ChangedDuringRead);
        }

        let path = photo.file.path.to_string_lossy().into_owned();
        let submit = async { self.submit_story(file_id, &path, previous_story_id.clone(), content?).await };
        let (story_id, error) = match submit.await {
            Ok(story_id) => (Some(story_id), None),
            Err(error) if error.is_transient() => return Err(error),
            Err(error) => {
                tracing::warn!(?path, %error, "a watched file was rejected");
                (previous_story_id, Some(error.to_string()))
            }
        };
        let (id, fingerprint) = (file_id.into(), photo.format_fingerprint());
        let row = WatchedFileRow { id, path, fingerprint, story_id, error, is_missing: false, read_at: Utc::now() };
        self.save_row(row).await?;
        Ok(ImportOutcome::Recorded)
    }

    /// Returns the story's id.
    async fn submit_story(
        &self,
        file_id: &str,
        path: &str,
        previous_story_id: Option<String>,
        PhotoContent { image, sidecar }: PhotoContent,
    ) -> Result<String> {
        let story_id = match previous_story_id {
            Some(story_id) => story_id,
            None => self.choose_story_id(file_id, &image).await?,
        };
        let submission = Submission {
            image: image.into(),
            id: Some(story_id),
            sidecar,
            file_name: Some(path.into()),
            source: Path::new(&self.directory).file_name().map(|name| name.to_string_lossy().into()),
            ..Submission::default()
        };
        let (story, _) = self.ingest.submit_story(submission, ResponseMode::Sync).await?;
        Ok(story.id)
    }

    /// Appends the image's hash to `file_id` if a different photo has that id. Directories are emptied and cameras
    /// reuse file names, so a new file must not replace the story of a removed one.
    async fn choose_story_id(&self, file_id: &str, image: &[u8]) -> Result<String> {
        let Some(record) = find_story_record(self.database.pool(), file_id).await? else { return Ok(file_id.into()) };
        let photo_hash = hash_image_data(image);
        if record.input.photo_hash == photo_hash {
            return Ok(file_id.into());
        }
        Ok(format!("{file_id}:{}", hex::encode(&photo_hash[..8])))
    }

    async fn save_row(&self, row: WatchedFileRow) -> Result<()> {
        queries::upsert_file(self.database.pool(), &self.directory, &row).await
    }
}
