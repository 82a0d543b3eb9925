//! Selects the faces that justify the cost of an embedding.

use cutline_core::FaceQuality;

use crate::detection::{Detection, PROMINENT_HEIGHT_RATIO, SECONDARY_HEIGHT_RATIO, SUBJECT_SCORE, find_subject_height};

/// A smaller face has too little detail for recognition.
pub const MIN_EMBEDDING_HEIGHT_PX: f32 = 16.0;

/// This many of the largest faces are embedded whatever their score and relative size.
const PRIMARY_FACE_COUNT: usize = 2;
/// A face with a lower score is too occluded or turned too far for a useful embedding.
const MIN_SECONDARY_SCORE: f32 = 0.7;

// A face with this score and height is embedded whatever the subject's size, because the subject can be a face on a
// screen or a poster. This applies to the `MAX_HIGH_QUALITY_RANK` largest faces; the others are a crowd.
const HIGH_QUALITY_SCORE: f32 = 0.9;
const HIGH_QUALITY_HEIGHT_PX: f32 = 48.0;
const MAX_HIGH_QUALITY_RANK: usize = 12;

// A face is out of focus if its sharpness is below both this value and this fraction of the subject's sharpness.
const MIN_SHARPNESS: f32 = 0.25;
const MIN_SHARPNESS_RATIO: f32 = 0.5;

/// The selection state for one photo.
pub struct EmbeddingFilter {
    subject_height_px: f32,
    /// The highest sharpness of a prominent face so far.
    subject_sharpness: f32,
    /// The number of calls to `should_embed`, which is the current face's rank by size.
    rank: usize,
}

impl EmbeddingFilter {
    pub fn new(detections: &[Detection]) -> Self {
        Self { subject_height_px: find_subject_height(detections), subject_sharpness: 0.0, rank: 0 }
    }

    /// Returns whether to embed the next face. Faces must be passed in descending order of size.
    pub fn should_embed(&mut self, score: f32, quality: &FaceQuality) -> bool {
        self.rank += 1;
        let FaceQuality { height_px, sharpness, .. } = *quality;
        if score >= SUBJECT_SCORE && height_px >= PROMINENT_HEIGHT_RATIO * self.subject_height_px {
            self.subject_sharpness = self.subject_sharpness.max(sharpness);
        }
        let is_in_focus = sharpness >= MIN_SHARPNESS.min(MIN_SHARPNESS_RATIO * self.subject_sharpness);
        let is_secondary = score >= MIN_SECONDARY_SCORE && height_px >= SECONDARY_HEIGHT_RATIO * self.subject_height_px;
        let is_high_quality =
            score >= HIGH_QUALITY_SCORE && height_px >= HIGH_QUALITY_HEIGHT_PX && self.rank <= MAX_HIGH_QUALITY_RANK;
        is_in_focus && (self.rank <= PRIMARY_FACE_COUNT || is_secondary || is_high_quality)
    }
}
