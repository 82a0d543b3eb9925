//! Combines the results of the models with the photo's metadata.

use std::path::Path;

use cutline_caption::{
    CaptionParser, Gazetteer, count_pictured, locate_given_names, merge_metadata_names, truncate_by_picturedness,
};
use cutline_core::{Mention, NormalizedName, Rect};
use cutline_linking::Center;
use cutline_media::{DecodeLimits, PhotoMetadata, decode_photo, read_metadata_with_sidecar};
use cutline_vision::{DetectionResult, FaceAnalyzer};
use itertools::Itertools;

use super::{
    embedder::EmbedderConfig,
    regions::{MatchedRegion, RegionStatus, classify_regions},
};
use crate::{config::Limits, error::Result, runtime::metrics::time_stage};

/// The loaded models. All methods block, so they run on a `ThreadPool`.
pub struct Analyzer {
    pub face_analyzer: FaceAnalyzer,
    pub caption_parser: CaptionParser,
    /// For an archive that has not learned its own.
    pub default_center: Center,
}

/// The text that accompanies a photo.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StoryText {
    pub caption: Option<String>,
    /// In caption order. If there are any, the recogniser does not run.
    pub given_names: Vec<String>,
    /// The content of an XMP sidecar file.
    pub sidecar: Option<String>,
}

#[derive(Clone)]
pub struct Analysis {
    pub mentions: Vec<Mention>,
    pub detection: DetectionResult,
    /// The named regions of the file. Their names are not in `mentions`.
    pub regions: Vec<MatchedRegion>,
}

impl Analyzer {
    pub fn load(models_dir: &Path, embedder: &EmbedderConfig) -> anyhow::Result<Self> {
        let (face_analyzer, caption_parser) =
            rayon::join(|| embedder.load_face_analyzer(models_dir), || CaptionParser::load(models_dir));
        Ok(Self {
            face_analyzer: face_analyzer?,
            caption_parser: caption_parser?,
            default_center: embedder.default_center(),
        })
    }

    pub fn analyze(&self, photo: &[u8], text: &StoryText, gazetteer: &Gazetteer, limits: Limits) -> Result<Analysis> {
        let PhotoMetadata { mut people, mut regions, mut stale_names, predicted_names, bylines, .. } =
            read_metadata_with_sidecar(photo, text.sidecar.as_deref());
        // Names that Cutline predicted earlier substitute for a missing caption, but never override a corrected one.
        people.extend(predicted_names.into_iter().filter(|_| text.caption.is_none()));
        people.retain(|name| limits.check_name(name).is_ok());
        regions.retain(|region| limits.check_name(&region.name).is_ok());
        stale_names.retain(|name| limits.check_name(name).is_ok());
        let (region_boxes, names): (Vec<_>, Vec<_>) =
            regions.iter().map(|region| (region.rect, region.name.clone())).unzip();
        limits.check_names(&people)?;
        limits.check_names(&names)?;
        let mut mentions = self.extract_mentions(text.caption.as_deref(), &text.given_names, &bylines, gazetteer)?;
        let expected_count = count_pictured(&mentions).max(people.len());
        let detection = self.detect_faces(photo, limits.photo_limits(), &region_boxes, expected_count)?;
        let face_boxes = detection.faces.iter().map(|face| face.rect).collect_vec();
        let regions = classify_regions(regions, stale_names, &detection.known_face_indices, &face_boxes);
        // The list of people predates the crop too.
        for region in regions.iter().filter(|region| region.status == RegionStatus::Stale) {
            let stale_name = NormalizedName::new(&region.name);
            people.retain(|name| NormalizedName::new(name) != stale_name);
        }

        if text.given_names.is_empty() {
            // A region's name is not merged: it exists only with its decision, or a rejected name would move to the
            // next face.
            merge_metadata_names(&mut mentions, &people);
            truncate_by_picturedness(&mut mentions, limits.max_names);
        }
        Ok(Analysis { mentions, detection, regions })
    }

    pub fn extract_mentions(
        &self,
        caption: Option<&str>,
        given_names: &[String],
        bylines: &[String],
        gazetteer: &Gazetteer,
    ) -> Result<Vec<Mention>> {
        match caption {
            Some(caption) if given_names.is_empty() => {
                Ok(time_stage("names", || self.caption_parser.extract_mentions(caption, bylines, gazetteer))?)
            }
            _ => Ok(locate_given_names(given_names, caption)),
        }
    }

    /// See [`FaceAnalyzer::detect_faces`] for `regions` and `expected_count`.
    pub fn detect_faces(
        &self,
        photo: &[u8],
        limits: DecodeLimits,
        regions: &[Rect],
        expected_count: usize,
    ) -> Result<DetectionResult> {
        let image = time_stage("decode", || decode_photo(photo, limits))?;
        Ok(time_stage("faces", || self.face_analyzer.detect_faces(&image, regions, expected_count))?)
    }
}
