//! Decodes TIFF, one strip or tile at a time. The `tiff` crate decompresses the samples, and `color_model` converts
//! them to RGB.

mod chunks;
mod color_model;
mod compression;

use std::borrow::Cow;

use image::RgbImage;
use itertools::Itertools;

use self::{
    chunks::ChunkReader,
    color_model::{ColorModel, SEPARATE_PLANES},
};
use super::canvas::Canvas;
use crate::{
    container::ifd::{self, Ifd},
    error::PhotoError,
    geometry::Size,
};

/// CMYK and alpha. Photoshop may add masks as further planes.
const MAX_PLANES: usize = 5;
/// The standard's smallest tile side.
const MIN_TILE_SIDE_PX: usize = 16;
/// A tile side above this is accepted only if the image is about as large.
const MAX_OVERSIZED_TILE_SIDE_PX: usize = 4096;

/// Fails for variants that are unsupported or too slow to decode.
pub fn read_size(file: &[u8]) -> Result<Size, PhotoError> {
    let ifd = Ifd::parse_first(file).ok_or(PhotoError::Truncated)?;
    ColorModel::detect(&ifd, file)?;
    let read_side = |image_tag, tile_tag| {
        let side = ifd.get_integer(image_tag).ok_or_else(|| PhotoError::corrupt("the width or height is missing"))?;
        // Both tiny and huge tiles make a small file slow to decode.
        let max_tile_side = MAX_OVERSIZED_TILE_SIDE_PX.max(side.saturating_add(MIN_TILE_SIDE_PX));
        match ifd.get_integer(tile_tag) {
            Some(tile_side) if !(MIN_TILE_SIDE_PX.min(side)..=max_tile_side).contains(&tile_side) => {
                Err(PhotoError::corrupt("the tiles are too small or too large for the image"))
            }
            _ => Ok(u32::try_from(side).unwrap_or(u32::MAX)),
        }
    };
    Ok((read_side(ifd::IMAGE_WIDTH, ifd::TILE_WIDTH)?, read_side(ifd::IMAGE_HEIGHT, ifd::TILE_HEIGHT)?))
}

pub fn decode_pixels(file: &[u8], size: Size) -> Result<RgbImage, PhotoError> {
    let ifd = Ifd::parse_first(file).ok_or(PhotoError::Truncated)?;
    let color_model = ColorModel::detect(&ifd, file)?;
    let file = color_model.patch_file(&ifd, file, size);
    let ifd = Ifd::parse_first(&file).ok_or(PhotoError::Truncated)?;
    let mut reader = ChunkReader::open(&file, &ifd)?;

    let ((width, height), (chunk_width, chunk_height)) = (reader.image_size, reader.chunk_size);
    if (width, height) != color_model.patch_size(size) {
        return Err(PhotoError::size_mismatch());
    }
    let chunks_per_row = width.div_ceil(chunk_width);
    let chunks_per_plane = chunks_per_row * height.div_ceil(chunk_height);
    let is_planar = ifd.get_integer(ifd::PLANAR_CONFIGURATION) == Some(SEPARATE_PLANES);
    let plane_count = ifd.get_integer(ifd::SAMPLES_PER_PIXEL).filter(|_| is_planar).unwrap_or(1).min(MAX_PLANES) as u32;
    let bit_depth = ifd.get_integer(ifd::BITS_PER_SAMPLE).unwrap_or(1);
    let has_alpha = matches!(ifd.get_integer(ifd::EXTRA_SAMPLES), Some(1 | 2));
    let mut canvas = Canvas::new(size);
    for index in 0..chunks_per_plane {
        let (left, top) = (index % chunks_per_row * chunk_width, index / chunks_per_row * chunk_height);
        let (column_count, row_count) = (chunk_width.min(width - left) as usize, chunk_height.min(height - top));
        let chunks = (0..plane_count).map(|plane| reader.read_chunk(plane * chunks_per_plane + index));
        let (planes, stored_row_counts): (Vec<_>, Vec<_>) = chunks.try_collect()?;
        let row_length = planes[0].len().checked_div(stored_row_counts[0]).filter(|&length| length > 0);
        let row_length = row_length.ok_or_else(PhotoError::size_mismatch)?;
        for y in 0..row_count {
            let plane_rows: Option<_> = planes
                .iter()
                .map(|plane| plane.chunks_exact(row_length).nth(y as usize))
                .map(|row| Some(unpack_samples(row?, bit_depth, column_count)))
                .collect();
            let row = plane_rows
                .map(interleave_planes)
                .filter(|row| row.len() >= color_model.min_samples_per_pixel() * column_count)
                .ok_or_else(PhotoError::size_mismatch)?;
            color_model.write_row(&mut canvas, (left, top + y), size.1, &row, column_count, has_alpha);
        }
    }
    Ok(canvas.into_image())
}

/// Expands samples of 1, 2 or 4 bits to one byte each, scaled to the range 0 to 255.
fn unpack_samples(row: &[u8], bit_depth: usize, column_count: usize) -> Cow<'_, [u8]> {
    if bit_depth >= 8 {
        return row.into();
    }
    let scale = 255 / ((1 << bit_depth) - 1);
    let get_sample = |x: usize| (row[x * bit_depth / 8] << (x * bit_depth % 8) >> (8 - bit_depth)) * scale;
    (0..column_count.min(row.len() * 8 / bit_depth)).map(get_sample).collect()
}

fn interleave_planes(mut planes: Vec<Cow<'_, [u8]>>) -> Cow<'_, [u8]> {
    if planes.len() == 1 {
        return planes.remove(0);
    }
    (0..planes[0].len()).flat_map(|x| planes.iter().map(move |plane| plane[x])).collect()
}
