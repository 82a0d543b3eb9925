//! Collects a decoder's rows into an 8-bit RGB image, and downscales very large images while doing so.

use std::array;

use image::RgbImage;

use crate::{color::blend_over_white, geometry::Size};

/// An image with more pixels is downscaled by a factor of 2, 4 or 8, which bounds a worker's memory.
const MAX_BUFFER_PIXELS: u64 = 32_000_000;

/// Returns the power of two by which to divide the sides of an image of this size.
pub fn choose_downscale_factor((width, height): Size) -> u32 {
    let fits = |factor: &u32| u64::from(width / factor) * u64::from(height / factor) <= MAX_BUFFER_PIXELS;
    [1, 2, 4].into_iter().find(fits).unwrap_or(8)
}

pub struct Canvas {
    image: RgbImage,
    downscale_factor: u32,
}

impl Canvas {
    pub fn new(size: Size) -> Canvas {
        let factor = choose_downscale_factor(size);
        Canvas { image: RgbImage::new(size.0.div_ceil(factor), size.1.div_ceil(factor)), downscale_factor: factor }
    }

    /// Writes a horizontal run of `pixels` that starts at `(left, y)` of the full-size image. Pixels that are averaged
    /// together must arrive in row-major order.
    pub fn write_pixels(&mut self, (left, y): (u32, u32), pixels: impl Iterator<Item = [u8; 3]>) {
        let (factor, width) = (self.downscale_factor as usize, self.image.width() as usize);
        let (left, y) = (left as usize, y as usize);
        let row = &mut self.image.as_chunks_mut::<3>().0[y / factor * width..][..width];
        if factor == 1 {
            return row[left..].iter_mut().zip(pixels).for_each(|(target, pixel)| *target = pixel);
        }
        // Each output pixel is the running mean of a block of `factor` × `factor` pixels. Weights are scaled by 256.
        let (shift, mask) = (factor.ilog2(), factor - 1);
        let weights: [i32; 64] = array::from_fn(|index_in_block| 256 / (index_in_block as i32 + 1));
        for (x, pixel) in (left..width * factor).zip(pixels) {
            let weight = weights[(y & mask) * factor + (x & mask)];
            for (mean, sample) in row[x >> shift].iter_mut().zip(pixel) {
                *mean = (i32::from(*mean) + (((i32::from(sample) - i32::from(*mean)) * weight + 128) >> 8)) as u8;
            }
        }
    }

    /// Writes row `y` from interleaved `samples`: grey, grey and alpha, RGB or RGBA, by `channel_count`.
    pub fn write_row(&mut self, y: u32, samples: &[u8], channel_count: usize) {
        let start = (0, y);
        match channel_count {
            1 => self.write_pixels(start, samples.iter().map(|&gray| [gray; 3])),
            2 => {
                let pixels = samples.as_chunks().0.iter().map(|&[gray, alpha]| blend_over_white([gray; 3], alpha));
                self.write_pixels(start, pixels);
            }
            3 => self.write_pixels(start, samples.as_chunks().0.iter().copied()),
            _ => {
                let pixels = samples.as_chunks().0.iter().map(|&[r, g, b, alpha]| blend_over_white([r, g, b], alpha));
                self.write_pixels(start, pixels);
            }
        }
    }

    pub fn into_image(self) -> RgbImage {
        self.image
    }
}
