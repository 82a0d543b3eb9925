//! Runs the detector on a whole photo at several scales.
//!
//! One pass at a medium scale finds most faces, and a thumbnail pass finds those that fill the frame. Finer passes run
//! only while the detected faces are small. A scale is given as the length of the photo's longer side after resizing.

use anyhow::Result;
use cutline_media::{DecodedPhoto, PixelRect, resize_image};
use image::RgbImage;
use itertools::iproduct;

use crate::{
    detection::{Detection, PLAUSIBLE_SCORE, find_subject_height, non_max_suppression},
    detector::Detector,
};

const THUMBNAIL_SIDE_PX: u32 = 160;
const BASE_SIDE_PX: u32 = 640;
const FINE_SIDES_PX: [u32; 2] = [1024, 2048];
/// A small photo is upscaled by this factor, once: the model detects only faces of more than a few pixels.
const MAX_UPSCALE_FACTOR: u32 = 2;
/// A finer pass runs only if it increases the scale by at least this percentage.
const MIN_SCALE_INCREASE_PERCENT: u32 = 25;

// Lengths in the pixels of the detector's input.

/// Finer passes run on tiles of up to this size, which bounds their memory use.
const MAX_TILE_SIDE_PX: u32 = 1088;
/// Large enough that one tile fully contains each face of the size that the finer passes are for.
const TILE_OVERLAP_PX: u32 = 64;
/// A detection this close to an inner edge of its tile is assumed to be truncated.
const TILE_EDGE_MARGIN_PX: f32 = 2.0;
/// If the subject is smaller than this, other faces are probably undetected.
const SMALL_SUBJECT_HEIGHT_PX: f32 = 18.0;
/// If `MIN_CROWD_FACE_COUNT` faces are smaller than this, other faces are probably undetected.
const SMALL_FACE_HEIGHT_PX: f32 = 16.0;
const MIN_CROWD_FACE_COUNT: usize = 20;

/// Returns `photo` at the medium scale.
pub fn create_base_image(photo: &DecodedPhoto) -> RgbImage {
    resample_at_scale(photo, photo.bounds(), get_longer_side(photo).min(BASE_SIDE_PX))
}

/// Returns the detections of all passes, in the pixels of `photo`, without duplicates.
pub fn detect_multiscale(detector: &Detector, photo: &DecodedPhoto, base_image: &RgbImage) -> Result<Vec<Detection>> {
    let longer_side = get_longer_side(photo);
    let base_side = longer_side.min(BASE_SIDE_PX);
    let mut detections = detect_in_region(detector, base_image, photo.bounds())?;
    if base_side > THUMBNAIL_SIDE_PX {
        let scale_length = |length: u32| (length * THUMBNAIL_SIDE_PX).div_ceil(base_side);
        let thumbnail = resize_image(base_image, scale_length(base_image.width()), scale_length(base_image.height()));
        detections.extend(detect_in_region(detector, &thumbnail, photo.bounds())?);
    }
    detections = non_max_suppression(detections);

    let max_side = longer_side.max(MAX_UPSCALE_FACTOR * base_side);
    let mut current_side = base_side;
    for next_side in FINE_SIDES_PX.map(|side| side.min(max_side)) {
        let is_increase_sufficient = 100 * next_side >= (100 + MIN_SCALE_INCREASE_PERCENT) * current_side;
        if !is_increase_sufficient || !needs_finer_scale(&detections, current_side, longer_side) {
            break;
        }
        current_side = next_side;
        detections.extend(detect_in_tiles(detector, photo, current_side)?);
        detections = non_max_suppression(detections);
    }
    Ok(detections)
}

/// Returns whether the passes up to `scaled_side` have probably missed small faces. `longer_side` is the photo's own.
fn needs_finer_scale(detections: &[Detection], scaled_side: u32, longer_side: u32) -> bool {
    let scale = scaled_side as f32 / longer_side as f32;
    let small_face_count = detections
        .iter()
        .filter(|detection| detection.score >= PLAUSIBLE_SCORE && detection.bounds.h * scale < SMALL_FACE_HEIGHT_PX)
        .count();
    // A photo without faces gets the first finer pass. The second is expensive, and requires a small face.
    let has_small_subject = find_subject_height(detections) * scale < SMALL_SUBJECT_HEIGHT_PX
        && (scaled_side <= BASE_SIDE_PX || small_face_count > 0);
    has_small_subject || small_face_count >= MIN_CROWD_FACE_COUNT
}

fn detect_in_tiles(detector: &Detector, photo: &DecodedPhoto, scaled_side: u32) -> Result<Vec<Detection>> {
    let bounds = photo.bounds();
    let downscale_factor = get_longer_side(photo) as f32 / scaled_side as f32;
    let [max_tile_side, overlap] =
        [MAX_TILE_SIDE_PX, TILE_OVERLAP_PX].map(|length| (length as f32 * downscale_factor) as u32);
    let margin = TILE_EDGE_MARGIN_PX * downscale_factor;
    // Yields the start and length of each tile along one axis.
    let split_axis = |axis_length: u32| {
        let tile_count = axis_length.saturating_sub(overlap).div_ceil(max_tile_side - overlap).max(1);
        let length = (axis_length + (tile_count - 1) * overlap).div_ceil(tile_count);
        (0..tile_count).map(move |index| ((index * length.saturating_sub(overlap)).min(axis_length - length), length))
    };
    let is_inside_tile = |[box_start, box_end]: [f32; 2], [tile_start, tile_end]: [u32; 2], axis_length: u32| {
        (tile_start == 0 || box_start > tile_start as f32 + margin)
            && (tile_end == axis_length || box_end < tile_end as f32 - margin)
    };

    let mut detections = Vec::new();
    for ((left, width), (top, height)) in iproduct!(split_axis(bounds.width), split_axis(bounds.height)) {
        let tile = PixelRect { left, top, width, height };
        let tile_detections = detect_in_region(detector, &resample_at_scale(photo, tile, scaled_side), tile)?;
        // A face that the tile's edge truncates would be reported as a second face.
        detections.extend(tile_detections.into_iter().filter(|Detection { bounds: rect, .. }| {
            is_inside_tile([rect.x, rect.x + rect.w], [left, left + width], bounds.width)
                && is_inside_tile([rect.y, rect.y + rect.h], [top, top + height], bounds.height)
        }));
    }
    Ok(detections)
}

/// Resamples `region` by the factor that resizes the longer side of `photo` to `scaled_side`.
fn resample_at_scale(photo: &DecodedPhoto, region: PixelRect, scaled_side: u32) -> RgbImage {
    let longer_side = u64::from(get_longer_side(photo));
    let scale_length = |length: u32| (u64::from(length) * u64::from(scaled_side)).div_ceil(longer_side) as u32;
    photo.resample_region(region, scale_length(region.width), scale_length(region.height))
}

/// Runs the detector on `image`, a resampled `region` of the photo. Returns detections in the pixels of the photo.
fn detect_in_region(detector: &Detector, image: &RgbImage, region: PixelRect) -> Result<Vec<Detection>> {
    let (scale_x, scale_y) = (region.width as f32 / image.width() as f32, region.height as f32 / image.height() as f32);
    let image_to_photo = |(x, y)| (region.left as f32 + x * scale_x, region.top as f32 + y * scale_y);
    let detections = detector.detect_faces(image)?.into_iter();
    Ok(detections.map(|detection| detection.transform(scale_x.max(scale_y), image_to_photo)).collect())
}

fn get_longer_side(photo: &DecodedPhoto) -> u32 {
    let bounds = photo.bounds();
    bounds.width.max(bounds.height)
}
