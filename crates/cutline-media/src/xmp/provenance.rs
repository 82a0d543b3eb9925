//! The tag by which Cutline recognises the regions and names that it has written.
//!
//! It is stored in standard text fields, because tools that copy metadata drop unknown fields. Its format is
//! `cutline-<region number>-<guess|confirmed>-<name checksum>[-image<image checksum>][-listed]`.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use crate::{bytes::read_array, hash::hash_image_data};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Provenance {
    /// Whether an editor confirmed the name. Otherwise it is a prediction.
    pub is_confirmed: bool,
    /// Whether Cutline also added the name to `PersonInImage`.
    pub is_listed: bool,
    /// The checksum of the name as written. A region that has been renamed since counts as external.
    pub name_checksum: u32,
    /// The checksum of the image data in which an editor confirmed the name. If it still matches, the photo has not been
    /// cropped or mirrored since.
    pub image_checksum: Option<u32>,
}

impl Provenance {
    pub fn parse(text: &str) -> Option<Provenance> {
        let parts = text.strip_prefix("cutline-")?.split('-').collect_vec();
        let [_region_number, state, checksum, flags @ ..] = &parts[..] else { return None };
        let name_checksum = u32::from_str_radix(checksum, 16).ok()?;
        let image_checksum = flags.iter().find_map(|flag| u32::from_str_radix(flag.strip_prefix("image")?, 16).ok());
        let (is_confirmed, is_listed) = (*state == "confirmed", flags.contains(&"listed"));
        Some(Provenance { is_confirmed, is_listed, name_checksum, image_checksum })
    }

    /// `region_number` makes the result unique within the image, as IPTC requires of a region id.
    pub fn format_id(&self, region_number: usize) -> String {
        let state = if self.is_confirmed { "confirmed" } else { "guess" };
        let image = self.image_checksum.map(|checksum| format!("-image{checksum:08x}")).unwrap_or_default();
        let flags = if self.is_listed { "-listed" } else { "" };
        format!("cutline-{region_number}-{state}-{:08x}{image}{flags}", self.name_checksum)
    }
}

pub fn compute_image_checksum(file: &[u8]) -> u32 {
    u32::from_be_bytes(read_array(&hash_image_data(file), 0).expect("the hash has 32 bytes"))
}

/// Returns a CRC-32 that ignores case, punctuation and word order, so that "Ana Voss" and "VOSS, Ana" agree.
pub fn compute_name_checksum(name: &str) -> u32 {
    let name = name.nfkc().collect::<String>().to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut crc = flate2::Crc::new();
    crc.update(words.sorted().join(" ").as_bytes());
    crc.sum()
}
