//! Replacing the caption in XMP, IIM and EXIF.

use std::io::Cursor;

use cutline_media::{PhotoTags, build_sidecar, embed_tags, read_metadata};
use cutline_test_support::{
    containers::build_jpeg_segment,
    exiftool::{read_tags, rewrite_file, run_exiftool},
    metadata::build_description_exif,
    photos::{create_blank_image, encode_jpeg},
};
use image::ImageFormat;
use memchr::memmem;
use serde_json::Value;

use crate::fixtures::{build_big_endian_tiff, build_multi_picture_jpeg};

const OLD_CAPTIONS: [&str; 6] = [
    "-XMP-dc:Description=Robnson speaks.",
    "-XMP-dc:Description-de=Robnson spricht.",
    "-XMP-tiff:ImageDescription=Robnson speaks.",
    "-IPTC:Caption-Abstract=Robnson speaks.",
    "-EXIF:ImageDescription=Robnson speaks.",
    "-EXIF:Artist=Jo Orr",
];

fn create_tags(caption: &str) -> PhotoTags {
    PhotoTags { caption: Some(caption.into()), ..PhotoTags::default() }
}

fn build_jpeg(arguments: &[&str]) -> Vec<u8> {
    rewrite_file(&encode_jpeg(&create_blank_image()), &[&OLD_CAPTIONS, arguments].concat())
}

fn list_captions(file: &[u8]) -> [Value; 3] {
    let tags = read_tags(file);
    ["Description", "Caption-Abstract", "ImageDescription"].map(|key| tags.0[key].clone())
}

#[test]
fn caption_is_replaced_in_every_format() {
    let files = [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::WebP, ImageFormat::Tiff].map(|format| {
        let mut file = Cursor::new(Vec::new());
        create_blank_image().write_to(&mut file, format).unwrap();
        file.into_inner()
    });
    for file in files.into_iter().chain([build_big_endian_tiff()]) {
        let file = rewrite_file(&file, &OLD_CAPTIONS);
        for caption in ["Bo", "Bo waves.", "Robinson Canó <left> & 李明 speak.\nA second line."] {
            let output = embed_tags(&file, &create_tags(caption)).unwrap();
            for (before, after) in list_captions(&file).into_iter().zip(list_captions(&output)) {
                assert!(after == caption || before.is_null(), "{after}");
            }
            assert!(memmem::find(&output, b"Robnson").is_none());
            assert_eq!(read_metadata(&output).caption.unwrap(), caption);
            assert_eq!(read_tags(&output).0["Artist"], "Jo Orr");
        }
    }
}

#[test]
fn caption_is_added_only_to_the_xmp() {
    let output = embed_tags(&encode_jpeg(&create_blank_image()), &create_tags("Bo waves.")).unwrap();
    assert_eq!(list_captions(&output), ["Bo waves.".into(), Value::Null, Value::Null]);
}

#[test]
fn sidecar_has_only_the_new_caption() {
    let sidecar = build_sidecar(&build_jpeg(&[]), &create_tags("Bo waves.")).unwrap();
    assert_eq!(read_tags(&sidecar).0["Description"], "Bo waves.");
    assert!(memmem::find(&sidecar, b"Robnson").is_none());
}

#[test]
fn iim_in_a_legacy_encoding_keeps_its_other_values() {
    let file = build_jpeg(&["-IPTC:City=Tromsø"]);
    for (caption, expected) in [("Bo Müller waves.", "Bo Müller waves.".into()), ("李明 waves.", Value::Null)] {
        let tags = read_tags(&embed_tags(&file, &create_tags(caption)).unwrap());
        assert_eq!((&tags.0["City"], &tags.0["Caption-Abstract"]), (&"Tromsø".into(), &expected));
    }
}

#[test]
fn iim_digest_stays_current() {
    let tags = read_tags(&embed_tags(&build_jpeg(&["-IPTCDigest=new"]), &create_tags("Bo waves.")).unwrap());
    assert_eq!(tags.0["IPTCDigest"].as_str().unwrap(), tags.0["CurrentIPTCDigest"]);
}

#[test]
fn long_caption_is_complete_only_in_the_xmp() {
    let caption = "李".repeat(22_000);
    let output = embed_tags(&build_jpeg(&[]), &create_tags(&caption)).unwrap();
    assert_eq!(list_captions(&output), [caption, "李".repeat(666), String::new()]);
}

#[test]
fn multi_picture_index_includes_the_growth_of_the_exif() {
    let pictures = build_multi_picture_jpeg(&encode_jpeg(&create_blank_image()));
    let exif = build_jpeg_segment(0xE1, &[b"Exif\0\0", &build_description_exif("Robnson speaks.")]);
    let file = [&pictures[..20], &exif, &pictures[20..]].concat();
    let output = embed_tags(&file, &create_tags("Robinson Cano speaks at great length.")).unwrap();
    let [before, after] = [&file, &output].map(|file| {
        let primary_length = run_exiftool(file, &["-b", "-MPImage1:MPImageLength"]);
        file.len() - str::from_utf8(&primary_length).unwrap().parse::<usize>().unwrap()
    });
    assert_eq!(after, before);
}
