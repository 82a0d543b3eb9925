//! Replaces the copies of the caption in IIM and EXIF, which some programs prefer to the XMP. No copy is added.

mod iim;

use itertools::Itertools;

use self::iim::replace_iim_caption;
use super::{
    error::{Result, XmpWriteError},
    jpeg::{encode_segment, update_mpf_index},
    png,
    splice::apply_splices,
    webp,
};
use crate::{
    container::{
        self, EXIF_SIGNATURE,
        ifd::{self, Ifd},
        jpeg::{APP1, APP13, PHOTOSHOP_SIGNATURE, parse_header_segments},
        png::{MAX_INFLATED_BYTES, decode_raw_profile, read_text_chunk},
    },
    format::Format,
};

/// The part of a block of Photoshop resources that one JPEG segment holds.
const MAX_RESOURCE_BYTES: usize = 65_533 - PHOTOSHOP_SIGNATURE.len();

pub fn replace_legacy_captions(format: Format, file: &[u8], caption: &str) -> Result<Vec<u8>> {
    match format {
        Format::Jpeg => replace_in_jpeg(file, caption),
        Format::Png => replace_in_png(file, caption),
        Format::WebP => replace_in_webp(file, caption),
        Format::Tiff => Ok(replace_in_tiff(file, caption)),
        #[cfg(feature = "heif")]
        Format::Heic | Format::Avif => Err(XmpWriteError::UnsupportedFormat(format.media_type())),
    }
}

/// Returns `None` if `block` has no description. The text is UTF-8, as the Metadata Working Group recommends.
fn replace_exif_caption(block: &[u8], caption: &str) -> Option<Vec<u8>> {
    let (signature, tiff) = block.split_at(if block.starts_with(EXIF_SIGNATURE) { EXIF_SIGNATURE.len() } else { 0 });
    let mut output =
        Ifd::parse_first(tiff)?.replace_bytes(ifd::IMAGE_DESCRIPTION, &[caption.as_bytes(), &[0]].concat())?;
    output.splice(..0, signature.iter().copied());
    Some(output)
}

fn replace_in_jpeg(file: &[u8], caption: &str) -> Result<Vec<u8>> {
    let find_segments = |marker, signature| {
        parse_header_segments(file).filter(move |segment| segment.kind == marker && segment.data.starts_with(signature))
    };
    let mut splices = Vec::new();
    for segment in find_segments(APP1, EXIF_SIGNATURE) {
        // EXIF cannot span segments, so a description that does not fit is left empty.
        let encode = |text| encode_segment(APP1, &[&replace_exif_caption(segment.data, text)?]).ok();
        splices.extend(encode(caption).or_else(|| encode("")).map(|bytes| (segment.span.clone(), bytes)));
    }
    let segments = find_segments(APP13, PHOTOSHOP_SIGNATURE).collect_vec();
    let resources = segments.iter().map(|segment| &segment.data[PHOTOSHOP_SIGNATURE.len()..]).collect_vec().concat();
    if let Some(resources) = replace_iim_caption(&resources, caption) {
        let offset = segments[0].span.start;
        for part in resources.chunks(MAX_RESOURCE_BYTES) {
            splices.push((offset..offset, encode_segment(APP13, &[PHOTOSHOP_SIGNATURE, part])?));
        }
        splices.extend(segments.into_iter().map(|segment| (segment.span, Vec::new())));
    }
    splices.extend(update_mpf_index(file, &splices));
    Ok(apply_splices(file, splices))
}

/// Also removes PNG's own `Description`, whose chunk may be limited to Latin-1.
fn replace_in_png(file: &[u8], caption: &str) -> Result<Vec<u8>> {
    let (mut splices, mut remaining_bytes) = (Vec::new(), MAX_INFLATED_BYTES);
    for chunk in container::png::parse_chunks(file) {
        let keyword = chunk.data.split(|&byte| byte == 0).next().unwrap_or_default();
        let mut replace_in_profile = |name: &[u8], replace: fn(&[u8], &str) -> Option<Vec<u8>>| {
            let profile = replace(&decode_raw_profile(read_text_chunk(&chunk, &mut remaining_bytes)?)?, caption)?;
            let text = format!("\n{:8}\n{}\n", profile.len(), hex::encode(&profile));
            Some(png::encode_chunk(b"tEXt", &[keyword, b"\0\n", name, text.as_bytes()].concat()))
        };
        let replacement = match (&chunk.kind, keyword.strip_prefix(b"Raw profile type ")) {
            (b"eXIf", _) => replace_exif_caption(chunk.data, caption).map(|exif| png::encode_chunk(b"eXIf", &exif)),
            (_, Some(name @ (b"iptc" | b"8bim"))) => replace_in_profile(name, replace_iim_caption),
            (_, Some(name @ (b"exif" | b"APP1"))) => replace_in_profile(name, replace_exif_caption),
            (b"tEXt" | b"zTXt" | b"iTXt", _) if keyword == b"Description" => Some(Ok(Vec::new())),
            _ => None,
        };
        splices.extend(replacement.transpose()?.map(|bytes| (chunk.span, bytes)));
    }
    Ok(apply_splices(file, splices))
}

fn replace_in_webp(file: &[u8], caption: &str) -> Result<Vec<u8>> {
    let (riff, trailer) = webp::split_trailer(file)?;
    let mut splices = Vec::new();
    for chunk in container::webp::parse_chunks(riff).filter(|chunk| &chunk.kind == b"EXIF") {
        let Some(exif) = replace_exif_caption(chunk.data, caption) else { continue };
        // Some writers omit the padding of the last chunk.
        splices.push((chunk.span.start..chunk.span.end.min(riff.len()), webp::encode_chunk(b"EXIF", &exif)?));
    }
    let riff = apply_splices(riff, splices);
    let content = riff.get(8..).ok_or(XmpWriteError::CorruptContainer)?;
    Ok([&webp::encode_chunk(b"RIFF", content)?, trailer].concat())
}

fn replace_in_tiff(file: &[u8], caption: &str) -> Vec<u8> {
    let file = replace_exif_caption(file, caption).unwrap_or_else(|| file.into());
    [ifd::IIM, ifd::PHOTOSHOP].into_iter().fold(file, |file, tag| {
        let replace = |ifd: Ifd| ifd.replace_bytes(tag, &replace_iim_caption(ifd.get_bytes(tag)?, caption)?);
        Ifd::parse_first(&file).and_then(replace).unwrap_or(file)
    })
}
