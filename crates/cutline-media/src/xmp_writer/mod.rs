//! Writes names, face regions and a caption as XMP, into a photo or a sidecar. The image is never re-encoded, and all
//! metadata that the new tags do not contradict is preserved.

mod edit;
mod error;
mod jpeg;
mod legacy_caption;
mod markup;
mod overruled;
mod packet;
mod people_lists;
mod png;
mod property;
mod removal;
mod splice;
mod tag_writer;
mod tags;
mod tiff;
mod webp;

use self::{error::Result, legacy_caption::replace_legacy_captions, packet::Packet, tag_writer::TagWriter};
pub use self::{
    error::XmpWriteError,
    tags::{DetectedFace, FaceTag, PhotoTags},
};
use crate::{
    container::read_metadata_blocks,
    decode::read_geometry,
    format::Format,
    hash::hash_image_data,
    xmp::{provenance::compute_image_checksum, value::MAX_PACKETS},
};

/// Returns a copy of `file` in which `tags` replace any that Cutline wrote before.
pub fn embed_tags(file: &[u8], tags: &PhotoTags) -> Result<Vec<u8>> {
    let format = Format::detect(file)?;
    let writer = TagWriter::new(tags, read_geometry(format, file)?, compute_image_checksum(file));
    let recaptioned =
        tags.caption.as_deref().map(|caption| replace_legacy_captions(format, file, caption)).transpose()?;
    let input = recaptioned.as_deref().unwrap_or(file);
    let (output, is_signed) = match format {
        Format::Jpeg => (jpeg::write_xmp(input, &writer)?, jpeg::is_signed(file)),
        Format::Png => (png::write_xmp(input, &writer)?, png::is_signed(file)),
        Format::WebP => (webp::write_xmp(input, &writer)?, webp::is_signed(file)),
        Format::Tiff => (tiff::write_xmp(input, &writer)?, tiff::is_signed(file)),
        #[cfg(feature = "heif")]
        Format::Heic | Format::Avif => return Err(XmpWriteError::UnsupportedFormat(format.media_type())),
    };
    if is_signed && output != file {
        return Err(XmpWriteError::Signed);
    }
    // In a corrupt file, the metadata may overlap the image data.
    if hash_image_data(&output) != hash_image_data(file) {
        return Err(XmpWriteError::CorruptContainer);
    }
    Ok(output)
}

/// Returns an XMP sidecar with `tags`. It includes the XMP of `file`, because programs read a sidecar instead of that.
pub fn build_sidecar(file: &[u8], tags: &PhotoTags) -> Result<Vec<u8>> {
    let format = Format::detect(file)?;
    let writer = TagWriter::new(tags, read_geometry(format, file)?, compute_image_checksum(file));
    let write_tags = |packet| {
        let mut packets = vec![packet];
        writer.write_tags(&mut packets).map(|()| packets[0].to_bytes())
    };
    let blocks = read_metadata_blocks(format, file);
    let embedded: Vec<_> = blocks.xmp.iter().take(MAX_PACKETS).filter_map(|bytes| Packet::parse(bytes).ok()).collect();
    // A sidecar is the fallback for XMP that cannot be edited, so such XMP is left out instead of causing an error.
    Packet::merge(&embedded).and_then(write_tags).or_else(|_| write_tags(Packet::new()))
}
