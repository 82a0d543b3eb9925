//! Wrappers around the crate's API that several test modules use.

use cutline_media::{
    DecodeLimits, FaceTag, PhotoError, PhotoTags, XmpWriteError, build_sidecar, decode_photo, embed_tags,
    inspect_photo, read_metadata,
};
use image::RgbImage;
use itertools::Itertools;

use crate::fixtures::create_sample_tags;

pub const LIMITS: DecodeLimits = DecodeLimits { max_bytes: 64 << 20, max_pixels: 120_000_000 };

/// Returns the upright image at full size.
pub fn decode_upright(file: &[u8]) -> RgbImage {
    let photo = decode_photo(file, LIMITS).unwrap();
    let bounds = photo.bounds();
    photo.resample_region(bounds, bounds.width, bounds.height)
}

/// Returns the mean absolute difference of the samples.
pub fn compute_mean_error(a: &RgbImage, b: &RgbImage) -> f32 {
    assert_eq!(a.dimensions(), b.dimensions());
    a.iter().zip(b.iter()).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>() as f32 / a.len() as f32
}

/// Asserts that `inspect_photo`, which decodes no pixels, fails with the same error as `decode_photo`, and returns it.
#[track_caller]
pub fn expect_rejection(file: &[u8], limits: DecodeLimits) -> PhotoError {
    let error = inspect_photo(file, limits).unwrap_err();
    assert_eq!(decode_photo(file, limits).err().as_ref(), Some(&error));
    error
}

pub fn embed_face_tags(file: &[u8], face_tags: &[FaceTag]) -> Result<Vec<u8>, XmpWriteError> {
    embed_tags(file, &PhotoTags { face_tags: face_tags.into(), ..PhotoTags::default() })
}

pub fn build_face_sidecar(file: &[u8], face_tags: &[FaceTag]) -> Result<Vec<u8>, XmpWriteError> {
    build_sidecar(file, &PhotoTags { face_tags: face_tags.into(), ..PhotoTags::default() })
}

#[track_caller]
pub fn embed_sample_tags(file: &[u8]) -> Vec<u8> {
    embed_face_tags(file, &create_sample_tags()).unwrap()
}

/// Returns the names that count as evidence, joined by commas: the sorted names of `regions`, and `people`.
pub fn read_trusted_names(file: &[u8]) -> (String, String) {
    let metadata = read_metadata(file);
    (metadata.regions.iter().map(|region| &region.name).sorted().join(", "), metadata.people.join(", "))
}
