//! Decodes HEIC and AVIF with libheif.

use image::metadata::Orientation;
use libheif_rs::{ColorSpace, RgbChroma};

use super::canvas::Canvas;
use crate::{
    container::heif::{LIBHEIF, with_primary_image},
    error::PhotoError,
    geometry::ImageGeometry,
    photo::DecodedPhoto,
    pixels::PixelBuffer,
};

/// The container's transforms define the upright image. The EXIF `orientation` at most repeats them, so it is used only
/// if it agrees with the stored and upright sizes.
pub fn read_geometry(file: &[u8], orientation: Orientation) -> Result<ImageGeometry, PhotoError> {
    with_primary_image(file, |image| {
        let upright_size = (image.width(), image.height());
        let stored_size = ImageGeometry { stored_size: upright_size, orientation }.orient_axes(upright_size);
        Ok(if (stored_size.0 > stored_size.1) == (image.ispe_width() > image.ispe_height()) {
            ImageGeometry { stored_size, orientation }
        } else {
            ImageGeometry { stored_size: upright_size, orientation: Orientation::NoTransforms }
        })
    })
}

/// libheif applies the container's transforms, so the pixels are already upright.
pub fn decode_photo(file: &[u8]) -> Result<DecodedPhoto, PhotoError> {
    with_primary_image(file, |image| {
        let (chroma, channel_count) =
            if image.has_alpha_channel() { (RgbChroma::Rgba, 4) } else { (RgbChroma::Rgb, 3) };
        let decoded = LIBHEIF.decode(image, ColorSpace::Rgb(chroma), None)?;
        let plane = decoded.planes().interleaved.ok_or_else(|| PhotoError::corrupt("the pixel data is missing"))?;
        let stored_size = (plane.width, plane.height);
        let mut canvas = Canvas::new(stored_size);
        for (y, row) in (0..plane.height).zip(plane.data.chunks(plane.stride)) {
            canvas.write_row(y, &row[..plane.width as usize * channel_count], channel_count);
        }
        Ok(DecodedPhoto {
            geometry: ImageGeometry { stored_size, orientation: Orientation::NoTransforms },
            pixels: PixelBuffer::Rgb(canvas.into_image()),
        })
    })
}
