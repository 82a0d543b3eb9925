//! Buffers of decoded pixels, and resampling.

use fast_image_resize::{
    FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer,
    images::{TypedImage, TypedImageRef},
    pixels::{U8, U8x3},
};
use image::{GrayImage, ImageBuffer, Pixel, RgbImage};
use itertools::izip;

use crate::{color::ycbcr_to_rgb, geometry::Size};

/// An output with more pixels gets its chroma at half resolution, as most JPEGs store it. That halves the work.
const MAX_FULL_CHROMA_PIXELS: u32 = 256 * 256;
/// Crop edges are rounded to this many steps per pixel. Their sums are then exact and stay within the image, and a
/// crop on whole pixels is copied without filtering.
const SUBPIXEL_STEPS: f64 = 4096.0;

pub enum PixelBuffer {
    Rgb(RgbImage),
    /// The Y, Cb and Cr planes of a JPEG, each at its own resolution. Only resampled pixels are converted to RGB.
    YCbCr([GrayImage; 3]),
}

/// The start and end of a crop on each axis, as fractions of the image.
#[derive(Clone, Copy)]
pub struct CropWindow {
    pub x_range: [f64; 2],
    pub y_range: [f64; 2],
}

type Image8<P> = ImageBuffer<P, Vec<u8>>;

impl PixelBuffer {
    pub fn resample(&self, window: CropWindow, size: Size) -> RgbImage {
        match self {
            Self::Rgb(image) => resample_image::<_, U8x3>(image, window, size),
            Self::YCbCr([luma, cb, cr]) => {
                let luma = resample_image::<_, U8>(luma, window, size);
                let [cb, cr] = [cb, cr].map(|plane| resample_chroma(plane, window, size));
                let mut output = RgbImage::new(size.0, size.1);
                for (pixel, luma, cb, cr) in izip!(output.as_chunks_mut::<3>().0, &*luma, &cb, &cr) {
                    *pixel = ycbcr_to_rgb(*luma, *cb, *cr);
                }
                output
            }
        }
    }
}

/// Resizes `source` to `width` × `height`, with anti-aliasing.
pub fn resize_image(source: &RgbImage, width: u32, height: u32) -> RgbImage {
    resample_image::<_, U8x3>(source, CropWindow { x_range: [0.0, 1.0], y_range: [0.0, 1.0] }, (width, height))
}

fn resample_chroma(plane: &GrayImage, window: CropWindow, (width, height): Size) -> Vec<u8> {
    if width * height <= MAX_FULL_CHROMA_PIXELS {
        return resample_image::<_, U8>(plane, window, (width, height)).into_raw();
    }
    let half_size = resample_image::<_, U8>(plane, window, (width.div_ceil(2), height.div_ceil(2)));
    let mut output = Vec::with_capacity(4 * half_size.len());
    for row in half_size.chunks(half_size.width() as usize) {
        let doubled_row: Vec<_> = row.iter().map(|&sample| [sample; 2]).collect();
        (0..2).for_each(|_| output.extend_from_slice(&doubled_row.as_flattened()[..width as usize]));
    }
    output
}

/// `ResizerPixel` is the type of `fast_image_resize` with the same layout as `P`.
fn resample_image<P: Pixel<Subpixel = u8>, ResizerPixel: PixelTrait>(
    source: &Image8<P>,
    window: CropWindow,
    (width, height): Size,
) -> Image8<P> {
    let to_pixels = |range: [f64; 2], image_length: u32| {
        let [start, end] = range.map(|edge| (edge * f64::from(image_length) * SUBPIXEL_STEPS).round() / SUBPIXEL_STEPS);
        (start, end - start)
    };
    let (left, crop_width) = to_pixels(window.x_range, source.width());
    let (top, crop_height) = to_pixels(window.y_range, source.height());
    let options = ResizeOptions::new().crop(left, top, crop_width, crop_height);
    let options = options.resize_alg(ResizeAlg::Convolution(FilterType::Hamming));
    let source = TypedImageRef::<ResizerPixel>::from_buffer(source.width(), source.height(), source)
        .expect("the pixel layouts match");
    let mut output = Image8::<P>::new(width, height);
    let mut target =
        TypedImage::<ResizerPixel>::from_buffer(width, height, &mut output).expect("the pixel layouts match");
    Resizer::new().resize_typed(&source, &mut target, &options).expect("the window is within the image");
    output
}
