//! The chunks of a WebP file.

use std::iter;

use super::{blocks::MetadataBlocks, record::Chunk};
use crate::{bytes::read_array, geometry::Size};

const RIFF_HEADER_LENGTH: usize = 12;

/// Returns the file length according to the RIFF header.
pub fn read_declared_length(file: &[u8]) -> Option<usize> {
    Some(8 + u32::from_le_bytes(read_array(file, 4)?) as usize)
}

pub fn parse_chunks(file: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let parse_chunk = |offset: usize| {
        let length = u32::from_le_bytes(read_array(file, offset + 4)?) as usize;
        let span = offset..offset + 8 + length.next_multiple_of(2);
        Some(Chunk { kind: read_array(file, offset)?, data: file.get(offset + 8..offset + 8 + length)?, span })
    };
    iter::successors(parse_chunk(RIFF_HEADER_LENGTH), move |previous| parse_chunk(previous.span.end))
}

pub fn is_image_data(chunk: &Chunk) -> bool {
    matches!(&chunk.kind, b"VP8 " | b"VP8L" | b"ALPH" | b"ANMF")
}

/// Returns whether each lossy frame has the size that the container declares for it. The decoder allocates by the
/// frame's own header.
pub fn has_consistent_frame_sizes(file: &[u8], canvas_size: Size) -> bool {
    let has_size = |vp8_frame: &[u8], expected_size| match *vp8_frame {
        [_, _, _, 0x9D, 0x01, 0x2A, w0, w1, h0, h1, ..] => {
            [[w0, w1], [h0, h1]].map(|side| u32::from(u16::from_le_bytes(side) & 0x3FFF)) == expected_size
        }
        _ => true,
    };
    scan_chunk_headers(&file[RIFF_HEADER_LENGTH..]).all(|(kind, data)| match (&kind, data) {
        (b"VP8 ", _) => has_size(data, canvas_size.into()),
        // An animation frame has a position, a size and a duration, then an optional alpha chunk, then the bitstream.
        (b"ANMF", &[_, _, _, _, _, _, w0, w1, w2, h0, h1, h2, _, _, _, _, ref chunks @ ..]) => {
            let size = [[w0, w1, w2, 0], [h0, h1, h2, 0]].map(|side| u32::from_le_bytes(side) + 1);
            size[0] <= canvas_size.0
                && size[1] <= canvas_size.1
                && scan_chunk_headers(chunks).take(2).all(|(_, data)| has_size(data, size))
        }
        _ => true,
    })
}

/// Returns each chunk's type and all bytes after its header. Unlike [`parse_chunks`], it includes a truncated chunk.
fn scan_chunk_headers(mut chunks: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    iter::from_fn(move || {
        let (kind, length, data) = (read_array(chunks, 0)?, u32::from_le_bytes(read_array(chunks, 4)?), &chunks[8..]);
        chunks = data.get((length as usize).next_multiple_of(2)..).unwrap_or_default();
        Some((kind, data))
    })
}

pub fn read_metadata_blocks(file: &[u8]) -> MetadataBlocks<'_> {
    let mut blocks = MetadataBlocks::default();
    for chunk in parse_chunks(file) {
        match &chunk.kind {
            b"XMP " => blocks.xmp.push(chunk.data.into()),
            b"EXIF" => blocks.exif = chunk.data.into(),
            _ => {}
        }
    }
    blocks
}
