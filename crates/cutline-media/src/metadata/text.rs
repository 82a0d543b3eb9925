//! Decodes the text values of IIM and EXIF.

use cutline_core::decode_text;

use crate::{
    container::{
        MetadataBlocks,
        iim::{self, DatasetId},
    },
    xmp::value::trim_text,
};

/// Bounds the time spent on detecting encodings. Real files repeat a dataset a few times.
const MAX_IIM_VALUES: usize = 16;

pub fn read_iim_texts(blocks: &MetadataBlocks, id: DatasetId) -> Vec<String> {
    iim::find_values(&blocks.iim, id).take(MAX_IIM_VALUES).filter_map(decode_value).collect()
}

pub fn read_exif_text(blocks: &MetadataBlocks, tag: u16) -> Option<String> {
    let exif = blocks.parse_exif()?;
    decode_value(exif.get_bytes(tag)?.split(|&byte| byte == 0).next()?)
}

/// Ignores the character set that the file declares, which is often wrong.
fn decode_value(bytes: &[u8]) -> Option<String> {
    trim_text(&decode_text(bytes))
}
