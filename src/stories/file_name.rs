//! The name of a story's file, as stored and as sent in `Content-Disposition`.

use crate::http::urls::encode_segment;

/// Leaves room for an extension within the 255 bytes that most file systems allow.
const MAX_FILE_NAME_BYTES: usize = 248;

/// Removes directories, control characters, and the directional marks that can disguise an extension.
pub fn sanitize_file_name(path: &str) -> Option<String> {
    let is_invisible = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let name = path.rsplit(['/', '\\']).next()?.replace(is_invisible, "");
    let name = name[..name.floor_char_boundary(MAX_FILE_NAME_BYTES)].trim();
    name.contains(|c| c != '.').then(|| name.into())
}

/// Appends the extension of `media_type` unless `file_name` has it, so that a photo is never saved as a page or program.
pub fn format_photo_disposition(file_name: Option<&str>, media_type: &str) -> String {
    let name = file_name.map(|name| match strip_extension(name, media_type) {
        Some(_) => name.into(),
        None => format!("{name}.{}", list_extensions(media_type)[0]),
    });
    format_disposition("inline", name)
}

/// A browser must not render a sidecar: the photo's XMP is untrusted XML, and may contain scripts.
pub fn format_sidecar_disposition(file_name: Option<&str>, media_type: &str) -> String {
    let stem = file_name.map(|name| strip_extension(name, media_type).unwrap_or(name));
    format_disposition("attachment", stem.map(|stem| format!("{stem}.xmp")))
}

/// Returns `None` unless `file_name` has an extension of `media_type`.
fn strip_extension<'a>(file_name: &'a str, media_type: &str) -> Option<&'a str> {
    let (stem, extension) = file_name.rsplit_once('.')?;
    list_extensions(media_type).iter().any(|known| known.eq_ignore_ascii_case(extension)).then_some(stem)
}

fn list_extensions(media_type: &str) -> Vec<&str> {
    match media_type.trim_start_matches("image/") {
        "jpeg" => vec!["jpg", "jpeg", "jpe", "jfif"],
        "tiff" => vec!["tif", "tiff"],
        "heic" => vec!["heic", "heif", "hif"],
        subtype => vec![subtype],
    }
}

/// As in RFC 6266: `filename*` has the exact name, and `filename` an ASCII substitute for clients that ignore it.
fn format_disposition(disposition: &str, file_name: Option<String>) -> String {
    let Some(name) = file_name else { return disposition.into() };
    let ascii_name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !" .-_()".contains(c), "_");
    format!("{disposition}; filename=\"{ascii_name}\"; filename*=UTF-8''{}", encode_segment(&name))
}
