//! Writes XMP into a PNG, as an `iTXt` chunk.

use itertools::Itertools;

use super::{
    error::{Result, XmpWriteError},
    packet::Packet,
    splice::apply_splices,
    tag_writer::TagWriter,
};
use crate::container::png::{parse_chunks, read_metadata_blocks};

const STANDARD_KEYWORD: &[u8] = b"XML:com.adobe.xmp\0";
/// ImageMagick's keyword, which few other programs read.
const RAW_PROFILE_KEYWORD: &[u8] = b"Raw profile type xmp\0";

/// Returns whether `file` has a C2PA manifest.
pub fn is_signed(file: &[u8]) -> bool {
    parse_chunks(file).any(|chunk| &chunk.kind == b"caBX")
}

pub fn write_xmp(file: &[u8], writer: &TagWriter) -> Result<Vec<u8>> {
    let chunks = parse_chunks(file)
        .filter(|chunk| chunk.data.starts_with(STANDARD_KEYWORD) || chunk.data.starts_with(RAW_PROFILE_KEYWORD))
        .collect_vec();
    let payloads = read_metadata_blocks(file).xmp;
    if chunks.len() != payloads.len() {
        return Err(XmpWriteError::InvalidXmp);
    }
    // New properties go into the first packet, so the standard chunks are sorted first.
    let (mut spans, payloads): (Vec<_>, Vec<_>) = chunks
        .into_iter()
        .zip(payloads)
        .sorted_by_key(|(chunk, _)| !chunk.data.starts_with(STANDARD_KEYWORD))
        .map(|(chunk, payload)| (chunk.span, payload))
        .unzip();
    let mut packets = Packet::parse_all(payloads)?;
    writer.write_tags(&mut packets)?;

    // Some readers stop at the image data, so a new packet goes before it.
    let image_data = parse_chunks(file).find(|chunk| &chunk.kind == b"IDAT").ok_or(XmpWriteError::CorruptContainer)?;
    spans.push(image_data.span.start..image_data.span.start);
    let modified = spans.into_iter().zip(packets).filter(|(_, packet)| packet.is_modified);
    let splices = modified.map(|(span, packet)| encode_packet(&packet).map(|chunk| (span, chunk))).try_collect()?;
    Ok(apply_splices(file, splices))
}

fn encode_packet(packet: &Packet) -> Result<Vec<u8>> {
    // The four zero bytes mean no compression, no language tag and no translated keyword.
    encode_chunk(b"iTXt", &[STANDARD_KEYWORD, &[0; 4], &packet.to_bytes()].concat())
}

pub fn encode_chunk(kind: &[u8; 4], data: &[u8]) -> Result<Vec<u8>> {
    let body = [kind, data].concat();
    let length = i32::try_from(body.len() - 4).map_err(|_| XmpWriteError::MetadataTooLarge)?;
    let mut crc = flate2::Crc::new();
    crc.update(&body);
    Ok([&length.to_be_bytes()[..], &body, &crc.sum().to_be_bytes()].concat())
}
