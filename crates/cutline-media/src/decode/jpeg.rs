//! Decodes JPEG.

use image::{GrayImage, RgbImage};
use zune_jpeg::{
    JpegDecoder, JpegScale,
    errors::DecodeErrors,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

use super::canvas::choose_downscale_factor;
use crate::{
    container::{
        jpeg::{START_OF_SCAN, parse_segments},
        jpeg_scans::{END_MARKER, find_unterminated_image},
    },
    error::PhotoError,
    geometry::Size,
    pixels::PixelBuffer,
};

type Decoder<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

/// Encoders write about ten scans. Each costs a pass over the whole image, however few bytes it has.
const MAX_SCANS: usize = 64;

/// Fails for variants that are unsupported or too slow to decode.
pub fn read_size(file: &[u8]) -> Result<Size, PhotoError> {
    // The start-of-frame marker identifies the coding process. 0xC4, 0xC8 and 0xCC are other segments.
    let frame_header = parse_segments(file)
        .find(|segment| matches!(segment.kind, 0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF));
    let unsupported = |variant: &str| Err(PhotoError::Unsupported(variant.into()));
    match frame_header.map(|segment| (segment.kind, segment.data)) {
        Some((0xC5..=0xC7 | 0xCD..=0xCF, _)) => unsupported("hierarchical JPEG"),
        _ if parse_segments(file).filter(|segment| segment.kind == START_OF_SCAN).count() > MAX_SCANS => {
            unsupported(&format!("JPEG with more than {MAX_SCANS} scans"))
        }
        Some((_, &[8, h0, h1, w0, w1, ..])) => {
            Ok((u16::from_be_bytes([w0, w1]).into(), u16::from_be_bytes([h0, h1]).into()))
        }
        Some((_, &[bit_depth @ 2..=16, ..])) if bit_depth != 8 => unsupported(&format!("{bit_depth}-bit JPEG")),
        _ => Err(PhotoError::corrupt("the frame header is missing")),
    }
}

/// Decodes the headers. Fails if they declare a width or height above `max_size`.
pub fn open_decoder(file: &[u8], max_size: Size) -> Result<Decoder<'_>, PhotoError> {
    let options = DecoderOptions::default().set_max_width(max_size.0 as usize).set_max_height(max_size.1 as usize);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options.set_strict_mode(false));
    decoder.decode_headers()?;
    Ok(decoder)
}

pub fn decode_pixels(file: &[u8], size: Size) -> Result<PixelBuffer, PhotoError> {
    let terminated = find_unterminated_image(file).map(|image| terminate_image(image, size)).transpose()?;
    let decoder = open_decoder(terminated.as_deref().unwrap_or(file), size)?;
    let is_full_size_ycbcr =
        choose_downscale_factor(size) == 1 && decoder.input_colorspace() == Some(ColorSpace::YCbCr);
    if is_full_size_ycbcr && !is_lossless(&decoder) {
        return decode_ycbcr_planes(decoder);
    }
    decode_rgb(decoder, size).map(PixelBuffer::Rgb)
}

/// Appends the end marker to `image`, if its last scan is complete. The decoder fills in missing data silently, so the
/// test is that more data does not change the pixels.
fn terminate_image(image: &[u8], size: Size) -> Result<Vec<u8>, PhotoError> {
    let decode = |file: &[u8]| match decode_rgb(open_decoder(file, size)?, size) {
        Err(PhotoError::Corrupt(_)) => Err(PhotoError::Truncated),
        result => result,
    };
    let terminated = [image, &END_MARKER].concat();
    let is_complete = decode(&terminated)? == decode(&[image, &build_probe_data(), &END_MARKER].concat())?;
    if is_complete { Ok(terminated) } else { Err(PhotoError::Truncated) }
}

/// Returns arbitrary scan data. It has every restart marker, since a file may be truncated just before one.
fn build_probe_data() -> Vec<u8> {
    (0xD0..=0xD7).flat_map(|marker| (0x11..0x91).chain([0xFF, marker])).collect()
}

fn is_lossless(decoder: &Decoder) -> bool {
    decoder.info().is_some_and(|info| info.sof.is_lossless())
}

fn decode_rgb(mut decoder: Decoder, size: Size) -> Result<RgbImage, PhotoError> {
    let scale = match choose_downscale_factor(size) {
        _ if is_lossless(&decoder) => None,
        1 => None,
        2 => Some(JpegScale::Half),
        4 => Some(JpegScale::Quarter),
        _ => Some(JpegScale::Eighth),
    };
    decoder.set_options(decoder.options().jpeg_set_scale(scale));
    let samples = decoder.decode()?;
    let (width, height) = decoder.output_dimensions().ok_or_else(PhotoError::size_mismatch)?;
    RgbImage::from_raw(width as u32, height as u32, samples).ok_or_else(PhotoError::size_mismatch)
}

fn decode_ycbcr_planes(mut decoder: Decoder) -> Result<PixelBuffer, PhotoError> {
    let mut session = decoder.raw_output();
    let [luma, cb, cr, _] = session.layout().ok_or_else(PhotoError::size_mismatch)?;
    let mut planes = [luma, cb, cr].map(|plane| GrayImage::new(plane.width as u32, plane.height as u32));
    let mut buffers = planes.each_mut().map(|plane| &mut **plane);
    session.decode_into_planes_strided(&mut buffers, &[luma.width, cb.width, cr.width])?;
    Ok(PixelBuffer::YCbCr(planes))
}

impl From<DecodeErrors> for PhotoError {
    fn from(error: DecodeErrors) -> Self {
        match error {
            DecodeErrors::FormatStatic(cause) if cause.starts_with("Could not allocate") => Self::OutOfMemory,
            error => Self::corrupt(error),
        }
    }
}
