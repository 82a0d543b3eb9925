//! The raw metadata of a file, independent of its format.

use std::borrow::Cow;

use image::metadata::Orientation;

use super::ifd::{self, Ifd};

/// The prefix of an EXIF block in a JPEG. Some writers keep it in other formats.
pub const EXIF_SIGNATURE: &[u8] = b"Exif\0\0";

/// The three kinds of metadata, extracted from their container. A corrupt block is treated as absent.
#[derive(Default)]
pub struct MetadataBlocks<'a> {
    /// The main XMP packet, followed by any others.
    pub xmp: Vec<Cow<'a, [u8]>>,
    /// IPTC IIM records, either bare or inside Photoshop resources.
    pub iim: Cow<'a, [u8]>,
    /// EXIF, which has the structure of a TIFF file.
    pub exif: Cow<'a, [u8]>,
}

impl MetadataBlocks<'_> {
    pub fn parse_exif(&self) -> Option<Ifd<'_>> {
        Ifd::parse_first(self.exif.strip_prefix(EXIF_SIGNATURE).unwrap_or(&self.exif))
    }

    pub fn read_orientation(&self) -> Orientation {
        let code = self.parse_exif().and_then(|exif| exif.get_integer(ifd::ORIENTATION));
        code.and_then(|code| Orientation::from_exif(code.try_into().ok()?)).unwrap_or(Orientation::NoTransforms)
    }
}
