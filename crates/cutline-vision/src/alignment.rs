//! Warps a face to the embedder's template, and measures its sharpness and yaw.

use cutline_media::{DecodedPhoto, PixelRect};
use image::{RgbImage, imageops};
use itertools::iproduct;
use ndarray::Array1;

use crate::{detection::Landmarks, transform::SimilarityTransform, warp::warp_square};

/// The width and height of an aligned face. All constants below are in its pixels.
pub const ALIGNED_SIDE_PX: u32 = 112;
/// The positions of the landmarks in the embedder's training images: the ArcFace template.
const TEMPLATE: Landmarks =
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)];
/// The centre of the face, without hair or background.
const SHARPNESS_REGION: PixelRect = PixelRect { left: 27, top: 35, width: 58, height: 70 };
/// The ratio of the Laplacian's standard deviation to the luminance's in a sharp studio portrait.
const REFERENCE_SHARPNESS: f32 = 0.6;
/// The lower bound on the luminance's standard deviation, in grey levels. It prevents a division by zero.
const MIN_CONTRAST: f32 = 1.0;
/// The horizontal offset of the nose in a full profile.
const PROFILE_NOSE_OFFSET_PX: f32 = 24.0;

pub struct AlignedFace {
    pub image: RgbImage,
    /// In the pixels of `image`.
    landmarks: Landmarks,
    /// The clockwise rotation of the face in the photo.
    pub roll_degrees: f32,
}

impl AlignedFace {
    /// Extracts the face at `landmarks`, which are in the pixels of `photo`.
    pub fn extract(photo: &DecodedPhoto, landmarks: &Landmarks) -> Self {
        let photo_to_template = SimilarityTransform::fit_points(landmarks, &TEMPLATE);
        Self {
            image: warp_square(photo, ALIGNED_SIDE_PX, &photo_to_template.inverse()),
            landmarks: landmarks.map(|point| photo_to_template.map_point(point)),
            roll_degrees: -photo_to_template.rotation_degrees(),
        }
    }

    /// Returns the amount of fine detail, from 0 to 1. It is relative to the contrast, so exposure does not affect it.
    pub fn measure_sharpness(&self) -> f32 {
        let PixelRect { left, top, width, height } = SHARPNESS_REGION;
        let grayscale = imageops::grayscale(&*imageops::crop_imm(&self.image, left, top, width, height));
        let get_luma = |x: u32, y: u32| f32::from(grayscale[(x, y)][0]);
        let interior = iproduct!(1..width - 1, 1..height - 1);
        let laplacian = interior.clone().map(|(x, y)| {
            get_luma(x - 1, y) + get_luma(x + 1, y) + get_luma(x, y - 1) + get_luma(x, y + 1) - 4.0 * get_luma(x, y)
        });
        let contrast = compute_standard_deviation(interior.map(|(x, y)| get_luma(x, y)));
        (compute_standard_deviation(laplacian) / contrast.max(MIN_CONTRAST) / REFERENCE_SHARPNESS).min(1.0)
    }

    /// Returns the yaw, from 0 (frontal) to 1 (profile), by the nose's offset from the centre of the eyes and mouth.
    pub fn estimate_yaw(&self) -> f32 {
        let [left_eye, right_eye, nose, left_mouth, right_mouth] = self.landmarks.map(|(x, _)| x);
        let center = (left_eye + right_eye + left_mouth + right_mouth) / 4.0;
        ((nose - center).abs() / PROFILE_NOSE_OFFSET_PX).min(1.0)
    }
}

fn compute_standard_deviation(values: impl Iterator<Item = f32>) -> f32 {
    Array1::from_iter(values).std(0.0)
}
