//! The segments of a JPEG file.

use std::{collections::BTreeMap, iter};

use memchr::{memchr, memmem};

use super::{
    blocks::{EXIF_SIGNATURE, MetadataBlocks},
    record::Segment,
};
use crate::bytes::read_array;

pub const END_OF_IMAGE: u8 = 0xD9;
pub const START_OF_SCAN: u8 = 0xDA;
pub const APP0: u8 = 0xE0;
pub const APP1: u8 = 0xE1;
pub const APP2: u8 = 0xE2;
pub const APP11: u8 = 0xEB;
pub const APP13: u8 = 0xED;

pub const PHOTOSHOP_SIGNATURE: &[u8] = b"Photoshop 3.0\0";
/// Starts each portion of an extended XMP packet. A header follows, with the packet's GUID (32 hex digits), the
/// packet's length (4 bytes) and the portion's offset in it (4 bytes).
pub const EXTENDED_XMP_SIGNATURE: &[u8] = b"http://ns.adobe.com/xmp/extension/\0";
pub const PORTION_HEADER_LENGTH: usize = 40;
pub const PORTION_OFFSET_POSITION: usize = 36;
const GUID_LENGTH: usize = 32;

/// Iterates up to the end-of-image marker. Payloads are skipped, since an embedded thumbnail has markers of its own.
pub fn parse_segments(file: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    let find_segment = |mut offset: usize| loop {
        offset += memchr(0xFF, file.get(offset..)?)? + 1;
        let (kind, length) = match *file.get(offset)? {
            END_OF_IMAGE => return Some(Segment { kind: END_OF_IMAGE, data: &[], span: offset - 1..offset + 1 }),
            // A stuffed byte, a fill byte, or a marker without a payload.
            0x00..=0xBF | 0xD0..=0xD8 | 0xFF => continue,
            marker => (marker, usize::from(u16::from_be_bytes(read_array(file, offset + 1)?)).max(2)),
        };
        let end = offset + 1 + length;
        return Some(Segment { kind, data: file.get(offset + 3..end)?, span: offset - 1..end });
    };
    iter::successors(find_segment(2), move |previous| {
        if previous.kind == END_OF_IMAGE { None } else { find_segment(previous.span.end) }
    })
}

/// Iterates over the segments before the first scan.
pub fn parse_header_segments(file: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    parse_segments(file).take_while(|segment| segment.kind != START_OF_SCAN)
}

pub fn read_metadata_blocks(file: &[u8]) -> MetadataBlocks<'_> {
    let mut blocks = MetadataBlocks::default();
    // The portions of extended XMP packets, by GUID and then by offset.
    let mut extended_packets = BTreeMap::<_, BTreeMap<_, _>>::new();
    for Segment { kind, data, .. } in parse_header_segments(file) {
        if kind == APP13 {
            blocks.iim.to_mut().extend(data.strip_prefix(PHOTOSHOP_SIGNATURE).unwrap_or_default());
        } else if kind != APP1 {
            continue;
        } else if data.starts_with(EXIF_SIGNATURE) {
            if blocks.exif.is_empty() {
                blocks.exif = data.into();
            }
        } else if let Some(payload) = data.strip_prefix(EXTENDED_XMP_SIGNATURE) {
            if let Some((header, portion)) = payload.split_at_checked(PORTION_HEADER_LENGTH) {
                let (guid, offset) = (&header[..GUID_LENGTH], &header[PORTION_OFFSET_POSITION..]);
                extended_packets.entry(guid).or_default().insert(offset, portion);
            }
        } else if memmem::find(data, b":RDF").is_some() {
            // Matched by content, because some writers get the XMP signature wrong.
            blocks.xmp.push(data.into());
        }
    }
    for portions in extended_packets.into_values() {
        blocks.xmp.push(Vec::from_iter(portions.into_values()).concat().into());
    }
    blocks
}
