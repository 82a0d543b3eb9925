//! Selects the caption among the XMP, IIM and EXIF descriptions.

use itertools::Itertools;

use super::{
    placeholder::PlaceholderDetector,
    text::{read_exif_text, read_iim_texts},
};
use crate::{
    container::{MetadataBlocks, ifd, iim},
    xmp::{schema::DESCRIPTION, value::XmpValue},
};

/// Returns the first description that is not a placeholder, trying XMP, then IIM, then EXIF.
pub fn read_caption(xmp_roots: &[XmpValue], blocks: &MetadataBlocks) -> Option<String> {
    let camera_name = [ifd::MAKE, ifd::MODEL].into_iter().filter_map(|tag| read_exif_text(blocks, tag)).join(" ");
    let detector = PlaceholderDetector::new(&camera_name);
    // Some tools append a description, or a whole packet, instead of replacing it, so the last one is the newest.
    let xmp_descriptions = xmp_roots.iter().flat_map(|root| root.get_fields(DESCRIPTION)).collect_vec();
    xmp_descriptions
        .into_iter()
        .rev()
        .filter_map(XmpValue::get_text)
        .chain(read_iim_texts(blocks, iim::CAPTION))
        .chain(read_exif_text(blocks, ifd::IMAGE_DESCRIPTION))
        .find(|caption| !detector.is_placeholder(caption))
}
