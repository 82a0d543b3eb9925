//! Helpers that the test modules share.

use std::sync::LazyLock;

use cutline_core::{Face, Rect};
use cutline_media::{DecodeLimits, DecodedPhoto, decode_photo, resize_image};
use cutline_test_support::photos::{create_blank_image, encode_image, get_models_directory};
use cutline_vision::{DetectionResult, FaceAnalyzer};
use image::{ImageFormat, RgbImage, imageops};
use itertools::Itertools;

const DECODE_LIMITS: DecodeLimits = DecodeLimits { max_bytes: 64 << 20, max_pixels: 120_000_000 };

pub static ANALYZER: LazyLock<FaceAnalyzer> = LazyLock::new(|| FaceAnalyzer::load(&get_models_directory()).unwrap());

pub fn to_decoded_photo(image: &RgbImage) -> DecodedPhoto {
    decode_photo(&encode_image(image, ImageFormat::Tiff), DECODE_LIMITS).unwrap()
}

pub fn detect_faces(image: &RgbImage) -> DetectionResult {
    detect_with_known_boxes(image, &[])
}

pub fn detect_with_known_boxes(image: &RgbImage, known_boxes: &[Rect]) -> DetectionResult {
    ANALYZER.detect_faces(&to_decoded_photo(image), known_boxes, 0).unwrap()
}

/// Panics unless `image` has exactly one face.
pub fn detect_single_face(image: &RgbImage) -> Face {
    detect_faces(image).faces.into_iter().exactly_one().unwrap()
}

/// Returns the cosine similarity of two faces, or 0 if either has no embedding.
pub fn compute_similarity(a: &Face, b: &Face) -> f32 {
    a.embedding.iter().flatten().zip(b.embedding.iter().flatten()).map(|(a, b)| a * b).sum()
}

/// Returns a blank image of `canvas_size` with `portrait`, resized to `height` pixels, in its centre.
pub fn center_on_canvas(portrait: &RgbImage, height: u32, canvas_size: (u32, u32)) -> RgbImage {
    let mut canvas = RgbImage::from_pixel(canvas_size.0, canvas_size.1, create_blank_image()[(0, 0)]);
    let resized = resize_image(portrait, height * portrait.width() / portrait.height(), height);
    let (left, top) = (i64::from(canvas_size.0 - resized.width()) / 2, i64::from(canvas_size.1 - height) / 2);
    imageops::replace(&mut canvas, &resized, left, top);
    canvas
}
