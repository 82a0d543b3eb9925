//! Files that are truncated, too large, unsupported or corrupt.

use cutline_media::{DecodeLimits, PhotoError, decode_photo};
use cutline_test_support::{
    containers::{build_png_chunk, build_tiff, insert_jpeg_segment},
    photos::{create_blank_image, encode_image, encode_jpeg, load_ana},
};
use image::ImageFormat::{Jpeg, Png, Tiff, WebP};

use crate::helpers::{LIMITS, expect_rejection};

/// Builds a JPEG whose frame header has this `marker` and starts with `payload_prefix`.
fn build_jpeg_with_frame_header(marker: u8, payload_prefix: &[u8]) -> Vec<u8> {
    let mut file = encode_jpeg(&create_blank_image());
    let offset = memchr::memmem::find(&file, b"\xFF\xC0").unwrap();
    file[offset + 1] = marker;
    file[offset + 4..][..payload_prefix.len()].copy_from_slice(payload_prefix);
    file
}

fn build_png_with_declared_size(width: u32, height: u32) -> Vec<u8> {
    let png = encode_image(&create_blank_image(), Png);
    let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 2, 0, 0, 0]].concat();
    [&png[..8], &build_png_chunk(b"IHDR", &header), &png[33..]].concat()
}

#[test]
fn truncated_file_is_rejected() {
    let with_thumbnail = insert_jpeg_segment(&encode_jpeg(&load_ana(0)), 0xE9, &[&encode_jpeg(&create_blank_image())]);
    let files = [Jpeg, Png, WebP, Tiff].map(|format| encode_image(&load_ana(0), format));
    for file in files.into_iter().chain([with_thumbnail]) {
        for length in [20, file.len() / 2, file.len() - 40] {
            // Only decoding shows that the last scan of a JPEG is incomplete.
            let error = match file.starts_with(b"\xFF\xD8") && length > 20 {
                true => decode_photo(&file[..length], LIMITS).err(),
                false => Some(expect_rejection(&file[..length], LIMITS)),
            };
            assert_eq!(error, Some(PhotoError::Truncated), "{length} of {}", file.len());
        }
    }
}

#[test]
fn error_message_identifies_the_file_type() {
    for (file, expected) in [
        (&b""[..], "empty"),
        (b"\n<!DOCTYPE html><title>404</title>", "HTML page"),
        (b"Ana Voss greets Bo Lind", "not an image"),
        (b"GIF89a\x01\0\x01\0", "GIF"),
        (b"\xFF\x0A\0\0", "JPEG XL"),
        (b"\xFF\xD8\xFF\xD9", "corrupt"),
        (&build_jpeg_with_frame_header(0xC1, &[12]), "12-bit JPEG"),
        (&build_tiff((1, 1), &[(254, &[1]), (262, &[1])], &[], &[0]), "raw format"),
        (&build_tiff((1, 1), &[(262, &[8]), (277, &[3])], &[], &[0; 3]), "Lab colour"),
    ] {
        let message = expect_rejection(file, LIMITS).to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn limits_are_exact_and_inclusive() {
    let file = encode_jpeg(&create_blank_image());
    let exact = DecodeLimits { max_bytes: file.len(), max_pixels: 256 * 320 };
    assert!(decode_photo(&file, exact).is_ok());
    let error = expect_rejection(&file, DecodeLimits { max_bytes: exact.max_bytes - 1, ..exact });
    assert!(matches!(error, PhotoError::TooManyBytes { .. }));
    let error = expect_rejection(&file, DecodeLimits { max_pixels: exact.max_pixels - 1, ..exact });
    assert!(matches!(error, PhotoError::TooManyPixels { .. }));
}

#[test]
fn decompression_bomb_is_rejected_from_its_header() {
    let mut webp = encode_image(&create_blank_image(), WebP);
    webp[21..25].copy_from_slice(&(15_999_u32 << 14 | 15_999).to_le_bytes());
    let jpeg = encode_jpeg(&create_blank_image());
    let empty_scans = b"\xFF\xDA\0\x08\x01\x01\0\x01\x3F\0".repeat(64);
    for (file, expected) in [
        (build_jpeg_with_frame_header(0xC0, &[8, 0xFF, 0xFF, 0xFF, 0xFF]), "65535 × 65535"),
        (build_png_with_declared_size(100_000, 100_000), "100000 × 100000"),
        (webp, "16000 × 16000"),
        (build_tiff((u32::MAX, u32::MAX), &[(262, &[1])], &[], &[0]), "exceeds the limit"),
        (build_png_with_declared_size(100_000_000, 1), "a width or height above"),
        (build_tiff((9000, 9000), &[(262, &[1]), (322, &[1]), (323, &[1])], &[], &[0]), "tiles"),
        (build_tiff((9, 9), &[(262, &[1]), (322, &[60_000]), (323, &[60_000])], &[], &[0]), "tiles"),
        (build_tiff((9000, 9000), &[(262, &[2]), (277, &[60_000])], &[], &[0]), "60000"),
        ([&jpeg[..jpeg.len() - 2], &empty_scans, b"\xFF\xD9"].concat(), "scans"),
    ] {
        let message = expect_rejection(&file, LIMITS).to_string();
        assert!(message.contains(expected), "{message}");
    }
}
