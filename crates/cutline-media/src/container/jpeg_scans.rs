//! Where the image data of a JPEG ends. Some phones omit the end-of-image marker.

use std::collections::HashMap;

use memchr::memchr_iter;

use super::{
    jpeg::{END_OF_IMAGE, START_OF_SCAN, parse_segments},
    record::Segment,
};

pub const END_MARKER: [u8; 2] = [0xFF, END_OF_IMAGE];
/// More zero bytes at the end of a scan are padding, as in an interrupted download into a preallocated file. A decoder
/// would read them as pixels.
const MAX_TRAILING_ZEROS: usize = 8;

/// Returns whether `file` ends before its last scan starts. Only decoding shows whether that scan is complete.
pub fn lacks_scans(file: &[u8]) -> bool {
    find_last_scan(file).is_none() && !parse_segments(file).any(|segment| segment.kind == END_OF_IMAGE)
}

/// If no end marker follows the last scan, returns `file` up to the end of that scan.
pub fn find_unterminated_image(file: &[u8]) -> Option<&[u8]> {
    let scan_start = find_last_scan(file)?.span.end;
    // Stuffed bytes, restart markers and fill bytes are part of a scan.
    let marker_offset = memchr_iter(0xFF, &file[scan_start..])
        .map(|offset| scan_start + offset)
        .find(|&offset| !matches!(file.get(offset + 1), Some(0x00 | 0xD0..=0xD7 | 0xFF)));
    let (mut image, rest) = file.split_at(marker_offset.unwrap_or(file.len()));
    if rest.starts_with(&END_MARKER) {
        return None;
    }
    while let [head @ .., 0xFF] = image {
        image = head;
    }
    let zero_count = image.iter().rev().take_while(|&&byte| byte == 0).count();
    Some(&image[..image.len() - zero_count.saturating_sub(MAX_TRAILING_ZEROS)])
}

/// Returns the header of the scan that completes all coefficients of all components.
fn find_last_scan(file: &[u8]) -> Option<Segment<'_>> {
    let mut segments = parse_segments(file);
    let frame = segments.find(|segment| matches!(segment.kind, 0xC0..=0xC3 | 0xC9..=0xCB))?;
    let is_progressive = matches!(frame.kind, 0xC2 | 0xCA);
    // For each component id, a bit for each of the 64 coefficients that is not complete yet.
    let mut missing: HashMap<_, _> = frame.data.get(6..)?.iter().step_by(3).map(|&id| (id, u64::MAX)).collect();
    segments.filter(|segment| segment.kind == START_OF_SCAN).find(|scan| {
        let [_, components @ .., first, last, approximation] = scan.data else { return false };
        let completed = match approximation & 0x0F {
            _ if !is_progressive => u64::MAX,
            0 => (*first..=(*last).min(63)).fold(0, |bits, index| bits | 1 << index),
            // A later scan has the remaining low bits.
            _ => 0,
        };
        for id in components.iter().step_by(2) {
            missing.entry(*id).and_modify(|bits| *bits &= !completed);
        }
        missing.values().all(|&bits| bits == 0)
    })
}
