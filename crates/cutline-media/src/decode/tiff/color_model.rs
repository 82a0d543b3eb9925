//! Interprets the samples of a TIFF file as colours.

use std::{array, borrow::Cow};

use itertools::Itertools;

use super::compression;
use crate::{
    color::{blend_over_white, cmyk_to_rgb, ycbcr_to_rgb},
    container::ifd::{self, Ifd},
    decode::canvas::Canvas,
    error::PhotoError,
    geometry::Size,
};

/// The `PhotometricInterpretation` of ordinary greyscale.
const BLACK_IS_ZERO: u32 = 1;
/// The `PlanarConfiguration` in which each channel has its own chunks.
pub const SEPARATE_PLANES: usize = 2;
/// Values of `SampleFormat`.
const UNSIGNED_SAMPLES: u32 = 1;
const FLOAT_SAMPLES: usize = 3;

pub enum ColorModel {
    Gray,
    Rgb,
    /// The colour for each index, after the index has been scaled to 8 bits.
    Palette(Vec<[u8; 3]>),
    Cmyk,
    YCbCr,
    /// Blocks of `block_width` × `block_height` luma samples, each followed by one Cb and one Cr sample.
    SubsampledYCbCr {
        block_width: u32,
        block_height: u32,
    },
}

impl ColorModel {
    /// Fails for raw files and unsupported sample formats or colour spaces.
    pub fn detect(ifd: &Ifd, file: &[u8]) -> Result<ColorModel, PhotoError> {
        let unsupported = |variant: &str| Err(PhotoError::Unsupported(variant.into()));
        // A raw file is a TIFF whose first image is only a preview.
        let is_preview = ifd.get_integer(ifd::SUBFILE_TYPE).is_some_and(|flags| flags & 1 == 1);
        if is_preview || ifd.get_integer(ifd::DNG_VERSION).is_some() || file.get(8..11) == Some(b"CR\x02") {
            return unsupported("a camera's raw format");
        }
        let bit_depth = ifd.get_integer(ifd::BITS_PER_SAMPLE).unwrap_or(1);
        let sample_count = ifd.get_integer(ifd::SAMPLES_PER_PIXEL).unwrap_or(1);
        let compression = ifd.get_integer(ifd::COMPRESSION);
        let is_float = ifd.get_integer(ifd::SAMPLE_FORMAT) == Some(FLOAT_SAMPLES);
        let is_planar = ifd.get_integer(ifd::PLANAR_CONFIGURATION) == Some(SEPARATE_PLANES);
        let has_supported_samples = matches!(
            (bit_depth, sample_count, is_float),
            (1 | 2 | 4, 1, false) | (8 | 16, ..=16, false) | (32, ..=4, true)
        );
        match (ifd.get_integer(ifd::PHOTOMETRIC_INTERPRETATION), sample_count) {
            _ if compression == Some(compression::OLD_JPEG) => unsupported("TIFF with old-style JPEG compression"),
            _ if !has_supported_samples => unsupported(&format!(
                "TIFF with {sample_count} samples per pixel in this {bit_depth}-bit sample format"
            )),
            (Some(0 | 1), 1..) => Ok(Self::Gray),
            (Some(2), 3..) => Ok(Self::Rgb),
            (Some(3), 1..) if bit_depth <= 8 => read_palette(ifd, bit_depth).map(Self::Palette),
            (Some(5), 4..) => Ok(Self::Cmyk),
            (Some(6), 3) => match ifd.get_integers(ifd::YCBCR_SUBSAMPLING).collect_tuple().unwrap_or((2, 2)) {
                block_size if block_size == (1, 1) || compression == Some(compression::JPEG) => Ok(Self::YCbCr),
                (width @ (1 | 2 | 4), height @ (1 | 2 | 4)) if !is_planar && bit_depth == 8 => {
                    Ok(Self::SubsampledYCbCr { block_width: width as u32, block_height: height as u32 })
                }
                _ => unsupported("TIFF with this layout of subsampled YCbCr"),
            },
            (Some(8..=10), _) => unsupported("TIFF in Lab colour"),
            _ => unsupported("TIFF in this colour space"),
        }
    }

    pub fn min_samples_per_pixel(&self) -> usize {
        match self {
            Self::Gray | Self::Palette(_) | Self::SubsampledYCbCr { .. } => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk => 4,
        }
    }

    /// Converts `size` to the size that [`Self::patch_file`] declares, in which a row of subsampled blocks is one row
    /// of grey pixels.
    pub fn patch_size(&self, (width, height): Size) -> Size {
        match *self {
            Self::SubsampledYCbCr { block_width, block_height } => {
                let samples_per_block = block_width * block_height + 2;
                (width.div_ceil(block_width).saturating_mul(samples_per_block), height.div_ceil(block_height))
            }
            _ => (width, height),
        }
    }

