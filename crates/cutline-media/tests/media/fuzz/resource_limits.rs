//! Inputs within the size limits that would take minutes or gigabytes if their cost were not bounded.

use cutline_media::{PhotoError, decode_photo, read_metadata};
use cutline_test_support::{
    containers::{append_webp_chunk, build_png_chunk, build_riff_chunk, build_tiff},
    fuzz::{build_expensive_xml, check_within_limits, repeat_numbered},
    metadata::{build_description, build_xmp},
    photos::{encode_image, encode_jpeg},
};
use image::ImageFormat::{Png, WebP};

use super::{
    invariants::{check_reading, check_writing},
    seeds::{
        ANIMATION_FRAME_HEADER, LOSSY_WEBP, build_animated_webp, build_extended_webp, build_raw_tiff, create_tiny_image,
    },
};
use crate::{
    fixtures::{build_compressed_xmp_text, compress_zlib},
    helpers::LIMITS,
};

const JPEG_COMPRESSION: u32 = 7;
const DEFLATE_COMPRESSION: u32 = 8;

/// The image must decode, whether or not its metadata is usable.
fn assert_bounded_read_and_write(file: Vec<u8>) {
    assert_eq!(check_within_limits([file.clone()], check_reading), 1);
    check_within_limits([file], check_writing);
}

fn assert_rejected_as_corrupt(file: Vec<u8>) {
    assert_eq!(
        check_within_limits([file], |file| matches!(decode_photo(file, LIMITS), Err(PhotoError::Corrupt(_)))),
        1
    );
}

fn build_webp_with_properties(properties: &str) -> Vec<u8> {
    append_webp_chunk(&encode_image(&create_tiny_image(), WebP), b"XMP ", build_xmp(properties).as_bytes())
}

/// Builds a greyscale TIFF, 16 pixels wide, with one strip per row. All strips point at `data`.
fn build_tiff_with_shared_strips(row_count: u32, compression: u32, data: &[u8], declared_length: usize) -> Vec<u8> {
    let scalars = [(256, 16), (257, row_count), (258, 8), (259, compression), (262, 1), (278, 1)];
    let arrays = [(273, 8), (279, declared_length as u32)].map(|(tag, value)| (tag, vec![value; row_count as usize]));
    build_raw_tiff(scalars.map(|(tag, value)| (tag, vec![value])).into_iter().chain(arrays).collect(), data)
}

#[test]
fn excessive_xml_attributes_and_namespaces_have_bounded_cost() {
    for markup in build_expensive_xml() {
        assert_bounded_read_and_write(build_webp_with_properties(&markup));
    }
}

#[test]
fn large_realistic_xmp_is_read() {
    let attributes = repeat_numbered(" xmlns:p#='urn:#'", 40) + &repeat_numbered(" d:setting#='1'", 1_000);
    let ancestors = "<r:li>xmp.did:0</r:li>".repeat(150_000);
    let history = format!("<d:history{attributes}><r:Bag>{ancestors}</r:Bag></d:history>");
    let caption = build_description(&format!("<r:li>Ana {}</r:li>", "=".repeat(9_000)));
    assert!(read_metadata(&build_webp_with_properties(&(history + &caption))).caption.is_some());
}

#[test]
fn many_packets_have_bounded_cost() {
    let chunk = build_png_chunk(b"iTXt", &build_compressed_xmp_text(build_xmp(&"<a/>".repeat(4_000)).as_bytes()));
    let png = encode_image(&create_tiny_image(), Png);
    assert_bounded_read_and_write([&png[..33], &chunk.repeat(1_000), &png[33..]].concat());
}

#[test]
fn many_regions_have_bounded_cost() {
    // All regions have the same name, and none intersects another.
    let regions = (0..60_000).map(|index| {
        let (x, y) = (f64::from(index % 250) / 250.0 + 0.002, f64::from(index / 250) / 250.0 + 0.002);
        format!("<r:li m:Name='A' m:Type='Face'><m:Area a:x='{x:.3}' a:y='{y:.3}' a:w='.001' a:h='.001'/></r:li>")
    });
    let (regions, padding) = (regions.collect::<String>(), "<a/>".repeat(100_000));
    let property = format!("<m:Regions><m:RegionList><r:Bag>{regions}</r:Bag></m:RegionList>{padding}</m:Regions>");
    assert_eq!(check_within_limits([build_webp_with_properties(&property)], check_reading), 1);
}

#[test]
fn long_camera_name_and_caption_have_bounded_cost() {
    // Each word of the caption is the last word of the camera name.
    let (camera_name, caption) = (repeat_numbered("a# ", 100_000), "a99999 ".repeat(100_000));
    let fields = [(270, caption.as_bytes()), (271, camera_name.as_bytes())];
    assert_bounded_read_and_write(build_tiff((1, 1), &[(262, &[1])], &fields, &[0]));
}

#[test]
fn tiff_strip_with_oversized_jpeg_is_rejected() {
    let mut strip = encode_jpeg(&create_tiny_image());
    let frame_offset = memchr::memmem::find(&strip, b"\xFF\xC0").unwrap();
    strip[frame_offset + 5..][..4].copy_from_slice(&[0x3F, 0xFF, 0x3F, 0xFF]);
    assert_rejected_as_corrupt(build_tiff_with_shared_strips(2, JPEG_COMPRESSION, &strip, strip.len()));
}

#[test]
fn tiff_strips_that_share_many_empty_deflate_blocks_are_rejected() {
    let row = compress_zlib(&[0; 16]);
    let padded = [&row[..2], &b"\0\0\0\xFF\xFF".repeat(400_000), &row[2..]].concat();
    for declared_length in [padded.len(), 9] {
        assert_rejected_as_corrupt(build_tiff_with_shared_strips(
            60_000,
            DEFLATE_COMPRESSION,
            &padded,
            declared_length,
        ));
    }
}

#[test]
fn blank_tiff_strips_may_share_data() {
    let row = compress_zlib(&[0; 16]);
    assert!(decode_photo(&build_tiff_with_shared_strips(60_000, DEFLATE_COMPRESSION, &row, row.len()), LIMITS).is_ok());
}

#[test]
fn webp_frame_with_mismatched_size_is_rejected() {
    for size in [[0xFF, 0x3F, 0xFF, 0x3F], [39, 0, 24, 0]] {
        let mut bitstream = LOSSY_WEBP[20..].to_vec();
        bitstream[6..10].copy_from_slice(&size);
        let vp8_chunk = build_riff_chunk(b"VP8 ", &bitstream);
        let frame = [&ANIMATION_FRAME_HEADER[..], &build_riff_chunk(b"ALPH", &[0; 961]), &vp8_chunk].concat();
        assert_rejected_as_corrupt(build_extended_webp(0, &[vp8_chunk]));
        assert_rejected_as_corrupt(build_animated_webp(&frame));
    }
}
