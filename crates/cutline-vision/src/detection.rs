//! One output of the face detector, and the thresholds that classify it.

use cutline_core::Rect;

use crate::transform::{Point, SimilarityTransform};

/// The maximum number of faces in a photo. It bounds the time that a crowd takes.
pub const MAX_FACE_COUNT: usize = 64;

/// The minimum score of a face that is plainly visible. A face on its side rarely reaches it in an upright pass.
pub const CLEAR_SCORE: f32 = 0.86;
/// The minimum score of a face that can be the photo's subject.
pub const SUBJECT_SCORE: f32 = 0.75;
/// The minimum score of a detection that is accepted without verification.
pub const ACCEPTED_SCORE: f32 = 0.6;
/// The minimum score of a detection that is accepted if its size or a known box supports it.
pub const PLAUSIBLE_SCORE: f32 = 0.5;

/// The minimum height of a face that a caption could name, as a fraction of the subject's height.
pub const SECONDARY_HEIGHT_RATIO: f32 = 0.3;
/// The minimum height of a face that a caption probably names, as a fraction of the subject's height.
pub const PROMINENT_HEIGHT_RATIO: f32 = 0.6;

/// Two boxes are duplicates if their intersection over union exceeds this.
const DUPLICATE_IOU: f32 = 0.3;
/// Two boxes are also duplicates if more than this fraction of the smaller is inside the larger.
const DUPLICATE_CONTAINMENT: f32 = 0.7;

/// The eyes, the tip of the nose and the corners of the mouth, in pixels. Each pair starts on the viewer's left.
pub type Landmarks = [Point; 5];

#[derive(Clone, Copy)]
pub struct Detection {
    /// In pixels. It can extend beyond the image.
    pub bounds: Rect,
    pub score: f32,
    pub landmarks: Landmarks,
    /// The height of the face in the detector's input.
    pub input_height_px: f32,
    /// The clockwise rotation, in the photo, of the detector's input. The face is about upright in that input.
    pub input_rotation_degrees: f32,
}

impl Detection {
    /// Maps the coordinates through `map_point`, which multiplies lengths by `scale`.
    pub fn transform(self, scale: f32, map_point: impl Fn(Point) -> Point) -> Self {
        let bounds = Rect::from_center(map_point(self.bounds.center()), self.bounds.w * scale, self.bounds.h * scale);
        Self { bounds, landmarks: self.landmarks.map(map_point), ..self }
    }

    /// Maps the coordinates from a rotated input to the photo. The box stays axis-aligned.
    pub fn map_to_photo(self, input_to_photo: &SimilarityTransform) -> Self {
        let mut mapped = self.transform(input_to_photo.scale(), |point| input_to_photo.map_point(point));
        mapped.input_rotation_degrees = input_to_photo.rotation_degrees();
        if mapped.is_sideways() {
            mapped.bounds = Rect::from_center(mapped.bounds.center(), mapped.bounds.h, mapped.bounds.w);
        }
        mapped
    }

    /// Whether the face's height lies along the photo's width.
    pub fn is_sideways(&self) -> bool {
        let (sin, cos) = self.input_rotation_degrees.to_radians().sin_cos();
        sin.abs() > cos.abs()
    }

    /// Returns the clockwise roll in degrees, from the line between the eyes and the mouth, which a profile also has.
    pub fn estimate_roll_degrees(&self) -> f32 {
        let [left_eye, right_eye, _, left_mouth, right_mouth] = self.landmarks;
        let horizontal = left_eye.0 + right_eye.0 - left_mouth.0 - right_mouth.0;
        let vertical = left_mouth.1 + right_mouth.1 - left_eye.1 - right_eye.1;
        horizontal.atan2(vertical).to_degrees()
    }

    pub fn is_duplicate_of(&self, other: &Self) -> bool {
        let (a, b) = (&self.bounds, &other.bounds);
        a.iou(b) > DUPLICATE_IOU || a.intersection_area(b) > DUPLICATE_CONTAINMENT * a.area().min(b.area())
    }
}

/// Removes each detection that duplicates one with a higher score. The result is in descending order of score.
pub fn non_max_suppression(mut candidates: Vec<Detection>) -> Vec<Detection> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut selected: Vec<Detection> = Vec::new();
    for candidate in candidates {
        if !selected.iter().any(|detection| detection.is_duplicate_of(&candidate)) {
            selected.push(candidate);
        }
    }
    selected
}

/// Returns the height in pixels of the photo's subject: the tallest face with at least [`SUBJECT_SCORE`]. Returns 0 if
/// there is none.
pub fn find_subject_height(detections: &[Detection]) -> f32 {
    let candidates = detections.iter().filter(|detection| detection.score >= SUBJECT_SCORE);
    candidates.map(|detection| detection.bounds.h).fold(0.0, f32::max)
}
