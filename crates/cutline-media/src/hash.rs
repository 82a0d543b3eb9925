//! A hash that identifies an image regardless of edits to its metadata.

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::{
    container::{
        ifd::{self, Ifd},
        jpeg,
        jpeg_scans::{END_MARKER, find_unterminated_image},
        png, read_metadata_blocks, webp,
    },
    format::Format,
};

/// The length of the longest layout field, a 16-bit palette.
const MAX_LAYOUT_VALUES: usize = 3 << 16;

/// Returns the SHA-256 of the orientation and the encoded image data, without decoding it. If the image data cannot be
/// told from the metadata, the hash covers all of `file`.
pub fn hash_image_data(file: &[u8]) -> Vec<u8> {
    let Ok(format) = Format::detect(file) else { return Sha256::digest(file).to_vec() };
    let mut hasher = Sha256::new_with_prefix([read_metadata_blocks(format, file).read_orientation().to_exif()]);
    match format {
        Format::Jpeg => {
            let terminated = find_unterminated_image(file).map(|image| [image, &END_MARKER].concat());
            let file = terminated.as_deref().unwrap_or(file);
            let segments = jpeg::parse_segments(file).map(|segment| (segment.kind, segment.span));
            for ((marker, span), (_, next_span)) in segments.tuple_windows() {
                match marker {
                    // The entropy-coded data follows the scan header.
                    jpeg::START_OF_SCAN => hasher.update(&file[span.start..next_span.start]),
                    // Application segments and comments.
                    0xE0..=0xEF | 0xFE => {}
                    _ => hasher.update(&file[span]),
                }
            }
        }
        Format::Png => png::parse_chunks(file)
            .filter(|chunk| matches!(&chunk.kind, b"IHDR" | b"PLTE" | b"tRNS" | b"IDAT"))
            .for_each(|chunk| hasher.update(chunk.data)),
        Format::WebP => {
            webp::parse_chunks(file).filter(webp::is_image_data).for_each(|chunk| hasher.update(chunk.data));
        }
        Format::Tiff => {
            if hash_tiff(&mut hasher, file).is_none() {
                hasher.update(file);
            }
        }
        // These store metadata in the same box as the image data.
        #[cfg(feature = "heif")]
        Format::Heic | Format::Avif => hasher.update(file),
    }
    hasher.finalize().to_vec()
}

/// Returns `None` if the strips or tiles are missing, out of bounds, or longer in total than the file.
fn hash_tiff(hasher: &mut Sha256, file: &[u8]) -> Option<()> {
    let ifd = Ifd::parse_first(file)?;
    for tag in ifd::LAYOUT_TAGS {
        hasher.update(tag.to_le_bytes());
        ifd.get_integers(tag).take(MAX_LAYOUT_VALUES).for_each(|value| hasher.update((value as u64).to_le_bytes()));
    }
    // Without this budget, overlapping strips could take time quadratic in the file size.
    let mut remaining_bytes = file.len();
    for (offset, length) in ifd.chunk_locations() {
        remaining_bytes = remaining_bytes.checked_sub(length)?;
        hasher.update(file.get(offset..)?.get(..length)?);
    }
    (remaining_bytes < file.len()).then_some(())
}
