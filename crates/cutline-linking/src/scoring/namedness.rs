//! Namedness: the probability, from the photo alone, that a caption names a face.

use super::{
    feature_vector::{FeatureVector, indicator},
    features::NamednessFeatures,
    weights::Weights,
};
use crate::{math::sigmoid, story::StoryFace};

/// The horizontal or vertical middle of a photo, as a fraction of its size.
pub const PHOTO_CENTER: f32 = 0.5;

/// `size` saturates at this face height, as a fraction of the photo's height.
const FULL_SIZE_HEIGHT: f32 = 0.25;

/// `detection_score` is the detector's score, capped at the maximum, minus the typical score, times the scale.
const MAX_DETECTOR_SCORE: f32 = 0.93;
const TYPICAL_DETECTOR_SCORE: f32 = 0.9;
const DETECTOR_SCORE_SCALE: f32 = 10.0;

/// A photo starts to count as large at this height in pixels, and counts fully after the ramp.
const LARGE_PHOTO_HEIGHT_PX: f32 = 500.0;
const LARGE_PHOTO_RAMP_PX: f32 = 300.0;

/// A box that extends beyond these coordinates, as fractions of the photo, is cropped. The top edge does not count.
const MIN_UNCROPPED_EDGE: f32 = 0.005;
const MAX_UNCROPPED_EDGE: f32 = 0.995;

/// The `embedding_norm` feature is SFace's norm divided by the unit, minus the offset, so it is 0 at a norm of 10.
const EMBEDDING_NORM_UNIT: f32 = 5.0;
const EMBEDDING_NORM_OFFSET: f32 = 2.0;

/// `high_position` falls from 1 at the top edge at this rate per photo height, so it covers the top fifth.
const HIGH_POSITION_SLOPE: f32 = 5.0;

pub fn compute_namedness_features(faces: &[StoryFace]) -> Vec<NamednessFeatures> {
    let max_height = faces.iter().map(|face| face.rect.h).fold(0.0, f32::max);
    let max_sharpness = faces.iter().map(|face| face.quality.sharpness).fold(0.0, f32::max);
    let compute_features = |face: &StoryFace| {
        let (rect, (x, y), quality) = (face.rect, face.rect.center(), face.quality);
        let peer_count: f32 = faces.iter().map(|other| (other.rect.h / rect.h).min(1.0).powi(2)).sum();
        let size = (rect.h / FULL_SIZE_HEIGHT).ln().min(0.0);
        let detection_score = (face.score.min(MAX_DETECTOR_SCORE) - TYPICAL_DETECTOR_SCORE) * DETECTOR_SCORE_SCALE;
        let photo_height_px = quality.height_px / rect.h;
        let largeness = ((photo_height_px - LARGE_PHOTO_HEIGHT_PX) / LARGE_PHOTO_RAMP_PX).clamp(0.0, 1.0);
        let is_cropped =
            rect.x < MIN_UNCROPPED_EDGE || rect.x + rect.w > MAX_UNCROPPED_EDGE || rect.y + rect.h > MAX_UNCROPPED_EDGE;
        let embedding_norm = quality.embedding_norm / EMBEDDING_NORM_UNIT - EMBEDDING_NORM_OFFSET;
        NamednessFeatures {
            bias: 1.0,
            relative_size: (rect.h / max_height).ln(),
            size,
            crowd_size: peer_count.ln(),
            off_center: (x / PHOTO_CENTER - 1.0).powi(2),
            low_position: (y - PHOTO_CENTER).max(0.0),
            is_cropped: indicator(is_cropped),
            detection_score,
            sharpness: quality.sharpness,
            relative_sharpness: quality.sharpness - max_sharpness,
            yaw: quality.yaw,
            embedding_norm: if face.embedding.is_some() { embedding_norm } else { 0.0 },
            lacks_embedding: indicator(face.embedding.is_none()),
            high_position: (1.0 - y * HIGH_POSITION_SLOPE).max(0.0),
            size_in_large_photo: size * largeness,
            detection_score_in_large_photo: detection_score * largeness,
        }
    };
    faces.iter().map(compute_features).collect()
}

pub fn predict_namedness(faces: &[StoryFace], weights: &Weights) -> Vec<f32> {
    compute_namedness_features(faces).iter().map(|features| sigmoid(features.dot(&weights.namedness))).collect()
}
