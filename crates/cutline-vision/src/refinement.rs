//! Runs the detector on small crops, upright and rotated, to verify detections and to improve their landmarks.

use anyhow::Result;
use cutline_core::Rect;
use cutline_media::DecodedPhoto;
use itertools::Itertools;

use crate::{
    detection::{
        ACCEPTED_SCORE, Detection, Landmarks, PLAUSIBLE_SCORE, PROMINENT_HEIGHT_RATIO, SUBJECT_SCORE,
        find_subject_height, non_max_suppression,
    },
    detector::Detector,
    transform::SimilarityTransform,
    warp::warp_square,
};

/// The rotations of each crop relative to the input in which the face was detected, in the order in which they are tried.
const ROTATIONS_DEGREES: [f32; 3] = [0.0, 35.0, -35.0];
const DETECTION_CROP: CropSize = CropSize { side_px: 96, box_side_px: 64.0 };
/// Shows the neck and shoulders too. A hand, a ball or a torso that resembles a face rarely does so in this crop.
const CONTEXT_CROP: CropSize = CropSize { side_px: 96, box_side_px: 36.0 };
/// Larger and with a wider margin, because other software's boxes are less precise.
const KNOWN_BOX_CROP: CropSize = CropSize { side_px: 192, box_side_px: 96.0 };

/// The minimum height of a weak detection that is verified, as a fraction of the subject's height.
const MIN_CANDIDATE_HEIGHT_RATIO: f32 = 0.22;
/// The share of the context crop in the score of a doubtful face.
const CONTEXT_SCORE_WEIGHT: f32 = 1.0 / 3.0;

/// The maximum number of weak detections in a photo that are verified.
const MAX_VERIFICATION_COUNT: usize = 10;

/// Landmarks are imprecise if the face was smaller than this in the detector's input.
const MIN_RELIABLE_HEIGHT_PX: f32 = 56.0;
// On a tilted head the model predicts almost upright landmarks. Only a small roll or a lower score indicates the tilt.
const MAX_RELIABLE_ROLL_DEGREES: f32 = 5.0;
const MIN_RELIABLE_SCORE: f32 = 0.9;
/// The amount by which the score in a rotated crop must exceed the score in the upright one.
const ROTATION_SCORE_MARGIN: f32 = 0.01;

/// The size of a square crop around a box.
#[derive(Clone, Copy)]
struct CropSize {
    side_px: u32,
    /// The length of the box's longer side within the crop.
    box_side_px: f32,
}

/// Detects faces in crops of one photo. All boxes are in the pixels of that photo.
pub struct Refiner<'a> {
    pub detector: &'a Detector,
    pub photo: &'a DecodedPhoto,
}

