//! Writes XMP into a WebP, as a chunk and a flag in the extended header (`VP8X`).

use std::iter;

use itertools::Itertools;

use super::{
    error::{Result, XmpWriteError},
    packet::Packet,
    splice::{Splice, apply_splices},
    tag_writer::TagWriter,
};
use crate::{
    container::{
        record::Chunk,
        webp::{is_image_data, parse_chunks, read_declared_length},
    },
    geometry::Size,
};

const XMP_FLAG: u8 = 0x04;
const ALPHA_FLAG: u8 = 0x10;

/// Returns whether `file` has a C2PA manifest.
pub fn is_signed(file: &[u8]) -> bool {
    parse_chunks(file).any(|chunk| &chunk.kind == b"C2PA")
}

pub fn write_xmp(file: &[u8], writer: &TagWriter) -> Result<Vec<u8>> {
    let (riff, trailer) = split_trailer(file)?;
    let chunks = parse_chunks(riff).collect_vec();
    let (first, last) = chunks.first().zip(chunks.last()).ok_or(XmpWriteError::CorruptContainer)?;
    // In a simple file, decoders ignore image data after the first chunk. With an extended header they would use it.
    if &first.kind != b"VP8X" && chunks[1..].iter().any(is_image_data) {
        return Err(XmpWriteError::CorruptContainer);
    }
    // Some writers omit the padding of the last chunk.
    let mut riff = riff.to_vec();
    riff.resize(riff.len().max(last.span.end), 0);

    let xmp_chunks = chunks.iter().filter(|chunk| &chunk.kind == b"XMP ");
    let mut packets = Packet::parse_all(xmp_chunks.clone().map(|chunk| chunk.data))?;
    writer.write_tags(&mut packets)?;
    if !packets.iter().any(|packet| packet.is_modified) {
        return Ok(file.into());
    }
    let spans = xmp_chunks.map(|chunk| chunk.span.clone()).chain(iter::once(last.span.end..last.span.end));
    let mut splices = vec![set_xmp_flag(first, writer.geometry.stored_size)?];
    for (span, packet) in spans.zip(&packets) {
        splices.push((span, encode_chunk(b"XMP ", &packet.to_bytes())?));
    }
    let riff = apply_splices(&riff, splices);
    Ok([&encode_chunk(b"RIFF", &riff[8..])?, trailer].concat())
}

/// Returns the RIFF chunk, and any bytes that follow it.
pub fn split_trailer(file: &[u8]) -> Result<(&[u8], &[u8])> {
    read_declared_length(file).and_then(|end| file.split_at_checked(end)).ok_or(XmpWriteError::CorruptContainer)
}

/// Updates the extended header, or inserts one if the file is in the simple format.
fn set_xmp_flag(first_chunk: &Chunk, (width, height): Size) -> Result<Splice> {
    let has_alpha = match (&first_chunk.kind, first_chunk.data) {
        (b"VP8X", [flags, rest @ ..]) => {
            return Ok((first_chunk.span.clone(), encode_chunk(b"VP8X", &[&[flags | XMP_FLAG], rest].concat())?));
        }
        // The alpha bit follows a signature byte and 28 bits of width and height.
        (b"VP8L", [_, _, _, _, bits, ..]) => bits & 0x10 != 0,
        (b"VP8 ", _) => false,
        _ => return Err(XmpWriteError::CorruptContainer),
    };
    let flags = if has_alpha { XMP_FLAG | ALPHA_FLAG } else { XMP_FLAG };
    let [width, height] = [width, height].map(|side| side.saturating_sub(1).to_le_bytes());
    let data = [&[flags, 0, 0, 0], &width[..3], &height[..3]].concat();
    Ok((first_chunk.span.start..first_chunk.span.start, encode_chunk(b"VP8X", &data)?))
}

pub fn encode_chunk(kind: &[u8; 4], data: &[u8]) -> Result<Vec<u8>> {
    let length = u32::try_from(data.len()).map_err(|_| XmpWriteError::MetadataTooLarge)?;
    Ok([kind, &length.to_le_bytes(), data, &[0][..data.len() % 2]].concat())
}
