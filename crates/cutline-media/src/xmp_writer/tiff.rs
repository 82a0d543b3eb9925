//! Writes XMP into a TIFF, as a field of the first directory.
//!
//! A TIFF is full of absolute offsets, so no existing data is moved. The packet is appended to the file, and so is a
//! copy of the directory if that needs a new entry.

use std::ops::Range;

use itertools::Itertools;

use super::{
    error::{Result, XmpWriteError},
    packet::Packet,
    tag_writer::TagWriter,
};
use crate::container::ifd::{self, BIG_TIFF_VERSION, Ifd};

/// The field type for an array of bytes.
const BYTE_TYPE: usize = 1;
/// An upper bound on the size of a directory with 65,535 entries.
const MAX_DIRECTORY_BYTES: usize = 2 << 20;

/// Returns whether `file` has a C2PA manifest.
pub fn is_signed(file: &[u8]) -> bool {
    Ifd::parse_first(file).is_some_and(|ifd| ifd.get_field(ifd::C2PA).is_some())
}

pub fn write_xmp(file: &[u8], writer: &TagWriter) -> Result<Vec<u8>> {
    let ifd = Ifd::parse_first(file).ok_or(XmpWriteError::CorruptContainer)?;
    let old_span = ifd.get_field(ifd::XMP).map(|field| field.span.clone());
    let old_bytes = old_span.iter().map(|span| file.get(span.clone()).ok_or(XmpWriteError::InvalidXmp));
    let mut packets = old_bytes.map(|bytes| Packet::parse(bytes?)).try_collect()?;
    writer.write_tags(&mut packets)?;
    if !packets[0].is_modified {
        return Ok(file.into());
    }
    let packet = packets[0].to_bytes();
    // Offsets must fit 32 bits.
    u32::try_from(file.len() + packet.len() + MAX_DIRECTORY_BYTES).map_err(|_| XmpWriteError::MetadataTooLarge)?;
    append_packet(file, old_span, &packet).ok_or(XmpWriteError::CorruptContainer)
}

/// Returns a copy of `file` whose XMP field points to `packet`, or `None` if the directory is out of bounds or full.
fn append_packet(file: &[u8], old_span: Option<Range<usize>>, packet: &[u8]) -> Option<Vec<u8>> {
    let byte_order = ByteOrder { is_big_endian: file.starts_with(b"MM") };
    // The sizes in bytes of an offset or value count, and of the directory's entry count.
    let (word_size, entry_count_size) = if file[2..4].contains(&BIG_TIFF_VERSION) { (8, 8) } else { (4, 2) };
    let entry_size = 4 + 2 * word_size;
    let entries_offset =
        byte_order.decode_integer(file.get(word_size..2 * word_size)?).checked_add(entry_count_size)?;
    let entry_count = byte_order.decode_integer(file.get(entries_offset - entry_count_size..entries_offset)?);
    let directory = file.get(entries_offset..)?.get(..entry_count.checked_mul(entry_size)?.checked_add(word_size)?)?;
    let (entries, next_directory_offset) = directory.split_at(entry_count * entry_size);
    let tags = entries.chunks(entry_size).map(|entry| byte_order.decode_integer(&entry[..2])).collect_vec();
    let xmp_tag = usize::from(ifd::XMP);

    let mut output = file.to_vec();
    match old_span {
        Some(span) if span.end == file.len() && span.start >= entries_offset + directory.len() => {
            output.truncate(span.start);
        }
        // Removed names must not remain in unreferenced bytes.
        Some(span) => output[span].fill(0),
        None => {}
    }
    output.resize(output.len().next_multiple_of(2), 0);
    let entry_offset = match tags.iter().rposition(|&tag| tag == xmp_tag) {
        Some(index) => entries_offset + index * entry_size,
        None => {
            let (before, after) = entries.split_at(tags.iter().take_while(|&&tag| tag < xmp_tag).count() * entry_size);
            let new_count = byte_order.encode_integer(u16::try_from(entry_count + 1).ok()?.into(), entry_count_size);
            let directory_offset = output.len();
            output[word_size..2 * word_size].copy_from_slice(&byte_order.encode_integer(directory_offset, word_size));
            output.extend([&new_count, before, &vec![0; entry_size], after, next_directory_offset].concat());
            directory_offset + entry_count_size + before.len()
        }
    };
    let entry = [(xmp_tag, 2), (BYTE_TYPE, 2), (packet.len(), word_size), (output.len(), word_size)]
        .map(|(value, size)| byte_order.encode_integer(value, size));
    output[entry_offset..entry_offset + entry_size].copy_from_slice(&entry.concat());
    output.extend(packet);
    Some(output)
}

struct ByteOrder {
    is_big_endian: bool,
}

impl ByteOrder {
    fn decode_integer(&self, bytes: &[u8]) -> usize {
        self.reorder_bytes(bytes).iter().rfold(0, |value, &byte| value << 8 | usize::from(byte))
    }

    fn encode_integer(&self, value: usize, size: usize) -> Vec<u8> {
        self.reorder_bytes(&(value as u64).to_le_bytes()[..size])
    }

    /// Converts between little-endian and this byte order, in either direction.
    fn reorder_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        if self.is_big_endian { bytes.iter().rev().copied().collect() } else { bytes.to_vec() }
    }
}
