//! Which faces a caption's cues count.

use std::cmp::Ordering;

use cutline_core::Position;
use itertools::Itertools;

use crate::{
    math::sigmoid,
    story::{Story, StoryFace, StoryMention},
};

/// The photo is assumed to have one reference face for each mention above this picturedness.
const MIN_REFERENCE_PICTUREDNESS: f32 = 0.6;

/// A face whose log-height is this far below the reference has even odds of being a subject.
const LOG_HEIGHT_TOLERANCE: f32 = 0.5;

/// Log-odds for each unit of log-height, and their cap.
const LOG_HEIGHT_WEIGHT: f32 = 11.0;
const MAX_HEIGHT_LOG_ODDS: f32 = 5.0;

/// Sharpness may be this far below the reference. Each unit beyond that costs the penalty, in log-odds.
const SHARPNESS_TOLERANCE: f32 = 0.15;
const BLUR_PENALTY: f32 = 16.0;

/// Each unit of detector score below the minimum costs the penalty, in log-odds.
const MIN_CLEAR_SCORE: f32 = 0.78;
const LOW_SCORE_PENALTY: f32 = 28.0;

/// A face of this fraction of the largest clear face's height counts as half in [`count_clear_faces`].
const HALF_COUNT_HEIGHT_RATIO: f32 = 0.5;

/// Returns a soft count of the faces that a reader could take for a subject.
pub fn count_clear_faces(faces: &[StoryFace]) -> f32 {
    let heights = faces.iter().filter(|face| face.score >= MIN_CLEAR_SCORE).map(|face| face.rect.h);
    let max_height = heights.clone().fold(0.0, f32::max);
    heights.map(|height| (0.5 * height / max_height / HALF_COUNT_HEIGHT_RATIO).min(1.0)).sum()
}

/// Returns how many subjects the mention's cue implies: "second from right" has one on each side.
fn count_implied_subjects(mention: &StoryMention) -> usize {
    match mention.position {
        Some(Position::FromLeft(ordinal) | Position::FromRight(ordinal)) => usize::from(ordinal) + 1,
        Some(Position::Center) => 3,
        Some(Position::Left | Position::Right) => 2,
        _ => 0,
    }
}

/// Returns, for each face, the probability that the caption's writer counted it. The reference is the largest clear faces.
pub fn estimate_subject_probabilities(Story { mentions, faces, .. }: &Story) -> Vec<f32> {
    let pictured_count = mentions.iter().filter(|mention| mention.picturedness > MIN_REFERENCE_PICTUREDNESS).count();
    let implied_count = mentions.iter().map(count_implied_subjects).max().unwrap_or(0);
    let clear_count = faces.iter().filter(|face| face.score >= MIN_CLEAR_SCORE).count();
    let reference_count = pictured_count.max(implied_count.min(clear_count)).clamp(1, faces.len().max(1));
    let get_size = |face: &StoryFace| (face.score >= MIN_CLEAR_SCORE, face.rect.h);
    let by_height =
        faces.iter().sorted_by(|left, right| get_size(right).partial_cmp(&get_size(left)).unwrap_or(Ordering::Equal));
    let reference_faces = by_height.take(reference_count).collect_vec();
    let compute_mean = |measure: fn(&StoryFace) -> f32| {
        reference_faces.iter().map(|face| measure(face)).sum::<f32>() / reference_count as f32
    };
    let mean_log_height = compute_mean(|face| face.rect.h.ln());
    let mean_sharpness = compute_mean(|face| face.quality.sharpness);
    let estimate_probability = |face: &StoryFace| {
        let height_log_odds = LOG_HEIGHT_WEIGHT * (face.rect.h.ln() - mean_log_height + LOG_HEIGHT_TOLERANCE);
        let blur = (mean_sharpness - face.quality.sharpness - SHARPNESS_TOLERANCE).max(0.0);
        let score_deficit = (MIN_CLEAR_SCORE - face.score).max(0.0);
        sigmoid(height_log_odds.min(MAX_HEIGHT_LOG_ODDS) - BLUR_PENALTY * blur - LOW_SCORE_PENALTY * score_deficit)
    };
    faces.iter().map(estimate_probability).collect()
}
