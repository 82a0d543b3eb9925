//! The datasets of IPTC's legacy Information Interchange Model (IIM), and the Photoshop resources that may hold them.

use std::iter;

use super::record::Record;
use crate::bytes::read_array;

/// The record and dataset numbers of a field.
pub type DatasetId = [u8; 2];
pub type ResourceId = [u8; 2];

pub const CHARACTER_SET: DatasetId = [1, 90];
pub const BYLINE: DatasetId = [2, 80];
pub const CAPTION: DatasetId = [2, 120];
pub const DATASET_MARKER: u8 = 0x1C;
pub const RESOURCE_SIGNATURE: &[u8] = b"8BIM";
pub const IIM_RESOURCE: ResourceId = [4, 4];
/// The MD5 digest of [`IIM_RESOURCE`] when it last agreed with the XMP.
pub const IIM_DIGEST_RESOURCE: ResourceId = [4, 0x25];

/// Returns the values of the dataset `id` in a `block` of either bare IIM datasets or Photoshop resources.
pub fn find_values(block: &[u8], id: DatasetId) -> impl Iterator<Item = &[u8]> {
    let datasets = if block.starts_with(RESOURCE_SIGNATURE) {
        find_resource(block, IIM_RESOURCE).map(|resource| resource.data).unwrap_or_default()
    } else {
        block
    };
    parse_datasets(datasets).filter(move |dataset| dataset.kind == id).map(|dataset| dataset.data)
}

pub fn parse_datasets(block: &[u8]) -> impl Iterator<Item = Record<'_, DatasetId>> {
    let parse_dataset = |offset: usize| {
        let [DATASET_MARKER, record, dataset, length_high, length_low, rest @ ..] = &block[offset..] else {
            return None;
        };
        let (length, rest) = match usize::from(u16::from_be_bytes([*length_high, *length_low])) {
            length @ ..0x8000 => (length, rest),
            // In an extended dataset, the low 15 bits give the size of the length field that follows.
            flagged_size => {
                let (length, rest) = rest.split_at_checked(flagged_size - 0x8000)?;
                (length.iter().fold(0, |length, &byte| length << 8 | usize::from(byte)), rest)
            }
        };
        let (data, rest) = rest.split_at_checked(length)?;
        Some(Record { kind: [*record, *dataset], data, span: offset..block.len() - rest.len() })
    };
    iter::successors(parse_dataset(0), move |previous| parse_dataset(previous.span.end))
}

/// A resource has a signature, an id, and a length-prefixed name and payload, each padded to an even length. The
/// returned span starts at the payload's length, and a truncated payload is returned as far as it goes.
pub fn find_resource(block: &[u8], id: ResourceId) -> Option<Record<'_, ResourceId>> {
    let mut offset = 0;
    loop {
        let length_offset = offset + 6 + (1 + usize::from(*block.get(offset + 6)?)).next_multiple_of(2);
        let length = u32::from_be_bytes(read_array(block, length_offset)?) as usize;
        let (data, end) = (&block[length_offset + 4..], length_offset + 4 + length.next_multiple_of(2));
        if block[offset + 4..offset + 6] == id {
            return Some(Record {
                kind: id,
                data: data.get(..length).unwrap_or(data),
                span: length_offset..end.min(block.len()),
            });
        }
        offset = end;
    }
}