impl Refiner<'_> {
    /// Keeps the detections with at least [`ACCEPTED_SCORE`], and the weaker ones that a crop or their size supports.
    pub fn verify_weak_detections(&self, detections: &[Detection]) -> Result<Vec<Detection>> {
        let subject_height = find_subject_height(detections);
        let (mut accepted, weak): (Vec<_>, Vec<_>) =
            detections.iter().partition(|detection| detection.score >= ACCEPTED_SCORE);
        for candidate in self.rank_candidates(weak, subject_height).take(MAX_VERIFICATION_COUNT) {
            // A prominent face is accepted without confirmation: a helmet or a hand can occlude it in every crop.
            let is_prominent =
                candidate.score >= PLAUSIBLE_SCORE && candidate.bounds.h >= PROMINENT_HEIGHT_RATIO * subject_height;
            accepted.extend(self.verify_detection(&candidate)?.or(is_prominent.then_some(candidate)));
        }
        Ok(non_max_suppression(accepted))
    }

    /// Yields the `candidates` that a caption could name: confident, large and horizontally central ones first.
    pub fn rank_candidates(&self, candidates: Vec<Detection>, subject_height: f32) -> impl Iterator<Item = Detection> {
        let compute_priority = |detection: &Detection| {
            let center_offset = (detection.bounds.center().0 / self.photo.bounds().width as f32 - 0.5).abs();
            detection.score * detection.bounds.h.min(subject_height.max(1.0)).sqrt() * (1.0 - center_offset)
        };
        candidates
            .into_iter()
            .filter(|detection| detection.bounds.h >= MIN_CANDIDATE_HEIGHT_RATIO * subject_height)
            .sorted_by(|a, b| compute_priority(b).total_cmp(&compute_priority(a)))
    }

    /// Returns the first detection in a crop that confirms `weak`. Its score is the mean of both scores, so that it
    /// still reflects a difficult face.
    fn verify_detection(&self, weak: &Detection) -> Result<Option<Detection>> {
        for rotation in ROTATIONS_DEGREES {
            if let Some(detection) = self.redetect_face(weak, rotation)?
                && detection.score >= ACCEPTED_SCORE
                && detection.score + weak.score >= ACCEPTED_SCORE + PLAUSIBLE_SCORE
            {
                return Ok(Some(Detection { score: (detection.score + weak.score) / 2.0, ..detection }));
            }
        }
        Ok(None)
    }

    /// Lowers the score of the most prominent doubtful `detections` where their context crops do not support it.
    pub fn apply_context_scores(&self, detections: &mut [Detection]) -> Result<()> {
        let min_height = PROMINENT_HEIGHT_RATIO * find_subject_height(detections);
        let doubtful = detections.iter_mut().filter(|face| face.score < SUBJECT_SCORE && face.bounds.h >= min_height);
        for detection in doubtful.take(MAX_VERIFICATION_COUNT) {
            detection.score -= CONTEXT_SCORE_WEIGHT * (detection.score - self.score_in_context(detection)?).max(0.0);
        }
        Ok(())
    }

    /// Returns the score of `original` in a crop with a wide margin, or 0 if it is not detected there.
    pub fn score_in_context(&self, original: &Detection) -> Result<f32> {
        let detections = self.detect_in_crop(&original.bounds, CONTEXT_CROP, original.input_rotation_degrees)?;
        Ok(detections.iter().find(|detection| detection.is_duplicate_of(original)).map_or(0.0, |face| face.score))
    }

    /// Returns the landmarks from the crop with the best score, or `None` if the landmarks of `detection` are already
    /// reliable or no crop confirms it.
    pub fn refine_landmarks(&self, detection: &Detection) -> Result<Option<Landmarks>> {
        if detection.input_height_px >= MIN_RELIABLE_HEIGHT_PX
            && detection.estimate_roll_degrees().abs() <= MAX_RELIABLE_ROLL_DEGREES
            && detection.score >= MIN_RELIABLE_SCORE
        {
            return Ok(None);
        }
        let (mut best_landmarks, mut score_threshold) = (None, ACCEPTED_SCORE);
        for rotation in ROTATIONS_DEGREES {
            if let Some(refined) = self.redetect_face(detection, rotation)?
                && refined.score > score_threshold
            {
                best_landmarks = Some(refined.landmarks);
                score_threshold = refined.score + if rotation == 0.0 { ROTATION_SCORE_MARGIN } else { 0.0 };
            }
        }
        Ok(best_landmarks)
    }

    /// Returns the faces in and around `known_box` that have at least [`PLAUSIBLE_SCORE`].
    pub fn detect_near_box(&self, known_box: &Rect) -> Result<Vec<Detection>> {
        let mut detections = Vec::new();
        for rotation in ROTATIONS_DEGREES {
            detections.extend(self.detect_in_crop(known_box, KNOWN_BOX_CROP, rotation)?);
        }
        detections.retain(|detection| detection.score >= PLAUSIBLE_SCORE);
        Ok(non_max_suppression(detections))
    }

    /// Detects `original` again in a crop that is rotated by `rotation_degrees` relative to its own input.
    pub fn redetect_face(&self, original: &Detection, rotation_degrees: f32) -> Result<Option<Detection>> {
        let rotation_degrees = original.input_rotation_degrees + rotation_degrees;
        let detections = self.detect_in_crop(&original.bounds, DETECTION_CROP, rotation_degrees)?;
        Ok(detections.into_iter().find(|detection| detection.is_duplicate_of(original)))
    }

    /// Runs the detector on one square crop that is centred on `bounds`.
    fn detect_in_crop(&self, bounds: &Rect, size: CropSize, rotation_degrees: f32) -> Result<Vec<Detection>> {
        let half_side = size.side_px as f32 / 2.0;
        let scale = bounds.w.max(bounds.h) / size.box_side_px;
        let crop_to_photo = SimilarityTransform::new((half_side, half_side), bounds.center(), scale, rotation_degrees);
        let detections = self.detector.detect_faces(&warp_square(self.photo, size.side_px, &crop_to_photo))?;
        Ok(detections.into_iter().map(|detection| detection.map_to_photo(&crop_to_photo)).collect())
    }
}
