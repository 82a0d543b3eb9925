//! Searches for the faces that upright passes miss: of athletes, of people who lie or bend, and in sideways scans.
//!
//! The search costs several upright passes, so it runs only if the photo has fewer clear faces than expected.

use anyhow::Result;
use image::{RgbImage, imageops};
use itertools::Itertools;

use crate::{
    detection::{CLEAR_SCORE, Detection, SECONDARY_HEIGHT_RATIO, find_subject_height, non_max_suppression},
    refinement::Refiner,
    transform::SimilarityTransform,
};

/// The rotations of each candidate's crop. The model tolerates about half of one step.
const ROTATIONS_DEGREES: [f32; 8] = [0.0, 45.0, -45.0, 90.0, -90.0, 135.0, -135.0, 180.0];

/// The maximum number of candidates that are tried at every rotation.
const MAX_CANDIDATE_COUNT: usize = 6;

/// The minimum score of the best crop. It exceeds `ACCEPTED_SCORE`, because each rotation is a chance of a false match.
const MIN_CROP_SCORE: f32 = 0.7;

/// Below the first score, the best crop needs a crop with a wide margin to reach the second.
const SUFFICIENT_CROP_SCORE: f32 = 0.8;
const MIN_CONTEXT_SCORE: f32 = 0.5;

/// The amount by which a rotated detection must exceed the score of an upright one to replace it.
const REPLACEMENT_MARGIN: f32 = 0.02;

/// A face that scores this much is upright. An inverted face can reach `CLEAR_SCORE`.
const UPRIGHT_SCORE: f32 = 0.91;

/// Returns `accepted` with the faces that the search finds, if it has no clear face, fewer than `expected_count`, or the
/// photo is inverted. `upright` has all detections of the upright passes, on `base_image` and at other scales.
pub fn search_rotated_faces(
    refiner: &Refiner,
    base_image: &RgbImage,
    upright: Vec<Detection>,
    accepted: Vec<Detection>,
    expected_count: usize,
) -> Result<Vec<Detection>> {
    let rotations = if is_inverted(refiner, &accepted)? {
        &[QuarterTurns::Two][..]
    } else if count_clear_faces(&accepted) < expected_count.max(1) {
        &[QuarterTurns::Clockwise, QuarterTurns::Counterclockwise]
    } else {
        return Ok(accepted);
    };
    let mut candidates = upright;
    for &rotation in rotations {
        candidates.extend(detect_rotated(refiner, base_image, rotation)?);
    }
    add_verified_candidates(refiner, non_max_suppression(candidates), accepted)
}

/// Counts the clear faces that are large enough for a caption to name them.
fn count_clear_faces(detections: &[Detection]) -> usize {
    let min_height = SECONDARY_HEIGHT_RATIO * find_subject_height(detections);
    detections.iter().filter(|detection| detection.score >= CLEAR_SCORE && detection.bounds.h >= min_height).count()
}

/// Returns whether the best of `detections`, which is the first, is clearer in a crop that is rotated by 180 degrees.
fn is_inverted(refiner: &Refiner, detections: &[Detection]) -> Result<bool> {
    let Some(best) = detections.first().filter(|best| best.score < UPRIGHT_SCORE) else { return Ok(false) };
    let min_score = CLEAR_SCORE.max(best.score + REPLACEMENT_MARGIN);
    Ok(refiner.redetect_face(best, 180.0)?.is_some_and(|inverted| inverted.score >= min_score))
}

fn add_verified_candidates(
    refiner: &Refiner,
    mut candidates: Vec<Detection>,
    mut accepted: Vec<Detection>,
) -> Result<Vec<Detection>> {
    candidates.retain(|candidate| {
        let is_settled = |face: &Detection| face.score >= CLEAR_SCORE && face.score >= candidate.score;
        !accepted.iter().any(|face| is_settled(face) && face.is_duplicate_of(candidate))
    });
    let subject_height = find_subject_height(&accepted).max(find_subject_height(&candidates));
    // In a sideways scan every face is a clear candidate, and needs no crop.
    let (mut found, doubtful): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|candidate| candidate.score >= CLEAR_SCORE);
    for candidate in refiner.rank_candidates(doubtful, subject_height).take(MAX_CANDIDATE_COUNT) {
        found.extend(find_best_rotation(refiner, &candidate)?);
    }
    for detection in non_max_suppression(found) {
        let is_better = |face: &Detection| detection.score >= face.score + REPLACEMENT_MARGIN;
        if accepted.iter().filter(|face| face.is_duplicate_of(&detection)).all(is_better) {
            accepted.push(detection);
        }
    }
    Ok(non_max_suppression(accepted))
}

/// How far the faces in a photo are rotated.
#[derive(Clone, Copy)]
enum QuarterTurns {
    Clockwise,
    Two,
    Counterclockwise,
}

fn detect_rotated(refiner: &Refiner, base_image: &RgbImage, rotation: QuarterTurns) -> Result<Vec<Detection>> {
    let (input, rotation_degrees) = match rotation {
        QuarterTurns::Clockwise => (imageops::rotate270(base_image), 90.0),
        QuarterTurns::Two => (imageops::rotate180(base_image), 180.0),
        QuarterTurns::Counterclockwise => (imageops::rotate90(base_image), -90.0),
    };
    let bounds = refiner.photo.bounds();
    let scale = bounds.width.max(bounds.height) as f32 / input.width().max(input.height()) as f32;
    let input_center = (input.width() as f32 / 2.0, input.height() as f32 / 2.0);
    let photo_center = (bounds.width as f32 / 2.0, bounds.height as f32 / 2.0);
    let input_to_photo = SimilarityTransform::new(input_center, photo_center, scale, rotation_degrees);
    Ok(refiner.detector.detect_faces(&input)?.iter().map(|face| face.map_to_photo(&input_to_photo)).collect())
}

/// Returns the detection in the best crop of `candidate`. Unless that is clear, its score is the mean of both scores,
/// so that it still reflects a difficult face.
fn find_best_rotation(refiner: &Refiner, candidate: &Detection) -> Result<Option<Detection>> {
    let crops: Vec<_> =
        ROTATIONS_DEGREES.into_iter().map(|rotation| refiner.redetect_face(candidate, rotation)).try_collect()?;
    let best = crops.into_iter().flatten().max_by(|a, b| a.score.total_cmp(&b.score));
    let Some(best) = best.filter(|best| best.score >= MIN_CROP_SCORE) else { return Ok(None) };
    let is_face = best.score >= SUFFICIENT_CROP_SCORE || refiner.score_in_context(&best)? >= MIN_CONTEXT_SCORE;
    let score = if best.score >= CLEAR_SCORE { best.score } else { (best.score + candidate.score) / 2.0 };
    Ok(is_face.then_some(Detection { score, ..best }))
}