    /// The `tiff` crate rejects palettes and subsampling. For those, returns a copy of `file` that declares the same
    /// samples as greyscale.
    pub fn patch_file<'a>(&self, ifd: &Ifd, file: &'a [u8], size: Size) -> Cow<'a, [u8]> {
        match *self {
            Self::Palette(_) => ifd.override_fields([(ifd::PHOTOMETRIC_INTERPRETATION, BLACK_IS_ZERO)]).into(),
            Self::SubsampledYCbCr { .. } => {
                let get_value = |tag| ifd.get_integer(tag).unwrap_or(0) as u32;
                let (width, height) = self.patch_size(size);
                let (tile_width, tile_height) =
                    self.patch_size((get_value(ifd::TILE_WIDTH), get_value(ifd::TILE_HEIGHT)));
                let (_, rows_per_strip) = self.patch_size((0, get_value(ifd::ROWS_PER_STRIP)));
                let overrides = [
                    (ifd::PHOTOMETRIC_INTERPRETATION, BLACK_IS_ZERO),
                    (ifd::SAMPLES_PER_PIXEL, 1),
                    (ifd::BITS_PER_SAMPLE, 8),
                    (ifd::SAMPLE_FORMAT, UNSIGNED_SAMPLES),
                    (ifd::TILE_WIDTH, tile_width),
                    (ifd::TILE_HEIGHT, tile_height),
                    (ifd::ROWS_PER_STRIP, rows_per_strip),
                    (ifd::IMAGE_WIDTH, width),
                    (ifd::IMAGE_HEIGHT, height),
                ];
                ifd.override_fields(overrides).into()
            }
            _ => file.into(),
        }
    }

    /// Converts one `row` of a chunk to RGB and writes it to `canvas`. `start` and `column_count` are in the
    /// coordinates of the patched file, and `image_height` is the real height.
    pub fn write_row(
        &self,
        canvas: &mut Canvas,
        start: (u32, u32),
        image_height: u32,
        row: &[u8],
        column_count: usize,
        has_alpha: bool,
    ) {
        let pixels = row.chunks_exact(row.len() / column_count);
        let blend = |color, alpha: Option<&u8>| {
            alpha.filter(|_| has_alpha).map_or(color, |&alpha| blend_over_white(color, alpha))
        };
        match *self {
            Self::Gray => canvas.write_pixels(start, pixels.map(|pixel| blend([pixel[0]; 3], pixel.get(1)))),
            Self::Rgb => {
                canvas.write_pixels(start, pixels.map(|pixel| blend([pixel[0], pixel[1], pixel[2]], pixel.get(3))));
            }
            Self::Palette(ref palette) => {
                canvas.write_pixels(start, pixels.map(|pixel| blend(palette[usize::from(pixel[0])], pixel.get(1))));
            }
            Self::Cmyk => {
                let to_rgb = |pixel: &[u8]| blend(cmyk_to_rgb([pixel[0], pixel[1], pixel[2], pixel[3]]), pixel.get(4));
                canvas.write_pixels(start, pixels.map(to_rgb));
            }
            Self::YCbCr => canvas.write_pixels(start, pixels.map(|pixel| ycbcr_to_rgb(pixel[0], pixel[1], pixel[2]))),
            Self::SubsampledYCbCr { block_width, block_height } => {
                let luma_count = (block_width * block_height) as usize;
                let left = start.0 / (block_width * block_height + 2) * block_width;
                for (row_in_block, y) in (start.1 * block_height..image_height).take(block_height as usize).enumerate()
                {
                    let pixels = row.chunks_exact(luma_count + 2).flat_map(|block| {
                        let lumas = &block[row_in_block * block_width as usize..][..block_width as usize];
                        lumas.iter().map(|&luma| ycbcr_to_rgb(luma, block[luma_count], block[luma_count + 1]))
                    });
                    canvas.write_pixels((left, y), pixels);
                }
            }
        }
    }
}

/// `ColorMap` has 16-bit values: first all reds, then all greens, then all blues.
fn read_palette(ifd: &Ifd, bit_depth: usize) -> Result<Vec<[u8; 3]>, PhotoError> {
    let color_count = 1 << bit_depth;
    let color_map = ifd.get_integers(ifd::COLOR_MAP).take(3 * color_count).collect_vec();
    if color_map.len() < 3 * color_count {
        return Err(PhotoError::corrupt("the palette is incomplete"));
    }
    let get_color = |sample: usize| {
        array::from_fn(|channel| (color_map[channel * color_count + (sample >> (8 - bit_depth))] >> 8) as u8)
    };
    Ok((0..256).map(get_color).collect())
}
