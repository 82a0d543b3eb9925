//! Decodes PNG, row by row.

use std::io::Cursor;

use image::RgbImage;
use png::{Decoder, DecodingError, Transformations};

use super::canvas::Canvas;
use crate::{container::png::parse_chunks, error::PhotoError, geometry::Size};

pub fn read_size(file: &[u8]) -> Result<Size, PhotoError> {
    Ok(Decoder::new(Cursor::new(file)).read_header_info().map_err(PhotoError::corrupt)?.size())
}

pub fn decode_pixels(file: &[u8]) -> Result<RgbImage, PhotoError> {
    // The `png` crate panics on a palette of invalid length.
    let is_valid_length = |length: usize| length.is_multiple_of(3) && length <= 3 * 256;
    if parse_chunks(file).any(|chunk| &chunk.kind == b"PLTE" && !is_valid_length(chunk.data.len())) {
        return Err(PhotoError::corrupt("the palette has an invalid length"));
    }
    decode_rows(file).map_err(PhotoError::corrupt)
}

fn decode_rows(file: &[u8]) -> Result<RgbImage, DecodingError> {
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info()?;
    let (size, channel_count) = (reader.info().size(), reader.output_color_type().0.samples());
    let mut canvas = Canvas::new(size);
    if reader.info().interlaced {
        // No row is complete before the last pass, so the whole frame is buffered.
        let mut frame = vec![0; reader.output_buffer_size().ok_or(DecodingError::LimitsExceeded)?];
        let row_length = reader.next_frame(&mut frame)?.line_size;
        (0..size.1).zip(frame.chunks(row_length)).for_each(|(y, row)| canvas.write_row(y, row, channel_count));
    } else {
        for y in 0..size.1 {
            canvas.write_row(y, reader.next_row()?.map_or(&[], |row| row.data()), channel_count);
        }
    }
    Ok(canvas.into_image())
}
