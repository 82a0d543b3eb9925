//! The chunks of a PNG file.

use std::{borrow::Cow, io::Read, iter};

use flate2::read::ZlibDecoder;
use memchr::memchr;

use super::{blocks::MetadataBlocks, record::Chunk};
use crate::bytes::read_array;

/// The limit on the total decompressed size of a file's metadata.
pub const MAX_INFLATED_BYTES: usize = 16 << 20;

/// Iterates up to the `IEND` chunk.
pub fn parse_chunks(file: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let parse_chunk = |offset: usize| {
        let length = u32::from_be_bytes(read_array(file, offset)?) as usize;
        let span = offset..offset + 12 + length;
        Some(Chunk { kind: read_array(file, offset + 4)?, data: &file.get(span.clone())?[8..8 + length], span })
    };
    iter::successors(
        parse_chunk(8),
        move |previous| {
            if &previous.kind == b"IEND" { None } else { parse_chunk(previous.span.end) }
        },
    )
}

/// Reads all chunks, since metadata may precede or follow the image data.
pub fn read_metadata_blocks(file: &[u8]) -> MetadataBlocks<'_> {
    let (mut blocks, mut remaining_bytes) = (MetadataBlocks::default(), MAX_INFLATED_BYTES);
    for chunk in parse_chunks(file) {
        let keyword = chunk.data.split(|&byte| byte == 0).next().unwrap_or_default();
        let mut read_text = || read_text_chunk(&chunk, &mut remaining_bytes);
        match (&chunk.kind, keyword) {
            (b"eXIf", _) => blocks.exif = chunk.data.into(),
            (_, b"XML:com.adobe.xmp") => blocks.xmp.extend(read_text()),
            (_, b"Raw profile type xmp") => blocks.xmp.extend(read_text().and_then(decode_raw_profile)),
            (_, b"Raw profile type iptc" | b"Raw profile type 8bim") if blocks.iim.is_empty() => {
                blocks.iim = read_text().and_then(decode_raw_profile).unwrap_or_default();
            }
            (_, b"Raw profile type exif" | b"Raw profile type APP1") if blocks.exif.is_empty() => {
                blocks.exif = read_text().and_then(decode_raw_profile).unwrap_or_default();
            }
            _ => {}
        }
    }
    blocks
}

/// Returns the value of a text chunk. Decompressed output is limited to, and subtracted from, `remaining_bytes`.
pub fn read_text_chunk<'a>(chunk: &Chunk<'a>, remaining_bytes: &mut usize) -> Option<Cow<'a, [u8]>> {
    let skip_past_nul = |bytes: &'a [u8]| Some(&bytes[memchr(0, bytes)? + 1..]);
    let (is_compressed, text) = match (&chunk.kind, skip_past_nul(chunk.data)?) {
        (b"tEXt", text) => (false, text),
        (b"zTXt", [_method, text @ ..]) => (true, text),
        // A language tag and a translated keyword precede the text.
        (b"iTXt", [compression_flag, _method, rest @ ..]) => {
            (*compression_flag != 0, skip_past_nul(skip_past_nul(rest)?)?)
        }
        _ => return None,
    };
    if !is_compressed {
        return Some(text.into());
    }
    let mut inflated = Vec::new();
    let result = ZlibDecoder::new(text).take(*remaining_bytes as u64).read_to_end(&mut inflated);
    *remaining_bytes -= inflated.len();
    result.ok().map(|_| inflated.into())
}

/// Decodes ImageMagick's raw profile, which is ASCII: a line with a name, a length, and lines of hex digits.
pub fn decode_raw_profile(text: Cow<'_, [u8]>) -> Option<Cow<'_, [u8]>> {
    let (_name, content) = str::from_utf8(&text).ok()?.trim_start().split_once('\n')?;
    Some(hex::decode(content.split_whitespace().skip(1).collect::<String>()).ok()?.into())
}
