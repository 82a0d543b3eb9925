//! Reads the chunks (strips or tiles) of a TIFF file. Any number of chunks may point at the same bytes, so the cost of
//! each is checked before it is decompressed.

use std::io::Cursor;

use tiff::{
    TiffError,
    decoder::{Decoder, DecodingResult, Limits},
};

use super::compression;
use crate::{
    container::ifd::{self, Ifd},
    decode::jpeg,
    error::PhotoError,
    geometry::Size,
};

/// The limit on the decompressed size of one chunk: 120 megapixels of 16-bit CMYK.
const MAX_CHUNK_BYTES: usize = 960_000_000;
/// The shared JPEG tables are parsed again for each chunk. A full set takes under 3 kB.
const MAX_JPEG_TABLES_BYTES: usize = 4096;

pub struct ChunkReader<'a> {
    file: &'a [u8],
    compression: usize,
    jpeg_tables: Vec<u8>,
    is_tiled: bool,
    decoder: Decoder<Cursor<&'a [u8]>>,
    /// The offset and length of each chunk.
    locations: Vec<(usize, usize)>,
    /// The budget of compressed bytes that may still be read.
    remaining_bytes: usize,
    pub image_size: Size,
    pub chunk_size: Size,
}

impl<'a> ChunkReader<'a> {
    pub fn open(file: &'a [u8], ifd: &Ifd) -> Result<Self, PhotoError> {
        // The `tiff` crate allocates for a field's values before it checks that they are in the file.
        if !ifd.has_valid_layout() {
            return Err(PhotoError::corrupt("a directory field has an unknown type or is out of bounds"));
        }
        let mut limits = Limits::default();
        limits.decoding_buffer_size = MAX_CHUNK_BYTES;
        limits.intermediate_buffer_size = file.len();
        let mut decoder = Decoder::new(Cursor::new(file))?.with_limits(limits);
        let (image_size, chunk_size) = (decoder.dimensions()?, decoder.chunk_dimensions());
        // Blank chunks may legitimately share their data, which is then smaller than their pixels.
        let pixel_count = image_size.0 as usize * image_size.1 as usize;
        let jpeg_tables = ifd.get_integers(ifd::JPEG_TABLES).take(MAX_JPEG_TABLES_BYTES + 1);
        Ok(Self {
            file,
            compression: ifd.get_integer(ifd::COMPRESSION).unwrap_or(compression::NONE),
            jpeg_tables: jpeg_tables.map(|byte| byte as u8).collect(),
            is_tiled: ifd.get_field(ifd::TILE_HEIGHT).is_some(),
            decoder,
            locations: ifd.chunk_locations().collect(),
            remaining_bytes: pixel_count.saturating_mul(4).saturating_add(file.len()),
            image_size,
            chunk_size,
        })
    }

    /// Returns the samples of a chunk, reduced to at most 8 bits each, and its row count.
    pub fn read_chunk(&mut self, index: u32) -> Result<(Vec<u8>, usize), PhotoError> {
        let &(offset, length) = self.locations.get(index as usize).ok_or_else(PhotoError::size_mismatch)?;
        if self.compression != compression::NONE {
            self.remaining_bytes =
                self.remaining_bytes.checked_sub(length).ok_or_else(|| PhotoError::corrupt("the strips overlap"))?;
        }
        // Cut the input at the end of the chunk, or the `tiff` crate would read beyond it.
        let input = self.file.get(..offset.saturating_add(length)).ok_or(PhotoError::Truncated)?;
        *self.decoder.inner().get_mut() = input;
        if self.compression == compression::JPEG {
            self.validate_jpeg(&input[offset..])?;
        }
        let samples = match self.decoder.read_chunk(index)? {
            DecodingResult::U8(samples) => samples,
            DecodingResult::U16(samples) => samples.into_iter().map(|sample| (sample >> 8) as u8).collect(),
            DecodingResult::F32(samples) => samples.into_iter().map(|sample| (sample * 255.0) as u8).collect(),
            _ => return Err(PhotoError::Unsupported("TIFF with signed samples".into())),
        };
        Ok((samples, self.decoder.chunk_data_dimensions(index).1 as usize))
    }

    /// Checks that a chunk's JPEG is no larger than the chunk. The `tiff` crate decodes it at any declared size.
    fn validate_jpeg(&self, data: &[u8]) -> Result<(), PhotoError> {
        let stream = match self.jpeg_tables.len() {
            0 => data.to_vec(),
            // Join the two without the tables' end-of-image marker and the data's start-of-image marker.
            length @ 2..=MAX_JPEG_TABLES_BYTES => {
                [&self.jpeg_tables[..length - 2], data.get(2..).unwrap_or_default()].concat()
            }
            _ => return Err(PhotoError::corrupt("the JPEG tables have an invalid length")),
        };
        // `RowsPerStrip` may far exceed the image height, but the JPEG is at most padded to whole blocks.
        let (width, height) = self.chunk_size;
        let height = if self.is_tiled { height } else { height.min(self.image_size.1.next_multiple_of(32)) };
        // Rejects the variants that are too slow to decode.
        jpeg::read_size(&stream)?;
        jpeg::open_decoder(&stream, (width, height)).map(drop)
    }
}

impl From<TiffError> for PhotoError {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::UnsupportedError(error) => Self::Unsupported(format!("this TIFF variant ({error})")),
            error => Self::corrupt(error),
        }
    }
}
