//! JPEG files without an end-of-image marker.

use cutline_media::{PhotoError, decode_photo, hash_image_data};
use cutline_test_support::{
    encodings::encode_all_variants,
    photos::{create_blank_image, encode_jpeg, load_ana},
};
use image::imageops;

use crate::helpers::{LIMITS, decode_upright, embed_sample_tags, read_trusted_names};

/// The sample is from libjpeg, whose progressive files have refinement scans.
fn list_complete_files() -> Vec<(&'static str, Vec<u8>)> {
    let mut files = encode_all_variants(&imageops::thumbnail(&load_ana(0), 48, 48));
    files.retain(|(label, _)| label.contains("JPEG"));
    files.push(("libjpeg", include_bytes!("samples/progressive.jpg").into()));
    files
}

fn strip_end_marker(file: &[u8]) -> &[u8] {
    file.strip_suffix(b"\xFF\xD9").unwrap()
}

#[test]
fn complete_image_is_decoded_and_tagged_whatever_follows_it() {
    let second_image = encode_jpeg(&create_blank_image());
    let trailers = [&b""[..], b"\xFF", &[0; 500], &[0xFF; 500], b"Image_UTC_Data\xFF\xE1\x7F\0SEFT", &second_image];
    for (label, complete) in list_complete_files() {
        for (index, trailer) in trailers.into_iter().enumerate() {
            let file = [strip_end_marker(&complete), trailer].concat();
            assert_eq!(decode_photo(&file, LIMITS).err(), None, "{label}, trailer {index}");
            let tagged = embed_sample_tags(&file);
            assert!(decode_upright(&tagged) == decode_upright(&complete), "{label}, trailer {index}");
            assert_eq!(read_trusted_names(&tagged).0, "Bo Müller", "{label}, trailer {index}");
        }
    }
}

#[test]
fn file_that_lacks_pixels_is_rejected_at_every_length() {
    for (label, complete) in list_complete_files() {
        // The loss of part of the last block does not always change a pixel.
        for length in 20..complete.len() - 32 {
            let error = decode_photo(&complete[..length], LIMITS).err();
            assert_eq!(error, Some(PhotoError::Truncated), "{label}: {length} of {}", complete.len());
        }
    }
}

#[test]
fn truncated_file_with_zero_padding_is_rejected() {
    let mut file = encode_jpeg(&load_ana(0));
    file.truncate(file.len() / 2);
    file.resize(1 << 20, 0);
    assert_eq!(decode_photo(&file, LIMITS).err(), Some(PhotoError::Truncated));
}

#[test]
fn hash_covers_the_last_scan() {
    let [first, second] = [0, 1].map(|index| encode_jpeg(&load_ana(index)));
    assert_eq!(hash_image_data(strip_end_marker(&first)), hash_image_data(&first));
    assert_ne!(hash_image_data(strip_end_marker(&first)), hash_image_data(strip_end_marker(&second)));
}
