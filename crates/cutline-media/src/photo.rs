//! A decoded photo, and crops and previews of it.

use cutline_core::Rect;
use image::{DynamicImage, RgbImage, codecs::jpeg::JpegEncoder};

use crate::{
    geometry::{ImageGeometry, PixelRect},
    pixels::{CropWindow, PixelBuffer},
};

const FACE_CROP_SIDE_PX: u32 = 192;
/// The side of a face crop, as a multiple of the longer side of the face's box.
const FACE_CROP_SCALE: f32 = 1.5;
const JPEG_QUALITY: u8 = 85;

/// A decoded photo. All methods use upright coordinates at full resolution, however the pixels are held.
pub struct DecodedPhoto {
    pub(crate) geometry: ImageGeometry,
    /// In the stored orientation, and downscaled if the photo is very large. Only resampled regions are rotated.
    pub(crate) pixels: PixelBuffer,
}

impl DecodedPhoto {
    pub fn bounds(&self) -> PixelRect {
        let (width, height) = self.geometry.upright_size();
        PixelRect { left: 0, top: 0, width, height }
    }

    /// Returns the square that extends `radius` pixels from `center`, shifted and if necessary clipped to the bounds.
    pub fn fit_square(&self, center: (f32, f32), radius: f32) -> PixelRect {
        let fit_axis = |center: f32, image_length: u32| {
            let length = ((2.0 * radius).ceil() as u32).clamp(1, image_length);
            (((center - radius) as u32).min(image_length - length), length)
        };
        let bounds = self.bounds();
        let ((left, width), (top, height)) = (fit_axis(center.0, bounds.width), fit_axis(center.1, bounds.height));
        PixelRect { left, top, width, height }
    }

    /// Resamples `region` to `width` × `height`, with anti-aliasing. Panics if `region` is out of bounds.
    pub fn resample_region(&self, region: PixelRect, width: u32, height: u32) -> RgbImage {
        let stored = self.geometry.to_stored_pixel_rect(region);
        let to_fractions = |start: u32, length: u32, image_length: u32| {
            [start, start + length].map(|edge| f64::from(edge) / f64::from(image_length))
        };
        let window = CropWindow {
            x_range: to_fractions(stored.left, stored.width, self.geometry.stored_size.0),
            y_range: to_fractions(stored.top, stored.height, self.geometry.stored_size.1),
        };
        let mut output = DynamicImage::from(self.pixels.resample(window, self.geometry.orient_axes((width, height))));
        output.apply_orientation(self.geometry.orientation);
        output.into_rgb8()
    }

    /// Returns a square JPEG thumbnail of `face`, with a margin.
    pub fn encode_face_crop(&self, face: Rect) -> Vec<u8> {
        let (width, height) = (self.bounds().width as f32, self.bounds().height as f32);
        let side = (FACE_CROP_SCALE * (face.w * width).max(face.h * height)).min(width).min(height);
        let (x, y) = face.center();
        let region = self.fit_square((x * width, y * height), side / 2.0);
        encode_jpeg(&self.resample_region(region, FACE_CROP_SIDE_PX, FACE_CROP_SIDE_PX))
    }

    /// Returns a JPEG of the whole photo, downscaled if a side exceeds `max_side` pixels.
    pub fn encode_preview(&self, max_side: u32) -> Vec<u8> {
        let bounds = self.bounds();
        let scale = (max_side as f32 / bounds.width.max(bounds.height) as f32).min(1.0);
        let scale_length = |length: u32| ((length as f32 * scale).round() as u32).max(1);
        encode_jpeg(&self.resample_region(bounds, scale_length(bounds.width), scale_length(bounds.height)))
    }
}

fn encode_jpeg(image: &RgbImage) -> Vec<u8> {
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY).encode_image(image).expect("no side exceeds 65,535 pixels");
    jpeg
}
