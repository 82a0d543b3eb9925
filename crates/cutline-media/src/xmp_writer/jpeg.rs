//! Writes XMP into a JPEG: a main packet that fits one segment, and an extended packet, split into any number of
//! portions, for the overflow.

use std::cmp::Reverse;

use itertools::Itertools;
use md5::{Digest, Md5};
use memchr::memmem;

use super::{
    edit::remove_nodes,
    error::{Result, XmpWriteError},
    markup::format_has_extended_xmp,
    packet::Packet,
    property::{Property, find_property, list_properties},
    splice::{Splice, apply_splices},
    tag_writer::TagWriter,
};
use crate::{
    bytes::read_array,
    container::{
        EXIF_SIGNATURE,
        ifd::Ifd,
        jpeg::{
            APP0, APP1, APP2, APP11, EXTENDED_XMP_SIGNATURE, PORTION_HEADER_LENGTH, PORTION_OFFSET_POSITION,
            parse_header_segments,
        },
        record::Segment,
    },
    xmp::schema::{HAS_EXTENDED_XMP, IPTC_REGIONS, MWG_REGIONS, PERSON_IN_IMAGE},
};

const MAIN_XMP_SIGNATURE: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
const MAX_MAIN_PACKET_BYTES: usize = 65_502;
const MAX_PORTION_BYTES: usize = 65_400;
/// Reserved in the main packet for the description that holds `HasExtendedXMP`.
const GUID_PROPERTY_BYTES: usize = 512;

/// Starts the index of the Multi-Picture Format (MPF).
const MPF_SIGNATURE: &[u8] = b"MPF\0";
const MPF_ENTRIES_TAG: u16 = 0xB002;

/// Returns whether `file` has a C2PA manifest.
pub fn is_signed(file: &[u8]) -> bool {
    parse_header_segments(file)
        .any(|segment| segment.kind == APP11 && memmem::find(segment.data, b"jumdc2pa").is_some())
}

pub fn write_xmp(file: &[u8], writer: &TagWriter) -> Result<Vec<u8>> {
    let (portions, mut main_segments): (Vec<_>, Vec<_>) = parse_header_segments(file)
        .filter(|segment| segment.kind == APP1 && !segment.data.starts_with(EXIF_SIGNATURE))
        .partition(|segment| segment.data.starts_with(EXTENDED_XMP_SIGNATURE));
    main_segments.retain(|segment| {
        segment.data.starts_with(MAIN_XMP_SIGNATURE) || memmem::find(segment.data, b":RDF").is_some()
    });
    let mut packets = Packet::parse_all(main_segments.iter().map(|segment| segment.data))?;
    let portions = select_referenced_portions(packets.first(), portions)?;
    if !portions.is_empty() {
        let header_length = EXTENDED_XMP_SIGNATURE.len() + PORTION_HEADER_LENGTH;
        let payloads = portions.iter().map(|portion| portion.data.get(header_length..).unwrap_or_default());
        packets.push(Packet::parse(&payloads.collect_vec().concat())?);
    }

    writer.write_tags(&mut packets)?;
    let mut extended = packets.pop_if(|_| !portions.is_empty()).unwrap_or_else(Packet::new_unwrapped);
    if packets[0].is_modified || extended.is_modified {
        move_overflow(&mut packets[0], &mut extended)?;
    }

    // A new packet goes after the JFIF and EXIF segments, which must come first.
    let leading_segments = parse_header_segments(file).take_while(|segment| matches!(segment.kind, APP0 | APP1));
    let insertion_offset = leading_segments.last().map_or(2, |segment| segment.span.end);
    let spans = main_segments.iter().map(|segment| segment.span.clone());
    let spans = spans.pad_using(1, |_| insertion_offset..insertion_offset).collect_vec();
    let extended_segments =
        if extended.is_modified { Some(encode_extended_packet(&extended, &mut packets[0])?) } else { None };
    let mut splices = Vec::new();
    for (packet, span) in packets.iter().zip(&spans).filter(|(packet, _)| packet.is_modified) {
        splices.push((span.clone(), encode_segment(APP1, &[MAIN_XMP_SIGNATURE, &packet.to_bytes()])?));
    }
    if let Some(segments) = extended_segments {
        splices.extend(portions.into_iter().map(|portion| (portion.span, Vec::new())));
        splices.push((spans[0].end..spans[0].end, segments));
    }
    splices.extend(update_mpf_index(file, &splices));
    Ok(apply_splices(file, splices))
}

/// Returns the portions with the GUID that `main` references, sorted by their offset in the extended packet.
fn select_referenced_portions<'a>(main: Option<&Packet>, mut portions: Vec<Segment<'a>>) -> Result<Vec<Segment<'a>>> {
    let Some(main) = main else { return Ok(Vec::new()) };
    let document = main.parse_document()?;
    let Some(guid) = find_property(&document, HAS_EXTENDED_XMP).and_then(|property| property.value.get_text()) else {
        return Ok(Vec::new());
    };
    portions.retain(|portion| portion.data[EXTENDED_XMP_SIGNATURE.len()..].starts_with(guid.as_bytes()));
    portions
        .sort_by_key(|portion| read_array::<4>(portion.data, EXTENDED_XMP_SIGNATURE.len() + PORTION_OFFSET_POSITION));
    Ok(portions)
}

