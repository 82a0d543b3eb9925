//! Which faces are embedded, and how similar their embeddings are.

use cutline_core::Rect;
use cutline_media::resize_image;
use cutline_test_support::photos::{concat_horizontally, load_ana, load_bo, load_test_photo, rotate_image};
use image::{RgbImage, imageops};
use itertools::Itertools;

use crate::support::{
    ANALYZER, center_on_canvas, compute_similarity, detect_faces, detect_single_face, to_decoded_photo,
};

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32) {
    let is_close = actual.iter().zip_eq(expected).all(|(actual, expected)| (actual - expected).abs() <= tolerance);
    assert!(is_close, "{actual:?} differs from {expected:?} by more than {tolerance}");
}

fn create_blurred_portrait() -> RgbImage {
    imageops::blur(&resize_image(&load_bo(0), 192, 240), 3.0)
}

/// The expected values are from OpenCV 5.1 (`FaceDetectorYN`, `alignCrop`) and ONNX Runtime 1.32 (SFace), on the same
/// pixels.
#[test]
fn outputs_match_opencv_and_onnx_runtime() {
    let photo = load_test_photo("obama.jpg");
    let face = detect_single_face(&RgbImage::from_fn(288, 320, |x, y| photo[(3 * x, 3 * y)]));
    let Rect { x, y, w, h } = face.rect.scale(288.0, 320.0);
    assert_close(&[x, y, w, h], &[123.18, 30.96, 80.41, 106.16], 0.2);
    assert_close(&[face.score], &[0.938], 0.002);
    assert_close(&[face.quality.embedding_norm], &[13.04], 0.1);
    let expected_prefix =
        [0.045, 0.0261, -0.0365, 0.0279, 0.1241, 0.0978, 0.0746, -0.121, -0.0362, 0.0217, -0.1039, 0.0055];
    assert_close(&face.embedding.unwrap()[..expected_prefix.len()], &expected_prefix, 0.005);
}

#[test]
fn similarity_is_high_only_for_the_same_person() {
    let faces = (0..3)
        .flat_map(|index| [("Ana", detect_single_face(&load_ana(index))), ("Bo", detect_single_face(&load_bo(index)))])
        .collect_vec();
    for ((name_a, face_a), (name_b, face_b)) in faces.iter().cartesian_product(&faces) {
        let similarity = compute_similarity(face_a, face_b);
        assert!(if name_a == name_b { similarity > 0.6 } else { similarity < 0.3 }, "{name_a}, {name_b}: {similarity}");
    }
}

#[test]
fn small_face_in_a_large_photo_is_embedded_at_full_resolution() {
    let face = detect_single_face(&center_on_canvas(&load_ana(0), 200, (4800, 3200)));
    let similarity = compute_similarity(&face, &detect_single_face(&load_ana(0)));
    assert!(similarity > 0.85, "{similarity}");
}

#[test]
fn rotated_face_matches_the_same_person() {
    let upright = detect_single_face(&load_ana(1));
    for degrees in [-45.0, 45.0] {
        let similarity = compute_similarity(&detect_single_face(&rotate_image(&load_ana(0), degrees)), &upright);
        assert!(similarity > 0.5, "{degrees} degrees: {similarity}");
    }
}

#[test]
fn face_below_the_minimum_height_has_no_embedding() {
    let face = detect_single_face(&center_on_canvas(&load_ana(0), 28, (256, 192)));
    assert!(face.quality.height_px < 16.0 && face.embedding.is_none(), "{face:?}");
}

#[test]
fn blurred_face_is_embedded_if_it_is_the_subject() {
    assert!(detect_single_face(&create_blurred_portrait()).embedding.is_some());
}

#[test]
fn blurred_face_is_not_embedded_beside_a_sharp_subject() {
    let faces = detect_faces(&concat_horizontally(&[load_ana(0), create_blurred_portrait()])).faces;
    assert_eq!(faces.iter().map(|face| face.embedding.is_some()).collect_vec(), [true, false]);
}

#[test]
fn recomputed_embeddings_equal_the_originals() {
    let face = detect_single_face(&load_ana(0));
    let empty_box = Rect { x: 0.0, y: 0.9, w: 0.1, h: 0.1 };
    let embeddings = ANALYZER.recompute_embeddings(&to_decoded_photo(&load_ana(0)), &[face.rect, empty_box]).unwrap();
    assert_eq!(embeddings, [face.embedding, None]);
}
