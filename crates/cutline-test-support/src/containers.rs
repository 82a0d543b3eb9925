//! Builds segments and chunks, and inserts them into JPEG, PNG, WebP and TIFF files.

use std::io::Cursor;

use tiff::{encoder::TiffEncoder, tags::Tag};

use crate::metadata::build_xmp;

const APP1: u8 = 0xE1;
const APP13: u8 = 0xED;
const XMP_SIGNATURE: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
/// The length of a PNG's signature and `IHDR` chunk.
const PNG_HEADER_LENGTH: usize = 33;

pub fn contains_text(file: &[u8], text: &str) -> bool {
    memchr::memmem::find(file, text.as_bytes()).is_some()
}

/// Builds a segment whose payload is the concatenation of `parts`.
pub fn build_jpeg_segment(marker: u8, parts: &[&[u8]]) -> Vec<u8> {
    let data = parts.concat();
    [&[0xFF, marker][..], &u16::try_from(data.len() + 2).unwrap().to_be_bytes(), &data].concat()
}

pub fn build_xmp_segment(packet: &[u8]) -> Vec<u8> {
    build_jpeg_segment(APP1, &[XMP_SIGNATURE, packet])
}

/// Inserts a segment directly after the start-of-image marker.
pub fn insert_jpeg_segment(jpeg: &[u8], marker: u8, parts: &[&[u8]]) -> Vec<u8> {
    [&jpeg[..2], &build_jpeg_segment(marker, parts), &jpeg[2..]].concat()
}

pub fn insert_exif(jpeg: &[u8], exif: &[u8]) -> Vec<u8> {
    insert_jpeg_segment(jpeg, APP1, &[b"Exif\0\0", exif])
}

/// Inserts IIM `records` as the second of two Photoshop resources.
pub fn insert_iim(jpeg: &[u8], records: &[u8]) -> Vec<u8> {
    let other_resource = b"8BIM\x03\xED\0\0\0\0\0\x01x\0";
    let length = (records.len() as u32).to_be_bytes();
    insert_jpeg_segment(jpeg, APP13, &[b"Photoshop 3.0\0", other_resource, b"8BIM\x04\x04\0\0", &length, records])
}

/// Inserts the packet that [`build_xmp`] builds from `properties`.
pub fn insert_xmp(jpeg: &[u8], properties: &str) -> Vec<u8> {
    insert_jpeg_segment(jpeg, APP1, &[XMP_SIGNATURE, build_xmp(properties).as_bytes()])
}

pub fn build_png_chunk(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let (body, mut crc) = ([&kind[..], data].concat(), flate2::Crc::new());
    crc.update(&body);
    [&(data.len() as u32).to_be_bytes()[..], &body, &crc.sum().to_be_bytes()].concat()
}

/// Inserts a chunk directly after `IHDR`.
pub fn insert_png_chunk(png: &[u8], kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    [&png[..PNG_HEADER_LENGTH], &build_png_chunk(kind, data), &png[PNG_HEADER_LENGTH..]].concat()
}

pub fn build_riff_chunk(kind: &[u8], data: &[u8]) -> Vec<u8> {
    [kind, &(data.len() as u32).to_le_bytes(), data, &[0][..data.len() % 2]].concat()
}

pub fn append_webp_chunk(webp: &[u8], kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    build_riff_chunk(b"RIFF", &[&webp[8..], &build_riff_chunk(kind, data)].concat())
}

/// Builds an uncompressed TIFF with one strip. It has 8 bits per sample unless `short_fields` overrides that.
pub fn build_tiff(
    size: (u32, u32),
    short_fields: &[(u16, &[u16])],
    byte_fields: &[(u16, &[u8])],
    strip: &[u8],
) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut directory = encoder.image_directory().unwrap();
    let strip_offset = directory.write_data(strip).unwrap() as u32;
    for (tag, value) in [
        (Tag::ImageWidth, size.0),
        (Tag::ImageLength, size.1),
        (Tag::BitsPerSample, 8),
        (Tag::StripOffsets, strip_offset),
        (Tag::StripByteCounts, strip.len() as u32),
    ] {
        directory.write_tag(tag, value).unwrap();
    }
    for &(tag, values) in short_fields {
        directory.write_tag(Tag::from_u16_exhaustive(tag), values).unwrap();
    }
    for &(tag, bytes) in byte_fields {
        directory.write_tag(Tag::from_u16_exhaustive(tag), bytes).unwrap();
    }
    directory.finish().unwrap();
    file.into_inner()
}
