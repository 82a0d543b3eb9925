//! Extracts the caption, names and face regions from a photo's metadata.

mod bylines;
mod caption;
mod people;
mod placeholder;
mod text;

use cutline_core::decode_text;
use itertools::Itertools;
use memchr::memchr;

pub use self::people::NamedRegion;
use self::{
    bylines::read_bylines,
    caption::read_caption,
    people::{People, read_people},
};
use crate::{
    container::{MetadataBlocks, read_metadata_blocks},
    format::Format,
    xmp::value::{MAX_PACKETS, XmpValue, parse_packet},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PhotoMetadata {
    /// From XMP, or else IIM, or else EXIF.
    pub caption: Option<String>,
    /// The creators in XMP, IIM and EXIF, as written. A value may include an agency, or several people.
    pub bylines: Vec<String>,
    /// The people whom the file lists as pictured, without a location. They may also appear in `regions`.
    pub people: Vec<String>,
    pub regions: Vec<NamedRegion>,
    /// Those of `people` who have a region that is outside the image, or was recorded for another aspect ratio.
    pub stale_names: Vec<String>,
    /// The names that Cutline wrote into the file as predictions. They are kept out of `people` and `regions`, where
    /// they would count as evidence for themselves.
    pub predicted_names: Vec<String>,
}

/// Reads the metadata embedded in `file`. Corrupt metadata is treated as absent.
pub fn read_metadata(file: &[u8]) -> PhotoMetadata {
    let Ok(format) = Format::detect(file) else { return PhotoMetadata::default() };
    parse_blocks(&read_metadata_blocks(format, file), format, file)
}

/// Like [`read_metadata`], but the XMP `sidecar` takes precedence, because it is edited later than its photo. Its
/// caption overrides the embedded one, and if it names anybody, its names replace all embedded ones.
pub fn read_metadata_with_sidecar(file: &[u8], sidecar: Option<&str>) -> PhotoMetadata {
    let embedded = read_metadata(file);
    let (Some(sidecar), Ok(format)) = (sidecar, Format::detect(file)) else { return embedded };
    let blocks = MetadataBlocks { xmp: vec![sidecar.as_bytes().into()], ..MetadataBlocks::default() };
    let external = parse_blocks(&blocks, format, file);
    let caption = external.caption.clone().or_else(|| embedded.caption.clone());
    let bylines = external.bylines.iter().chain(&embedded.bylines).unique().cloned().collect();
    let has_no_names = external.people.is_empty() && external.regions.is_empty() && external.predicted_names.is_empty();
    PhotoMetadata { caption, bylines, ..if has_no_names { embedded } else { external } }
}

fn parse_blocks(blocks: &MetadataBlocks, format: Format, file: &[u8]) -> PhotoMetadata {
    let packets = blocks.xmp.iter().take(MAX_PACKETS);
    let packets: Vec<_> = packets.filter_map(|packet| Some(decode_text(&packet[memchr(b'<', packet)?..]))).collect();
    let documents: Vec<_> = packets.iter().filter_map(|packet| parse_packet(packet)).collect();
    let xmp_roots: Vec<_> = documents.iter().map(XmpValue::find_root).collect();
    let People { names, regions, stale_names, predicted_names } = read_people(&xmp_roots, format, file);
    let (caption, bylines) = (read_caption(&xmp_roots, blocks), read_bylines(&xmp_roots, blocks));
    PhotoMetadata { caption, bylines, people: names, regions, stale_names, predicted_names }
}
