//! Decodes WebP. Of an animation, only the first frame is decoded.

use std::io::Cursor;

use image::{ImageDecoder, RgbImage, codecs::webp::WebPDecoder};

use super::canvas::Canvas;
use crate::{container::webp::has_consistent_frame_sizes, error::PhotoError, geometry::Size};

pub fn read_size(file: &[u8]) -> Result<Size, PhotoError> {
    let size = open_decoder(file)?.dimensions();
    has_consistent_frame_sizes(file, size).then_some(size).ok_or_else(PhotoError::size_mismatch)
}

pub fn decode_pixels(file: &[u8]) -> Result<RgbImage, PhotoError> {
    let decoder = open_decoder(file)?;
    let (size, channel_count) = (decoder.dimensions(), usize::from(decoder.color_type().channel_count()));
    let mut frame = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut frame).map_err(PhotoError::corrupt)?;
    let mut canvas = Canvas::new(size);
    for (y, row) in (0..).zip(frame.chunks(size.0 as usize * channel_count)) {
        canvas.write_row(y, row, channel_count);
    }
    Ok(canvas.into_image())
}

fn open_decoder(file: &[u8]) -> Result<WebPDecoder<Cursor<&[u8]>>, PhotoError> {
    WebPDecoder::new(Cursor::new(file)).map_err(PhotoError::corrupt)
}
