//! Matches known boxes, such as the regions in a photo's metadata, with detections. All boxes are in pixels.

use anyhow::Result;
use cutline_core::Rect;
use itertools::{Itertools, iproduct};

use crate::{
    detection::{Detection, MAX_FACE_COUNT},
    refinement::Refiner,
};

/// The minimum intersection over union of a close match. At this value, one box's side is about twice the other's.
const CLOSE_MATCH_IOU: f32 = 0.2;
/// In any match, more than this fraction of the smaller box is inside the larger.
const MIN_CONTAINMENT: f32 = 0.5;
/// The maximum ratio of the area of a box around a whole person to the area of their face.
const MAX_BODY_TO_FACE_AREA_RATIO: f32 = 100.0;

/// Returns, for each of `known_boxes`, the index of its detection. A box without a close match is searched in a crop,
/// which can append one element to `detections`.
pub fn match_known_boxes(
    refiner: &Refiner,
    known_boxes: &[Rect],
    detections: &mut Vec<Detection>,
) -> Result<Vec<Option<usize>>> {
    let unmatched_boxes = known_boxes
        .iter()
        .filter(|known_box| !detections.iter().any(|detection| is_close_match(known_box, detection)))
        .take(MAX_FACE_COUNT)
        .collect_vec();
    for known_box in unmatched_boxes {
        let mut candidates = refiner.detect_near_box(known_box)?;
        candidates.retain(|candidate| !detections.iter().any(|existing| existing.is_duplicate_of(candidate)));
        detections.extend(match_greedily(&[*known_box], &candidates)[0].map(|index| candidates[index]));
    }
    Ok(match_greedily(known_boxes, detections))
}

pub fn is_close_match(known_box: &Rect, detection: &Detection) -> bool {
    score_match(known_box, &detection.bounds).is_some_and(|iou| iou >= CLOSE_MATCH_IOU)
}

/// Returns a one-to-one matching, built in descending order of score: for each box, the index of its detection.
fn match_greedily(known_boxes: &[Rect], detections: &[Detection]) -> Vec<Option<usize>> {
    let scored_pairs =
        iproduct!(0..known_boxes.len(), 0..detections.len()).filter_map(|(box_index, detection_index)| {
            let score = score_match(&known_boxes[box_index], &detections[detection_index].bounds)?;
            Some((score, box_index, detection_index))
        });
    let mut matches = vec![None; known_boxes.len()];
    for (_, box_index, detection_index) in scored_pairs.sorted_by(|a, b| b.0.total_cmp(&a.0)) {
        if matches[box_index].is_none() && !matches.contains(&Some(detection_index)) {
            matches[box_index] = Some(detection_index);
        }
    }
    matches
}

/// Returns the intersection over union of the two boxes, or `None` if `known_box` cannot mark the person in `face_box`.
fn score_match(known_box: &Rect, face_box: &Rect) -> Option<f32> {
    let iou = known_box.iou(face_box);
    let is_contained = known_box.intersection_area(face_box) > MIN_CONTAINMENT * known_box.area().min(face_box.area());
    // In a box around a whole person, their face is in the upper half. A face in the lower half is another person's.
    let is_head_of_body =
        face_box.center().1 < known_box.center().1 && MAX_BODY_TO_FACE_AREA_RATIO * face_box.area() > known_box.area();
    (is_contained && (iou >= CLOSE_MATCH_IOU || known_box.area() < face_box.area() || is_head_of_body)).then_some(iou)
}
