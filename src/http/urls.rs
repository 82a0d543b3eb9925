//! The relative URLs that responses link to, and the segments of URLs.

use cutline_core::{FaceId, decode_text};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// All but the unreserved characters of RFC 3986.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub fn format_story_url(story_id: &str) -> String {
    format!("/v1/stories/{}", encode_segment(story_id))
}

pub fn format_crop_url(face_id: FaceId) -> String {
    format!("/v1/faces/{face_id}/image")
}

pub fn encode_segment(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// The last path segment of an absolute or relative `url`, percent-decoded. It is empty if there is no path.
pub fn decode_last_segment(url: &str) -> String {
    let location = url.split(['?', '#']).next().unwrap_or_default();
    let path = location.split_once("://").map_or(location, |(_, rest)| rest.split_once('/').unwrap_or_default().1);
    let segment = path.rsplit('/').next().unwrap_or_default();
    decode_text(&Vec::from_iter(percent_decode_str(segment))).trim().into()
}
