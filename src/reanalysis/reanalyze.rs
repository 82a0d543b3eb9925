//! Computing the new embeddings, and switching the archive to them.

use std::{path::Path, pin::pin, sync::Arc};

use anyhow::{Result, ensure};
use cutline_core::StoryKey;
use cutline_linking::{Center, CosineQuantiles, Method};
use cutline_media::decode_photo;
use cutline_vision::FaceAnalyzer;
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;

use super::queries::{self, PendingStory};
use crate::{
    analysis::EmbedderConfig,
    config::{Limits, PhotoLocation},
    db::Database,
    error::Error,
    learning::{Report, run_full_in},
    photos::{PhotoStore, check_lost_photos, is_photo_referenced, open_archive_store},
};

const STORIES_PER_PAGE: i64 = 500;
/// Gives two million pairs, which is enough to estimate the 99.9th percentile of their similarity.
const CALIBRATION_FACE_COUNT: i64 = 2_000;

pub struct ReanalysisOptions {
    pub limits: Limits,
    /// How many photos are processed concurrently.
    pub worker_count: usize,
    /// Whether the faces of an unreadable photo may lose their embeddings.
    pub skip_lost_photos: bool,
    /// The method of the learning run that follows the switch.
    pub method: Method,
}

pub struct SwitchSummary {
    pub report: Report,
    /// The faces that have no embedding, because their photo was skipped or they were not detected again.
    pub lost_face_count: i64,
}

pub struct Reanalysis {
    database: Database,
    photo_location: PhotoLocation,
    face_analyzer: Arc<FaceAnalyzer>,
    default_center: Center,
    options: ReanalysisOptions,
}

impl Reanalysis {
    /// `embedder` is the model to move to.
    pub fn new(
        database: Database,
        photo_location: PhotoLocation,
        embedder: &EmbedderConfig,
        models_directory: &Path,
        options: ReanalysisOptions,
    ) -> Result<Self> {
        let face_analyzer = Arc::new(embedder.load_face_analyzer(models_directory)?);
        Ok(Self { database, photo_location, face_analyzer, default_center: embedder.default_center(), options })
    }

    /// The id of the new model.
    pub fn embedder_id(&self) -> &str {
        self.face_analyzer.embedder_id()
    }

    pub async fn count_pending_faces(&self) -> Result<i64> {
        Ok(queries::count_pending_faces(&self.database, self.embedder_id()).await?)
    }

    /// Embeds the pending faces, and checks that the archive can switch. Returns the new model's similarities among the
    /// archive's people, if it is a custom model and there are enough people to measure them.
    pub async fn prepare(&self, progress: &ProgressBar) -> Result<Option<CosineQuantiles>> {
        let store = open_archive_store(PhotoStore::open(&self.photo_location)?, &self.database).await?;
        progress.set_length(self.count_pending_faces().await?.cast_unsigned());
        let (mut after, mut lost_photos) = (StoryKey(0), Vec::new());
        loop {
            let page =
                queries::list_pending_stories(&self.database, self.embedder_id(), after, STORIES_PER_PAGE).await?;
            let Some(last_story) = page.last() else { break };
            after = last_story.key;
            let process_story = async |story: &PendingStory| {
                let result = self.embed_faces(&store, story).await;
                progress.inc(story.faces.len() as u64);
                match result {
                    Ok(()) => Ok(None),
                    Err(error) => self.describe_lost_photo(&store, story, error).await,
                }
            };
            let mut results = pin!(stream::iter(&page).map(&process_story).buffer_unordered(self.options.worker_count));
            while let Some(lost_photo) = results.try_next().await? {
                lost_photos.extend(lost_photo);
            }
        }
        progress.finish_and_clear();
        check_lost_photos(&lost_photos, self.options.skip_lost_photos)?;
        self.check_calibration().await
    }

    async fn embed_faces(&self, store: &PhotoStore, story: &PendingStory) -> Result<(), Error> {
        let (face_ids, face_boxes): (Vec<_>, Vec<_>) = story.faces.iter().copied().unzip();
        let file = store.read(&story.photo_path).await?;
        let (face_analyzer, limits) = (self.face_analyzer.clone(), self.options.limits.photo_limits());
        let embed =
            move || Ok::<_, Error>(face_analyzer.recompute_embeddings(&decode_photo(&file, limits)?, &face_boxes)?);
        let embeddings = tokio::task::spawn_blocking(embed).await??;
        queries::insert_next_embeddings(&self.database, self.embedder_id(), &face_ids, &embeddings).await
    }

    /// Returns `error` itself unless it affects only `story`. Returns `None` if the story has been deleted or replaced.
    async fn describe_lost_photo(
        &self,
        store: &PhotoStore,
        story: &PendingStory,
        error: Error,
    ) -> Result<Option<String>, Error> {
        let cause = match error {
            Error::NotFound(_) | Error::Photo(_) => {
                is_photo_referenced(self.database.pool(), &story.photo_path).await?.then(|| error.to_string())
            }
            // If both dependencies are reachable, this is one unreadable file and not an outage.
            Error::Unavailable(_, cause) if store.ping().await.is_ok() && self.database.ping().await.is_ok() => {
                Some(cause.to_string())
            }
            Error::Internal(_) => Some(error.to_string()),
            _ => return Err(error),
        };
        Ok(cause.map(|cause| format!("{}: {cause}", story.id)))
    }

    /// Rejects a threshold at which learning would irreversibly merge different people, or split every person.
    async fn check_calibration(&self) -> Result<Option<CosineQuantiles>> {
        let Some(CosineQuantiles { threshold, .. }) = self.default_center.scale.0 else { return Ok(None) };
        let sample =
            queries::sample_next_embeddings(&self.database, self.embedder_id(), CALIBRATION_FACE_COUNT).await?;
        let Some(measured) = CosineQuantiles::measure(&sample) else { return Ok(None) };
        ensure!(
            measured.different_median < threshold && threshold < measured.same_median,
            "with a threshold of {threshold}, this model cannot tell the archive's people apart: their faces give \
             {measured}. Check these settings, and `embedder_channels`, `embedder_mean` and `embedder_std`. \
             The archive has not changed"
        );
        Ok(Some(measured))
    }

    /// Replaces the embeddings, and learns from them in a full run. Returns `None` if a service is connected.
    pub async fn switch_embedder(&self) -> Result<Option<SwitchSummary>> {
        let Some(mut transaction) = self.database.try_lock_maintenance().await? else { return Ok(None) };
        // A service may have ingested more stories before it stopped.
        if self.count_pending_faces().await? > 0 {
            self.prepare(&ProgressBar::hidden()).await?;
        }
        let lost_face_count = queries::replace_embeddings(&mut transaction, self.embedder_id()).await?;
        let report = run_full_in(&mut transaction, self.options.method.clone(), self.default_center.clone()).await?;
        transaction.commit().await?;
        Ok(Some(SwitchSummary { report, lost_face_count }))
    }
}
