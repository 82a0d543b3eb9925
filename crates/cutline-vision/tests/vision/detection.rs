//! Which faces are detected, and their boxes and quality.

use cutline_core::Rect;
use cutline_media::resize_image;
use cutline_test_support::photos::{concat_horizontally, create_blank_image, load_ana, load_bo, load_test_photo};
use cutline_vision::DetectionResult;
use image::{
    RgbImage,
    imageops::{self, FilterType},
};

use crate::support::{center_on_canvas, compute_similarity, detect_faces, detect_single_face, detect_with_known_boxes};

#[test]
fn face_that_fills_a_large_frame_is_detected() {
    let head = imageops::crop_imm(&load_test_photo("obama.jpg"), 345, 70, 280, 360).to_image();
    let face = detect_single_face(&imageops::resize(&head, 1260, 1620, FilterType::CatmullRom));
    assert!(face.quality.height_px > 1300.0, "{:?}", face.quality);
    assert!(compute_similarity(&face, &detect_single_face(&load_ana(0))) > 0.8);
}

#[test]
fn crowd_is_truncated_to_its_largest_faces() {
    let mut crowd = RgbImage::new(1024, 400);
    imageops::tile(&mut crowd, &imageops::thumbnail(&load_bo(0), 64, 80));
    imageops::replace(&mut crowd, &load_ana(0), 0, 0);
    let DetectionResult { faces, omitted_count, .. } = detect_faces(&crowd);
    assert_eq!((faces.len(), omitted_count), (64, 1));
    assert!(faces.is_sorted_by(|a, b| a.rect.area() >= b.rect.area()));
    assert!(compute_similarity(&faces[0], &detect_single_face(&load_ana(0))) > 0.9);
}

#[test]
fn box_at_the_edge_is_clamped_to_the_image() {
    let rect = detect_single_face(&imageops::crop_imm(&load_ana(0), 85, 0, 171, 320).to_image()).rect;
    assert!((0.0..0.05).contains(&rect.x) && rect.x + rect.w <= 1.0, "{rect:?}");
}

#[test]
fn blur_lowers_sharpness() {
    let sharp = detect_single_face(&load_ana(0)).quality;
    let blurred = detect_single_face(&imageops::blur(&load_ana(0), 3.0)).quality;
    assert!(sharp.sharpness > 0.7 && blurred.sharpness < 0.3, "{sharp:?} {blurred:?}");
}

#[test]
fn frontal_face_has_low_yaw() {
    let quality = detect_single_face(&load_ana(0)).quality;
    assert!(quality.yaw < 0.2, "{quality:?}");
}

#[test]
fn blank_images_of_any_shape_have_no_faces() {
    for image in [create_blank_image(), RgbImage::new(1, 1), RgbImage::new(5000, 1), RgbImage::new(2, 700)] {
        assert!(detect_faces(&image).faces.is_empty(), "{:?}", image.dimensions());
    }
}

#[test]
fn each_box_has_the_embedding_of_the_face_in_it() {
    let faces = detect_faces(&concat_horizontally(&[load_bo(0), load_ana(1)])).faces;
    let (left, right): (Vec<_>, Vec<_>) = faces.iter().partition(|face| face.rect.center().0 < 0.5);
    assert_eq!((left.len(), right.len()), (1, 1));
    assert!(compute_similarity(left[0], &detect_single_face(&load_bo(0))) > 0.9);
    assert!(compute_similarity(right[0], &detect_single_face(&load_ana(1))) > 0.9);
}

#[test]
fn known_box_yields_a_face_only_if_one_is_detected() {
    let mut image = center_on_canvas(&load_bo(0), 64, (1600, 640));
    imageops::replace(&mut image, &resize_image(&load_ana(0), 512, 640), 0, 0);
    let body_box = Rect { x: 0.48, y: 0.44, w: 0.04, h: 0.3 };
    let empty_box = Rect { x: 0.8, y: 0.2, w: 0.1, h: 0.3 };
    let DetectionResult { faces, known_face_indices, .. } = detect_with_known_boxes(&image, &[body_box, empty_box]);
    assert_eq!((faces.len(), &known_face_indices[..]), (2, &[Some(1), None][..]));
    // The face in `body_box` is embedded although it is much smaller than the subject.
    assert!(compute_similarity(&faces[1], &detect_single_face(&load_bo(0))) > 0.5);
}

#[test]
fn rotated_scan_gives_the_same_face_in_the_rotated_box() {
    let mut scan = concat_horizontally(&[load_ana(0), create_blank_image()]);
    let upright = detect_single_face(&scan);
    let mut expected_rect = upright.rect;
    for expected_roll in [90.0, 180.0, 270.0] {
        let Rect { x, y, w, h } = expected_rect;
        (scan, expected_rect) = (imageops::rotate90(&scan), Rect { x: 1.0 - y - h, y: x, w: h, h: w });
        let faces = detect_faces(&scan).faces;
        let face = faces.iter().find(|face| face.rect.iou(&expected_rect) > 0.7).unwrap_or_else(|| panic!("{faces:?}"));
        assert!(compute_similarity(face, &upright) > 0.85, "{expected_roll}");
        assert!((face.quality.roll_degrees - expected_roll).to_radians().cos() > 0.95, "{:?}", face.quality);
    }
}