/// Moves properties from `main` to `extended`, largest first, until `main` fits one segment. Many programs ignore
/// extended XMP, so other software's properties are candidates only if moving the names and regions is not enough.
fn move_overflow(main: &mut Packet, extended: &mut Packet) -> Result<()> {
    let max_bytes =
        if extended.is_modified { MAX_MAIN_PACKET_BYTES - GUID_PROPERTY_BYTES } else { MAX_MAIN_PACKET_BYTES };
    if main.to_bytes().len() > max_bytes {
        main.remove_padding();
    }
    if main.to_bytes().len() <= max_bytes {
        return Ok(());
    }
    let mut excess_bytes = main.to_bytes().len() + GUID_PROPERTY_BYTES - MAX_MAIN_PACKET_BYTES;
    let document = main.parse_document()?;
    let holds_names = |property: &Property| [PERSON_IN_IMAGE, IPTC_REGIONS, MWG_REGIONS].contains(&property.name);
    let mut moved = list_properties(&document);
    moved.retain(|property| property.name != HAS_EXTENDED_XMP);
    let name_bytes: usize =
        moved.iter().filter(|property| holds_names(property)).map(|property| property.range.len()).sum();
    if name_bytes >= excess_bytes {
        moved.retain(holds_names);
    }
    moved.sort_by_key(|property| Reverse(property.range.len()));
    moved.retain(|property| {
        let is_needed = excess_bytes > 0;
        excess_bytes = excess_bytes.saturating_sub(property.range.len());
        is_needed
    });
    moved.sort_by_key(|property| property.range.start);
    extended.copy_properties(&moved)?;
    let edits = remove_nodes(&document, moved.iter().map(|property| property.range.start))?;
    main.apply_edits(edits);
    Ok(())
}

/// Returns the segments of `extended`, and records its GUID, which is its MD5 digest, in `main`.
fn encode_extended_packet(extended: &Packet, main: &mut Packet) -> Result<Vec<u8>> {
    let bytes = extended.to_bytes();
    let guid = hex::encode_upper(Md5::digest(&bytes));
    main.remove_properties(&[HAS_EXTENDED_XMP])?;
    main.add_property(&format_has_extended_xmp(&guid))?;

    let length = u32::try_from(bytes.len()).map_err(|_| XmpWriteError::MetadataTooLarge)?;
    let portions = bytes.chunks(MAX_PORTION_BYTES).zip((0..length).step_by(MAX_PORTION_BYTES));
    let segments = portions.map(|(portion, offset)| {
        let [length, offset] = [length, offset].map(u32::to_be_bytes);
        encode_segment(APP1, &[EXTENDED_XMP_SIGNATURE, guid.as_bytes(), &length, &offset, portion])
    });
    segments.flatten_ok().collect()
}

pub fn encode_segment(marker: u8, parts: &[&[u8]]) -> Result<Vec<u8>> {
    let data = parts.concat();
    let length = u16::try_from(data.len() + 2).map_err(|_| XmpWriteError::MetadataTooLarge)?;
    Ok([&[0xFF, marker][..], &length.to_be_bytes(), &data].concat())
}

/// Adjusts the sizes and offsets in the MPF index for `splices`. Phones and cameras use MPF to append gain maps and
/// previews to the primary image.
pub fn update_mpf_index(file: &[u8], splices: &[Splice]) -> Option<Splice> {
    let segment =
        parse_header_segments(file).find(|segment| segment.kind == APP2 && segment.data.starts_with(MPF_SIGNATURE))?;
    let index = &segment.data[MPF_SIGNATURE.len()..];
    let index_offset = segment.span.end - index.len();
    let entries_span = Ifd::parse_first(index)?.get_field(MPF_ENTRIES_TAG)?.span.clone();
    let sum_growth_from = |offset: usize| {
        let later_splices = splices.iter().filter(|(range, _)| range.start >= offset);
        later_splices.map(|(range, replacement)| replacement.len() as i32 - range.len() as i32).sum()
    };
    let (total_growth, growth_after_index) = (sum_growth_from(0), sum_growth_from(index_offset));
    let mut entries = index.get(entries_span.clone())?.to_vec();
    for entry in entries.as_chunks_mut::<16>().0 {
        let [_attributes, size, offset, _] = entry.as_chunks_mut::<4>().0 else { continue };
        // The primary image has offset 0. The other offsets are relative to the index.
        let (field, growth) = if *offset == [0; 4] { (size, total_growth) } else { (offset, growth_after_index) };
        *field = if index.starts_with(b"MM") {
            u32::from_be_bytes(*field).wrapping_add_signed(growth).to_be_bytes()
        } else {
            u32::from_le_bytes(*field).wrapping_add_signed(growth).to_le_bytes()
        };
    }
    Some((index_offset + entries_span.start..index_offset + entries_span.end, entries))
}
