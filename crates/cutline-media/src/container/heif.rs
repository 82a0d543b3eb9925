//! The container of HEIC and AVIF files. Everything below the top-level boxes is read by libheif.

use std::sync::LazyLock;

use libheif_rs::{HeifContext, HeifError, HeifErrorCode, ImageHandle, LibHeif};

use super::blocks::MetadataBlocks;
use crate::{bytes::read_array, error::PhotoError};

pub static LIBHEIF: LazyLock<LibHeif> = LazyLock::new(LibHeif::new);

/// Returns the offset at which the later of the `meta` and `mdat` boxes ends, or `None` if the file ends before their
/// headers.
pub fn find_image_data_end(file: &[u8]) -> Option<usize> {
    let (mut offset, mut missing_boxes) = (0_usize, vec![*b"meta", *b"mdat"]);
    // A small image may have its data inside `meta`, and no `mdat`.
    while !missing_boxes.is_empty() && (offset != file.len() || missing_boxes.contains(b"meta")) {
        let length = match u32::from_be_bytes(read_array(file, offset)?) {
            0 => file.len() - offset,
            1 => u64::from_be_bytes(read_array(file, offset + 8)?) as usize,
            length => length as usize,
        };
        let kind = read_array(file, offset + 4)?;
        missing_boxes.retain(|missing| *missing != kind);
        offset = offset.checked_add(length.max(8))?;
    }
    Some(offset)
}

pub fn read_metadata_blocks(file: &[u8]) -> MetadataBlocks<'static> {
    let mut blocks = MetadataBlocks::default();
    for item in with_primary_image(file, |image| Ok(image.all_metadata())).unwrap_or_default() {
        match (&item.item_type.0, item.content_type.as_str()) {
            // The item starts with the offset of the TIFF header.
            (b"Exif", _) => {
                let start = read_array(&item.raw_data, 0).map(|offset| 4 + u32::from_be_bytes(offset) as usize);
                blocks.exif = start.and_then(|start| item.raw_data.get(start..)).unwrap_or_default().to_vec().into();
            }
            (b"iptc", _) => blocks.iim = item.raw_data.into(),
            (_, "application/rdf+xml") => blocks.xmp.push(item.raw_data.into()),
            _ => {}
        }
    }
    blocks
}

pub fn with_primary_image<T>(
    file: &[u8],
    read: impl FnOnce(&ImageHandle) -> Result<T, PhotoError>,
) -> Result<T, PhotoError> {
    LazyLock::force(&LIBHEIF);
    let mut context = HeifContext::read_from_bytes(file)?;
    // Decode tiles on the calling thread, as for every other format.
    context.set_max_decoding_threads(0);
    read(&context.primary_image_handle()?)
}

impl From<HeifError> for PhotoError {
    fn from(error: HeifError) -> Self {
        match error.code {
            HeifErrorCode::UnsupportedFeature
            | HeifErrorCode::UnsupportedFileType
            | HeifErrorCode::PluginLoadingError => {
                Self::Unsupported(format!("this HEIC or AVIF variant ({})", error.message.trim()))
            }
            _ => Self::corrupt(error.message),
        }
    }
}
