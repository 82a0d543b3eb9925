//! Tags and files that several test modules use.

use std::io::Write;

use cutline_core::Rect;
use cutline_media::FaceTag;
use cutline_test_support::{
    containers::{build_jpeg_segment, build_xmp_segment},
    metadata::build_xmpmeta,
    photos::{create_blank_image, encode_jpeg},
};
use flate2::{Compression, write::ZlibEncoder};

pub const LEFT_FACE: Rect = Rect { x: 0.1, y: 0.2, w: 0.25, h: 0.3 };
pub const RIGHT_FACE: Rect = Rect { x: 0.6, y: 0.1, w: 0.2, h: 0.4 };
/// The names of [`create_sample_tags`].
pub const SAMPLE_NAMES: [&str; 2] = ["Ana Voss", "Bo Müller"];

pub fn create_predicted_tag(name: &str, rect: Rect) -> FaceTag {
    FaceTag { name: name.into(), rect, is_confirmed: false }
}

/// Returns a prediction for the left face and a confirmation for the right one.
pub fn create_sample_tags() -> [FaceTag; 2] {
    let [predicted, confirmed] = SAMPLE_NAMES;
    [
        create_predicted_tag(predicted, LEFT_FACE),
        FaceTag { name: confirmed.into(), rect: RIGHT_FACE, is_confirmed: true },
    ]
}

pub fn compress_zlib(data: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

/// Builds the payload of a compressed `iTXt` chunk.
pub fn build_compressed_xmp_text(packet: &[u8]) -> Vec<u8> {
    [&b"XML:com.adobe.xmp\0\x01\0\0\0"[..], &compress_zlib(packet)].concat()
}

/// Builds the payload of a `tEXt` chunk with IIM `records`, in ImageMagick's format.
pub fn build_raw_iptc_profile(records: &[u8]) -> Vec<u8> {
    format!("Raw profile type iptc\0\niptc\n{:8}\n{}\n", records.len(), hex::encode(records)).into()
}

/// Builds a blank JPEG with `segments` after its JFIF segment.
pub fn build_jpeg_with_segments(segments: &[u8]) -> Vec<u8> {
    let jpeg = encode_jpeg(&create_blank_image());
    [&jpeg[..20], segments, &jpeg[20..]].concat()
}

pub fn build_jpeg_with_packet(packet: impl AsRef<[u8]>) -> Vec<u8> {
    build_jpeg_with_segments(&build_xmp_segment(packet.as_ref()))
}

/// Builds a Multi-Picture Format JPEG, as for a gain map. Its XMP is between the index and `second_image`.
pub fn build_multi_picture_jpeg(second_image: &[u8]) -> Vec<u8> {
    const INDEX_OFFSET: usize = 28;
    let build_primary = |length: usize| {
        let entries = [0x2003_0000, length, 0, 0, 0, second_image.len(), length.saturating_sub(INDEX_OFFSET), 0];
        let entries = entries.map(|value| (value as u32).to_be_bytes()).concat();
        let index = b"MPF\0MM\0*\0\0\0\x08\0\x01\xB0\x02\0\x07\0\0\0\x20\0\0\0\x1A\0\0\0\0";
        let segments = [build_jpeg_segment(0xE2, &[index, &entries]), build_xmp_segment(build_xmpmeta("").as_bytes())];
        build_jpeg_with_segments(&segments.concat())
    };
    [&build_primary(build_primary(0).len()), second_image].concat()
}

/// Builds a TIFF of two grey pixels whose directory precedes the image data.
pub fn build_big_endian_tiff() -> Vec<u8> {
    let fields = [(256, 2), (257, 1), (258, 8), (259, 1), (262, 1), (273, 110), (278, 1), (279, 2)];
    let entries = fields.map(|(tag, value): (u16, u16)| [tag, 3, 0, 1, value, 0].map(u16::to_be_bytes).concat());
    [b"MM\0*\0\0\0\x08\0\x08", &entries.concat()[..], &[0, 0, 0, 0, 40, 200]].concat()
}
