//! What must hold for any input, and the fuzz tests that check it.

use cutline_core::Rect;
use cutline_media::{
    DecodeLimits, DecodedPhoto, DetectedFace, PhotoTags, decode_photo, embed_tags, hash_image_data, inspect_photo,
    read_metadata,
};
use cutline_test_support::{containers::contains_text, fuzz::run_fuzz_cases};
use image::RgbImage;

use super::generators::{generate_mutated_file, generate_mutated_xmp_file, generate_tiff};
use crate::{
    fixtures::create_sample_tags,
    helpers::{build_face_sidecar, embed_face_tags},
};

const FUZZ_LIMITS: DecodeLimits = DecodeLimits { max_bytes: 64 << 20, max_pixels: 100_000 };

fn create_thumbnail(photo: DecodedPhoto) -> RgbImage {
    photo.resample_region(photo.bounds(), 5, 4)
}

/// Runs every reader on `file` and checks that the results are consistent and in bounds. Returns whether it decoded.
pub fn check_reading(file: &[u8]) -> bool {
    for region in read_metadata(file).regions {
        assert!(region.rect.clamp_to_image().is_some(), "{region:?}");
    }
    assert_eq!(hash_image_data(file).len(), 32);
    let Ok(photo) = decode_photo(file, FUZZ_LIMITS) else { return false };
    let (info, bounds) = (inspect_photo(file, FUZZ_LIMITS).unwrap(), photo.bounds());
    assert_eq!((info.width, info.height), (bounds.width, bounds.height));
    assert_eq!(photo.resample_region(photo.fit_square((f32::MAX, f32::MAX), 1.0), 3, 2).dimensions(), (3, 2));
    assert_eq!(create_thumbnail(photo).dimensions(), (5, 4));
    true
}

/// Checks that writing preserves the image and the caption, and that the tags can be read back with their status and
/// removed again. Returns whether the tags were embedded.
pub fn check_writing(file: &[u8]) -> bool {
    let tags = create_sample_tags();
    let [predicted, confirmed] = tags.each_ref().map(|tag| &tag.name);
    if let Ok(sidecar) = build_face_sidecar(file, &tags) {
        roxmltree::Document::parse(str::from_utf8(&sidecar).unwrap()).unwrap();
        assert!(contains_text(&sidecar, predicted));
    }
    // The service stores only files that decode.
    let (Ok(output), Ok(photo)) = (embed_face_tags(file, &tags), decode_photo(file, FUZZ_LIMITS)) else { return false };
    assert_eq!(decode_photo(&output, FUZZ_LIMITS).map(create_thumbnail), Ok(create_thumbnail(photo)));

    let (before, after) = (read_metadata(file), read_metadata(&output));
    let is_trusted = |name| after.people.contains(name) || after.regions.iter().any(|region| region.name == *name);
    assert!(is_trusted(confirmed) && !is_trusted(predicted) && after.predicted_names.contains(predicted), "{after:?}");
    assert_eq!(after.caption, before.caption);
    assert!(!contains_text(&embed_face_tags(&output, &[]).unwrap(), predicted));
    true
}

/// Checks that a new caption and a rejection preserve the image, and that the caption can be read back. Returns whether
/// they were written.
fn check_correcting(file: &[u8]) -> bool {
    let face = DetectedFace { rect: Rect { x: 0.0, y: 0.0, w: 1.0, h: 1.0 }, is_decided: true };
    let tags = PhotoTags { caption: Some("Bo Müller waves.".into()), faces: vec![face], face_tags: Vec::new() };
    let (Ok(output), Ok(photo)) = (embed_tags(file, &tags), decode_photo(file, FUZZ_LIMITS)) else { return false };
    assert_eq!(decode_photo(&output, FUZZ_LIMITS).map(create_thumbnail), Ok(create_thumbnail(photo)));
    assert_eq!(read_metadata(&output).caption, tags.caption);
    true
}

#[test]
fn mutated_file_is_corrected_or_rejected() {
    run_fuzz_cases(5_000, generate_mutated_file, check_correcting);
}

#[test]
fn mutated_xmp_is_corrected_or_rejected() {
    run_fuzz_cases(2_000, generate_mutated_xmp_file, check_correcting);
}

#[test]
fn mutated_file_is_read_or_rejected() {
    run_fuzz_cases(40_000, generate_mutated_file, check_reading);
}

#[test]
fn random_tiff_layout_is_read_or_rejected() {
    run_fuzz_cases(10_000, generate_tiff, check_reading);
}

#[test]
fn mutated_file_is_tagged_or_rejected() {
    run_fuzz_cases(5_000, generate_mutated_file, check_writing);
}

#[test]
fn mutated_xmp_is_tagged_or_rejected() {
    run_fuzz_cases(2_000, generate_mutated_xmp_file, |file| check_reading(file) && check_writing(file));
}
