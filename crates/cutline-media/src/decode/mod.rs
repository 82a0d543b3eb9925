//! Validates and decodes photo files.

mod canvas;
#[cfg(feature = "heif")]
mod heif;
mod jpeg;
mod png;
mod tiff;
mod webp;

use crate::{
    container::{is_truncated, read_metadata_blocks},
    error::PhotoError,
    format::Format,
    geometry::ImageGeometry,
    photo::DecodedPhoto,
    pixels::PixelBuffer,
};

/// JPEG's limit, applied to all formats. Resampling allocates by side length, however few pixels the image has.
const MAX_SIDE_PX: u32 = 65_535;

/// The largest file and image to accept. Both limits are inclusive.
#[derive(Clone, Copy, Debug)]
pub struct DecodeLimits {
    pub max_bytes: usize,
    pub max_pixels: u64,
}

/// A photo's format and upright size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PhotoInfo {
    pub media_type: &'static str,
    pub width: u32,
    pub height: u32,
}

/// Runs every check of [`decode_photo`] that does not require decoding pixels.
pub fn inspect_photo(file: &[u8], limits: DecodeLimits) -> Result<PhotoInfo, PhotoError> {
    let (format, geometry) = validate_file(file, limits)?;
    let (width, height) = geometry.upright_size();
    Ok(PhotoInfo { media_type: format.media_type(), width, height })
}

/// Decodes a file in any supported format, which is detected from its content.
pub fn decode_photo(file: &[u8], limits: DecodeLimits) -> Result<DecodedPhoto, PhotoError> {
    let (format, geometry) = validate_file(file, limits)?;
    let pixels = match format {
        Format::Jpeg => jpeg::decode_pixels(file, geometry.stored_size)?,
        Format::Png => PixelBuffer::Rgb(png::decode_pixels(file)?),
        Format::WebP => PixelBuffer::Rgb(webp::decode_pixels(file)?),
        Format::Tiff => PixelBuffer::Rgb(tiff::decode_pixels(file, geometry.stored_size)?),
        #[cfg(feature = "heif")]
        Format::Heic | Format::Avif => return heif::decode_photo(file),
    };
    Ok(DecodedPhoto { geometry, pixels })
}

/// Reads the size and orientation from the headers. Fails for variants of `format` that cannot be decoded.
pub fn read_geometry(format: Format, file: &[u8]) -> Result<ImageGeometry, PhotoError> {
    let orientation = read_metadata_blocks(format, file).read_orientation();
    let stored_size = match format {
        Format::Jpeg => jpeg::read_size(file)?,
        Format::Png => png::read_size(file)?,
        Format::WebP => webp::read_size(file)?,
        Format::Tiff => tiff::read_size(file)?,
        #[cfg(feature = "heif")]
        Format::Heic | Format::Avif => return heif::read_geometry(file, orientation),
    };
    Ok(ImageGeometry { stored_size, orientation })
}

fn validate_file(file: &[u8], limits: DecodeLimits) -> Result<(Format, ImageGeometry), PhotoError> {
    if file.len() > limits.max_bytes {
        return Err(PhotoError::TooManyBytes { byte_count: file.len(), limit: limits.max_bytes });
    }
    let format = Format::detect(file)?;
    if is_truncated(format, file) {
        return Err(PhotoError::Truncated);
    }
    let geometry = read_geometry(format, file)?;
    let (width, height) = geometry.upright_size();
    match u64::from(width) * u64::from(height) {
        0 => Err(PhotoError::corrupt("the width or height is 0")),
        pixel_count if pixel_count > limits.max_pixels => {
            Err(PhotoError::TooManyPixels { width, height, limit: limits.max_pixels })
        }
        _ if width.max(height) > MAX_SIDE_PX => {
            Err(PhotoError::Unsupported(format!("a width or height above {MAX_SIDE_PX} pixels")))
        }
        _ => Ok((format, geometry)),
    }
}
