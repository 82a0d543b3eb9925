//! Extracts a rotated and scaled square from a photo, by fixed-point bilinear interpolation.

use cutline_media::DecodedPhoto;
use image::RgbImage;

use crate::transform::SimilarityTransform;

/// The maximum number of source pixels per output pixel. Above it, bilinear sampling would skip pixels and alias, so
/// the source is downscaled first.
const MAX_SAMPLING_STEP_PX: f32 = 1.5;
/// Added to the source region's radius for the neighbouring pixels that interpolation reads.
const SOURCE_MARGIN_PX: f32 = 2.0;

/// The fractional bits of a source coordinate. In fixed point, a step along a row is two integer additions.
const COORDINATE_BITS: u32 = 16;
/// The fractional bits of an interpolation weight.
const WEIGHT_BITS: u32 = 6;
const WEIGHT_ONE: i32 = 1 << WEIGHT_BITS;
/// The bit offsets of three channels in one `u64`. Each lane has space for 8 bits times two weights.
const LANE_OFFSETS: [u32; 3] = [0, 21, 42];

/// Returns a square image of `side` pixels, whose coordinates `output_to_photo` maps into `photo`. Pixels outside the
/// photo are black.
pub fn warp_square(photo: &DecodedPhoto, side: u32, output_to_photo: &SimilarityTransform) -> RgbImage {
    let (half_side, scale) = (side as f32 / 2.0, output_to_photo.scale());
    let radius = output_to_photo.compute_bounding_side(half_side) + scale + SOURCE_MARGIN_PX;
    let region = photo.fit_square(output_to_photo.map_point((half_side, half_side)), radius);
    let scale_length = |length: u32| (length as f32 * (MAX_SAMPLING_STEP_PX / scale).min(1.0)).ceil().max(1.0) as u32;
    let source = photo.resample_region(region, scale_length(region.width), scale_length(region.height));
    let (scale_x, scale_y) =
        (source.width() as f32 / region.width as f32, source.height() as f32 / region.height as f32);
    // Returns fixed-point coordinates. The offsets of 0.5 convert between pixel centres and pixel edges.
    let map_to_source = |x: u32, y: u32| {
        let (x, y) = output_to_photo.map_point((x as f32, y as f32));
        let (x, y) = (x - region.left as f32 + 0.5, y - region.top as f32 + 0.5);
        [x * scale_x - 0.5, y * scale_y - 0.5].map(|value| i64::from((value * (1 << COORDINATE_BITS) as f32) as i32))
    };

    let mut output = RgbImage::new(side, side);
    for (y, row) in (0..).zip(output.as_chunks_mut::<3>().0.chunks_mut(side as usize)) {
        let (start, end) = (map_to_source(0, y), map_to_source(side, y));
        let step = [0, 1].map(|axis| (end[axis] - start[axis]) / i64::from(side));
        for (x, pixel) in (0_i64..).zip(row) {
            let get_coordinate = |axis: usize| round_to_weight_precision(start[axis] + x * step[axis]);
            *pixel = sample_bilinear(&source, get_coordinate(0), get_coordinate(1));
        }
    }
    output
}

#[inline]
fn round_to_weight_precision(coordinate: i64) -> i32 {
    const SHIFT: u32 = COORDINATE_BITS - WEIGHT_BITS;
    ((coordinate + (1 << (SHIFT - 1))) >> SHIFT) as i32
}

/// Samples `source` at coordinates with [`WEIGHT_BITS`] fractional bits. The three channels are interpolated at once,
/// as lanes of one integer.
#[inline]
fn sample_bilinear(source: &RgbImage, x: i32, y: i32) -> [u8; 3] {
    const PRODUCT_BITS: u32 = 2 * WEIGHT_BITS;
    let pack_pixel = |[red, green, blue]: [u8; 3]| {
        u64::from(red) | (u64::from(green) << LANE_OFFSETS[1]) | (u64::from(blue) << LANE_OFFSETS[2])
    };
    let get_or_black =
        |x: i32, y: i32| source.get_pixel_checked(x as u32, y as u32).map_or(0, |pixel| pack_pixel(pixel.0));
    let interpolate = |a: u64, b: u64, weight: i32| a * (WEIGHT_ONE - weight) as u64 + b * weight as u64;

    let (left, top, width) = (x >> WEIGHT_BITS, y >> WEIGHT_BITS, source.width() as usize);
    // A negative coordinate becomes a large unsigned one, and fails the test.
    let is_interior = (left as usize) < width - 1 && (top as u32) < source.height() - 1;
    let [top_left, top_right, bottom_left, bottom_right] = if is_interior {
        let pixels = &source.as_chunks().0[top as usize * width + left as usize..][..width + 2];
        [pack_pixel(pixels[0]), pack_pixel(pixels[1]), pack_pixel(pixels[width]), pack_pixel(pixels[width + 1])]
    } else {
        [
            get_or_black(left, top),
            get_or_black(left + 1, top),
            get_or_black(left, top + 1),
            get_or_black(left + 1, top + 1),
        ]
    };
    let (weight_x, weight_y) = (x & (WEIGHT_ONE - 1), y & (WEIGHT_ONE - 1));
    let top_row = interpolate(top_left, top_right, weight_x);
    let bottom_row = interpolate(bottom_left, bottom_right, weight_x);
    let rounding_offset = pack_pixel([1; 3]) << (PRODUCT_BITS - 1);
    let sum = interpolate(top_row, bottom_row, weight_y) + rounding_offset;
    LANE_OFFSETS.map(|offset| (sum >> (offset + PRODUCT_BITS)) as u8)
}
