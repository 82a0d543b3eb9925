//! The unit that JPEG, PNG and WebP files are sequences of.

use std::ops::Range;

/// A typed, length-prefixed part of a file.
pub struct Record<'a, Kind> {
    pub kind: Kind,
    /// The payload.
    pub data: &'a [u8],
    /// The byte range in the file, including the header and any checksum or padding.
    pub span: Range<usize>,
}

/// A JPEG segment, whose `kind` is its marker.
pub type Segment<'a> = Record<'a, u8>;

/// A PNG or WebP chunk.
pub type Chunk<'a> = Record<'a, [u8; 4]>;
