//! The container structure of each format: where its segments or chunks are, and which of them hold metadata.

mod blocks;
#[cfg(feature = "heif")]
pub mod heif;
pub mod ifd;
pub mod iim;
pub mod jpeg;
pub mod jpeg_scans;
pub mod png;
pub mod record;
pub mod webp;

use std::borrow::Cow;

pub use self::blocks::{EXIF_SIGNATURE, MetadataBlocks};
use self::ifd::Ifd;
use crate::format::Format;

pub fn read_metadata_blocks(format: Format, file: &[u8]) -> MetadataBlocks<'_> {
    match format {
        Format::Jpeg => jpeg::read_metadata_blocks(file),
        Format::Png => png::read_metadata_blocks(file),
        Format::WebP => webp::read_metadata_blocks(file),
        #[cfg(feature = "heif")]
        Format::Heic | Format::Avif => heif::read_metadata_blocks(file),
        Format::Tiff => {
            let read_field = |tag| Some(Cow::from(Ifd::parse_first(file)?.get_bytes(tag)?));
            let iim = read_field(ifd::IIM).or_else(|| read_field(ifd::PHOTOSHOP)).unwrap_or_default();
            MetadataBlocks { xmp: Vec::from_iter(read_field(ifd::XMP)), iim, exif: file.into() }
        }
    }
}

/// Returns whether `file` is shorter than its structure declares. Decoders would fill the missing pixels with grey.
pub fn is_truncated(format: Format, file: &[u8]) -> bool {
    match format {
        Format::Jpeg => jpeg_scans::lacks_scans(file),
        Format::Png => !png::parse_chunks(file).any(|chunk| &chunk.kind == b"IEND"),
        Format::WebP => webp::read_declared_length(file).is_none_or(|length| length > file.len()),
        #[cfg(feature = "heif")]
        Format::Heic | Format::Avif => heif::find_image_data_end(file).is_none_or(|end| end > file.len()),
        Format::Tiff => Ifd::parse_first(file).is_none_or(|ifd| ifd.find_image_data_end() > file.len()),
    }
}
