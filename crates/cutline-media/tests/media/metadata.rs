//! Reading captions, names and regions.

use cutline_media::read_metadata;
use cutline_test_support::{
    containers::{
        append_webp_chunk, build_tiff, insert_exif, insert_iim, insert_jpeg_segment, insert_png_chunk, insert_xmp,
    },
    encodings::encode_oriented_jpeg,
    exiftool::rewrite_file,
    metadata::{build_description, build_description_exif, build_iim, build_iptc_region, build_mwg_region, build_xmp},
    photos::{create_blank_image, encode_image, encode_jpeg},
};
use image::ImageFormat::{Png, WebP};
use itertools::Itertools;

use crate::fixtures::{build_compressed_xmp_text, build_raw_iptc_profile};

fn encode_blank_jpeg() -> Vec<u8> {
    encode_jpeg(&create_blank_image())
}

fn read_caption(file: &[u8]) -> Option<String> {
    read_metadata(file).caption
}

/// Returns the only region as `[x, y, w, h]`, in percent.
#[track_caller]
fn read_region_percent(file: &[u8]) -> [i32; 4] {
    let rect = read_metadata(file).regions.into_iter().exactly_one().unwrap().rect;
    [rect.x, rect.y, rect.w, rect.h].map(|value| (value * 100.0).round() as i32)
}

#[test]
fn caption_precedence_is_xmp_then_iim_then_exif() {
    let with_exif = insert_exif(&encode_blank_jpeg(), &build_description_exif("Mia Lind waves"));
    assert_eq!(read_caption(&with_exif).unwrap(), "Mia Lind waves");
    let with_iim = insert_iim(&with_exif, &build_iim(b"Bo Lind\0", false));
    assert_eq!(read_caption(&with_iim).unwrap(), "Bo Lind");
    let items = r#"<r:li xml:lang="de">Ana und Bo</r:li><r:li xml:lang="x-default">Ana &amp; Bo</r:li>"#;
    assert_eq!(read_caption(&insert_xmp(&with_iim, &build_description(items))).unwrap(), "Ana & Bo");
}

#[test]
fn blank_or_malformed_xmp_caption_falls_back_to_iim() {
    let with_exif = insert_exif(&encode_blank_jpeg(), &build_description_exif("Mia Lind waves"));
    let with_iim = insert_iim(&with_exif, &build_iim(b"Bo Lind\0", false));
    for items in ["<r:li> </r:li>", "<r:li>Ana"] {
        assert_eq!(read_caption(&insert_xmp(&with_iim, &build_description(items))).unwrap(), "Bo Lind");
    }
}

#[test]
fn iim_character_set_declaration_is_ignored() {
    for declares_utf8 in [false, true] {
        for caption in [&b"\xC5se \xD8deg\xE5rd"[..], "Åse Ødegård".as_bytes()] {
            let file = insert_iim(&encode_blank_jpeg(), &build_iim(caption, declares_utf8));
            assert_eq!(read_caption(&file).unwrap(), "Åse Ødegård");
        }
    }
}

#[test]
fn caption_is_read_from_every_container() {
    let caption = "Bo Müller waves";
    let packet = build_xmp(&build_description(&format!("<r:li>{caption}</r:li>"))).into_bytes();
    let (exif, iim) = (build_description_exif(caption), build_iim(caption.as_bytes(), true));
    let [png, webp] = [Png, WebP].map(|format| encode_image(&create_blank_image(), format));
    let insert_portion = |jpeg: &[u8], offset: usize, portion: &[u8]| {
        let [length, offset] = [packet.len(), offset].map(|value| (value as u32).to_be_bytes());
        let signature = b"http://ns.adobe.com/xmp/extension/\0";
        insert_jpeg_segment(jpeg, 0xE1, &[signature, &[b'A'; 32], &length, &offset, portion])
    };
    let build_tiff_with_field = |tag, bytes: &[u8]| build_tiff((1, 1), &[(262, &[1])], &[(tag, bytes)], &[0]);
    let files = [
        insert_portion(&insert_portion(&encode_blank_jpeg(), 0, &packet[..99]), 99, &packet[99..]),
        insert_png_chunk(&png, b"iTXt", &build_compressed_xmp_text(&packet)),
        insert_png_chunk(&png, b"tEXt", &build_raw_iptc_profile(&iim)),
        insert_png_chunk(&png, b"eXIf", &exif),
        append_webp_chunk(&webp, b"XMP ", &packet),
        append_webp_chunk(&webp, b"EXIF", &exif),
        build_tiff_with_field(700, &packet),
        build_tiff_with_field(33723, &iim),
        build_tiff_with_field(270, caption.as_bytes()),
    ];
    for (index, file) in files.iter().enumerate() {
        assert_eq!(read_caption(file).as_deref(), Some(caption), "file {index}");
    }
}

