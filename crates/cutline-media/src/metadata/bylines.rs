//! Lists the creators that a file names.

use itertools::Itertools;

use super::text::{read_exif_text, read_iim_texts};
use crate::{
    container::{MetadataBlocks, ifd, iim},
    xmp::{schema::CREATOR, value::XmpValue},
};

/// Returns the distinct values of XMP `dc:creator`, IIM By-line and EXIF `Artist`, in that order.
pub fn read_bylines(xmp_roots: &[XmpValue], blocks: &MetadataBlocks) -> Vec<String> {
    let creators = xmp_roots.iter().flat_map(|root| root.get_field_items(CREATOR)).filter_map(XmpValue::get_text);
    creators.chain(read_iim_texts(blocks, iim::BYLINE)).chain(read_exif_text(blocks, ifd::ARTIST)).unique().collect()
}
