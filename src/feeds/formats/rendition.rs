//! The renditions of a picture, and their ranking for analysis.

use std::cmp::Reverse;

use cutline_media::DecodeLimits;
use itertools::Itertools;

use super::vocabulary::extract_code;
use crate::http::urls::decode_last_segment;

/// Providers' names for the uncropped rendition at full resolution.
const FULL_SIZE_NAMES: [&str; 6] = ["original", "highres", "hires", "main", "baseimage", "supplied"];

#[derive(Debug, Default, PartialEq)]
pub struct Rendition {
    pub name: Option<String>,
    pub href: Option<String>,
    /// Superdesk's id for the file.
    pub media_id: Option<String>,
    pub media_type: Option<String>,
    pub width: Option<u64>,
    pub height: Option<u64>,
    pub size_bytes: Option<u64>,
}

impl Rendition {
    /// The last path segment of `href`, percent-decoded.
    pub fn file_name(&self) -> Option<String> {
        self.href.as_deref().map(decode_last_segment)
    }

    /// Whether `media_type` is an image format that is used for photos; `None` if it is missing.
    pub(super) fn is_photo(&self) -> Option<bool> {
        let media_type = self.media_type.as_ref()?.trim().to_ascii_lowercase();
        let subtype = media_type.strip_prefix("image/");
        Some(subtype.is_some_and(|subtype| !subtype.starts_with("gif") && !subtype.starts_with("svg")))
    }

    fn pixel_count(&self) -> Option<u64> {
        Some(self.width?.saturating_mul(self.height?))
    }

    fn has_name(&self, expected: &str) -> bool {
        self.name.as_deref().is_some_and(|name| extract_code(name).eq_ignore_ascii_case(expected))
    }
}

/// Returns the renditions that may be photos: the original first, since a crop may be upscaled beyond it, then by
/// descending size. Those that exceed `limits` come last.
pub fn rank_renditions(renditions: &[Rendition], limits: DecodeLimits) -> Vec<&Rendition> {
    let photos = renditions.iter().filter(|rendition| rendition.is_photo() != Some(false));
    let ranked = photos.sorted_by_key(|rendition| {
        let pixel_count = rendition.pixel_count();
        let is_within_limits =
            pixel_count <= Some(limits.max_pixels) && rendition.size_bytes <= Some(limits.max_bytes as u64);
        let is_full_size_by_name = pixel_count.is_none() && FULL_SIZE_NAMES.iter().any(|name| rendition.has_name(name));
        let is_original = rendition.has_name("original");
        Reverse((
            is_within_limits,
            is_original,
            is_full_size_by_name,
            pixel_count,
            rendition.width,
            rendition.size_bytes,
        ))
    });
    ranked.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rank_example_renditions(max_pixels: u64) -> String {
        let renditions = [
            ("thumbnail", "image/jpeg", Some(10)),
            ("caption", "text/xml", None),
            ("animation", "image/gif", Some(99)),
            ("original", "image/jpg", Some(50)),
            ("crop", "image/jpeg", Some(60)),
            ("rnd:highRes", "image/tiff", None),
        ];
        let renditions = renditions.map(|(name, media_type, side)| Rendition {
            name: Some(name.into()),
            media_type: Some(media_type.into()),
            width: side,
            height: side,
            ..Rendition::default()
        });
        let ranked = rank_renditions(&renditions, DecodeLimits { max_bytes: 1, max_pixels });
        ranked.iter().flat_map(|rendition| &rendition.name).join(" ")
    }

    #[test]
    fn original_ranks_first() {
        assert_eq!(rank_example_renditions(10_000), "original rnd:highRes crop thumbnail");
    }

    #[test]
    fn renditions_that_exceed_a_limit_rank_last() {
        assert_eq!(rank_example_renditions(1_000), "rnd:highRes thumbnail original crop");
    }
}
