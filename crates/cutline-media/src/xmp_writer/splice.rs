//! Replaces byte ranges and copies the rest.

use std::ops::Range;

/// A byte range and its replacement.
pub type Splice = (Range<usize>, Vec<u8>);

/// The ranges must not overlap. Insertions at the same offset are applied in the order of `splices`.
pub fn apply_splices(original: &[u8], mut splices: Vec<Splice>) -> Vec<u8> {
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let added_length: usize = splices.iter().map(|(_, replacement)| replacement.len()).sum();
    let (mut output, mut offset) = (Vec::with_capacity(original.len() + added_length), 0);
    for (range, replacement) in splices {
        output.extend_from_slice(&original[offset..range.start]);
        output.extend(replacement);
        offset = range.end;
    }
    output.extend_from_slice(&original[offset..]);
    output
}