#[test]
fn placeholder_description_is_not_a_caption() {
    for text in ["      ", "ACME", "ACME DIGITAL CAMERA   ", "Created with GIMP", "DCIM/100MEDIA/DJI_0042.JPG"] {
        assert_eq!(read_caption(&insert_exif(&encode_blank_jpeg(), &build_description_exif(text))), None, "{text}");
    }
}

#[test]
fn bylines_are_read_from_xmp_iim_and_exif() {
    let assignments = [
        "-XMP-dc:Creator=Mia Holm",
        "-XMP-dc:Creator=Per Dahl/NTB",
        "-IPTC:By-line=Mia Holm",
        "-IPTC:By-line=Åse Ødegård",
        "-EXIF:Artist=Cy Orr",
    ];
    let metadata = read_metadata(&rewrite_file(&encode_blank_jpeg(), &assignments));
    assert_eq!(metadata.bylines, ["Mia Holm", "Per Dahl/NTB", "Åse Ødegård", "Cy Orr"]);
}

#[test]
fn non_image_has_no_caption() {
    assert_eq!(read_caption(b"not an image"), None);
}

#[test]
fn mwg_region_is_positioned_by_its_center() {
    let file = insert_xmp(&encode_blank_jpeg(), &build_mwg_region("Ana Voss", [0.5, 0.5, 0.2, 0.2]));
    assert_eq!(read_region_percent(&file), [40, 40, 20, 20]);
}

#[test]
fn iptc_region_is_positioned_by_its_corner() {
    let file = insert_xmp(&encode_blank_jpeg(), &build_iptc_region("Ana Voss", [0.5, 0.5, 0.2, 0.2]));
    assert_eq!(read_region_percent(&file), [50, 50, 20, 20]);
}

#[test]
fn orientation_is_applied_to_regions() {
    let top_left_region = build_mwg_region("Ana Voss", [0.1, 0.2, 0.2, 0.4]);
    for (orientation, expected) in [(6, [60, 0, 40, 20]), (8, [0, 80, 40, 20])] {
        let file = insert_xmp(&encode_oriented_jpeg(&create_blank_image(), orientation), &top_left_region);
        assert_eq!(read_region_percent(&file), expected);
    }
}

#[test]
fn name_of_out_of_bounds_region_is_listed_in_people() {
    let people = "<i:PersonInImage><r:Bag><r:li>Bo Lind</r:li></r:Bag></i:PersonInImage>";
    let region = build_mwg_region("Ana Voss", [3.0, 0.5, 0.2, 0.2]);
    let metadata = read_metadata(&insert_xmp(&encode_blank_jpeg(), &format!("{people}{region}")));
    assert_eq!(metadata.people, ["Bo Lind", "Ana Voss"]);
    assert!(metadata.regions.is_empty());
}

#[test]
fn xmp_that_exceeds_parser_limits_is_ignored() {
    let oversized = build_xmp(&format!("{}{}", " ".repeat(17 << 20), build_description("<r:li>Ana Voss</r:li>")));
    let with_entity =
        format!("<!DOCTYPE r [<!ENTITY a 'Ana Voss'>]>{}", build_xmp(&build_description("<r:li>&a;</r:li>")));
    let deeply_nested = build_xmp(&"<d:description>".repeat(200_000));
    let png = encode_image(&create_blank_image(), Png);
    for packet in [oversized, with_entity, deeply_nested] {
        assert_eq!(read_caption(&insert_png_chunk(&png, b"iTXt", &build_compressed_xmp_text(packet.as_bytes()))), None);
    }
}
