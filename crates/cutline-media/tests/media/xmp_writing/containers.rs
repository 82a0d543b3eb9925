//! Writing preserves the image data and the other metadata in each format.

use std::io::Cursor;

use cutline_media::{XmpWriteError, hash_image_data, read_metadata};
use cutline_test_support::{
    containers::{build_jpeg_segment, contains_text},
    exiftool::{read_tags, rewrite_file, run_exiftool},
    metadata::build_xmpmeta,
    photos::{create_blank_image, encode_image, encode_jpeg},
};
use image::{
    DynamicImage,
    ImageFormat::{self, Jpeg, Png, Tiff, WebP},
    Rgb, RgbImage, Rgba, RgbaImage,
};
use tiff::encoder::{TiffEncoder, colortype::RGB8};

use crate::{
    fixtures::{
        LEFT_FACE, RIGHT_FACE, SAMPLE_NAMES, build_big_endian_tiff, build_jpeg_with_packet, build_jpeg_with_segments,
        build_multi_picture_jpeg, create_predicted_tag, create_sample_tags,
    },
    helpers::{build_face_sidecar, embed_face_tags, embed_sample_tags, read_trusted_names},
};

const FORMATS: [ImageFormat; 4] = [Jpeg, Png, WebP, Tiff];
const TRAILER: &str = "an editor's trailer!";

/// ExifTool arguments for the metadata that a photographer and an agency would add.
const EXTERNAL_METADATA: [&str; 9] = [
    "-n",
    "-Orientation=6",
    "-Artist=Jo Orr",
    "-XMP:Description=Mia Lind & friends",
    "-XMP:Credit=Oslo Photo",
    "-XMP:PersonInImage=Mia Lind",
    "-RegionInfo={AppliedToDimensions={W=24,H=16,Unit=pixel},\
        RegionList=[{Type=Face,Name=Mia Lind,Area={X=0.5,Y=0.9,W=0.1,H=0.1,Unit=normalized}}]}",
    "-ImageRegion=[{RegionBoundary={RbShape=rectangle,RbUnit=relative,RbX=0.45,RbY=0.85,RbW=0.1,RbH=0.1},\
        PersonInImage=[Mia Lind]}]",
    "-XMP:Subject=harbour",
];
const EXTERNAL_AND_SAMPLE_NAMES: [&str; 3] = ["Mia Lind", "Ana Voss", "Bo Müller"];

fn create_gradient() -> RgbImage {
    RgbImage::from_fn(24, 16, |x, y| Rgb([x as u8 * 10, y as u8 * 15, 90]))
}

/// Decodes with the `image` crate, independently of `decode_photo`.
fn decode_reference(file: &[u8]) -> DynamicImage {
    // The crate decodes BigTIFF, but does not detect it.
    image::load_from_memory_with_format(file, image::guess_format(file).unwrap_or(Tiff)).unwrap()
}

fn build_files_without_metadata() -> Vec<Vec<u8>> {
    let mut translucent_webp = Cursor::new(Vec::new());
    RgbaImage::from_pixel(24, 16, Rgba([9, 90, 200, 128])).write_to(&mut translucent_webp, WebP).unwrap();
    let mut big_tiff = Cursor::new(Vec::new());
    TiffEncoder::new_big(&mut big_tiff).unwrap().write_image::<RGB8>(24, 16, &create_gradient()).unwrap();
    let files = FORMATS.map(|format| encode_image(&create_gradient(), format));
    files.into_iter().chain([translucent_webp.into_inner(), big_tiff.into_inner(), build_big_endian_tiff()]).collect()
}

fn build_file_with_external_metadata(format: ImageFormat) -> Vec<u8> {
    [rewrite_file(&encode_image(&create_gradient(), format), &EXTERNAL_METADATA), TRAILER.into()].concat()
}

/// Builds a packet of `byte_count` bytes, nearly all of them in the `History` property.
fn build_large_packet(byte_count: usize) -> String {
    let build_packet = |history: &str| {
        build_xmpmeta(&format!(
            r#"<rdf:Description rdf:about="" ps:Credit="Oslo Photo"><ps:History>{history}</ps:History></rdf:Description>"#
        ))
    };
    build_packet(&"x".repeat(byte_count - build_packet("").len()))
}

#[test]
fn file_without_metadata_gains_only_the_tags() {
    for file in build_files_without_metadata() {
        let output = embed_sample_tags(&file);
        let tags = read_tags(&output);
        assert_eq!(tags.name_lists(), [SAMPLE_NAMES; 3], "{tags:?}");
        tags.assert_other_tags_unchanged(&read_tags(&file));
        assert_eq!(decode_reference(&output), decode_reference(&file));
    }
}

#[test]
fn embedding_is_idempotent() {
    for file in build_files_without_metadata().into_iter().chain(FORMATS.map(build_file_with_external_metadata)) {
        let output = embed_sample_tags(&file);
        assert_eq!(embed_sample_tags(&output), output);
    }
}

#[test]
fn empty_tag_list_leaves_untagged_file_unchanged() {
    for file in build_files_without_metadata() {
        assert_eq!(embed_face_tags(&file, &[]).unwrap(), file);
    }
}

#[test]
fn empty_tag_list_removes_previous_tags() {
    for file in build_files_without_metadata() {
        assert!(!contains_text(&embed_face_tags(&embed_sample_tags(&file), &[]).unwrap(), "Voss"));
    }
}

#[test]
fn external_metadata_is_preserved() {
    for format in FORMATS {
        let file = build_file_with_external_metadata(format);
        let output = embed_sample_tags(&file);
        let (before, after) = (read_tags(&file), read_tags(&output));
        assert_eq!(after.name_lists(), [EXTERNAL_AND_SAMPLE_NAMES; 3], "{format:?}");
        assert_eq!(after.iptc_regions()[0], before.iptc_regions()[0]);
        assert_eq!(after.mwg_regions()[0], before.mwg_regions()[0]);
        after.assert_other_tags_unchanged(&before);
        assert_eq!(decode_reference(&output), decode_reference(&file));
        assert!(contains_text(&output, TRAILER));
        assert_eq!(read_trusted_names(&output), ("Bo Müller, Mia Lind".into(), "Mia Lind".into()));
        assert!(read_metadata(&output).regions[0].rect.iou(&RIGHT_FACE) > 0.999);
    }
}

#[test]
fn removing_tags_restores_the_original() {
    for format in FORMATS {
        let file = build_file_with_external_metadata(format);
        let restored = embed_face_tags(&embed_sample_tags(&file), &[]).unwrap();
        // A TIFF's packet has moved to the end of the file, so only its tags can be compared.
        assert!(if format == Tiff { read_tags(&restored) == read_tags(&file) } else { restored == file }, "{format:?}");
    }
}

#[test]
fn sidecar_matches_embedded_xmp() {
    for format in FORMATS {
        let output = embed_sample_tags(&build_file_with_external_metadata(format));
        let (embedded, sidecar) =
            (read_tags(&output), read_tags(&build_face_sidecar(&output, &create_sample_tags()).unwrap()));
        assert_eq!(sidecar.iptc_regions(), embedded.iptc_regions());
        assert_eq!(sidecar.mwg_regions(), embedded.mwg_regions());
        assert_eq!(sidecar.people(), embedded.people());
        assert_eq!(["FileType", "Credit", "Validate"].map(|key| &sidecar.0[key]), ["XMP", "Oslo Photo", "0 0 0"]);
    }
}

#[test]
fn removed_name_leaves_no_bytes_after_exiftool_edit() {
    for format in FORMATS {
        let tagged = embed_sample_tags(&encode_image(&create_gradient(), format));
        let edited = rewrite_file(&tagged, &["-XMP:Credit=Oslo Photo"]);
        let output = embed_face_tags(&edited, &create_sample_tags()[1..]).unwrap();
        assert_eq!(read_tags(&output).name_lists(), [["Bo Müller"]; 3]);
        assert!(!contains_text(&output, "Voss"), "{format:?}");
    }
}

#[test]
fn jpeg_overflow_moves_to_extended_xmp() {
    // Moving the names is enough for the smaller packet. The larger one must move `History`.
    for (byte_count, is_history_in_main) in [(64_000, true), (65_500, false)] {
        let file = build_jpeg_with_packet(build_large_packet(byte_count));
        let output = embed_sample_tags(&file);
        let tags = read_tags(&output);
        assert_eq!(tags.name_lists(), [SAMPLE_NAMES; 3]);
        tags.assert_other_tags_unchanged(&read_tags(&file));
        assert_eq!(read_trusted_names(&output), ("Bo Müller".into(), String::new()));
        let main = run_exiftool(&output, &["-api", "ExtendedXMP=0", "-Credit", "-History"]);
        assert_eq!((contains_text(&main, "Oslo Photo"), contains_text(&main, "xxx")), (true, is_history_in_main));
        let second_output = embed_sample_tags(&output);
        assert!(second_output.len() == output.len() && read_tags(&second_output) == tags);
    }
}

#[test]
fn padding_is_removed_before_xmp_is_extended() {
    let padded = format!("{}{}<?xpacket end='w'?>", build_xmpmeta(""), " ".repeat(65_000));
    let output = embed_sample_tags(&build_jpeg_with_packet(padded));
    assert_eq!(read_tags(&output).name_lists(), [SAMPLE_NAMES; 3]);
    assert!(!contains_text(&output, "HasExtendedXMP"));
}

#[test]
fn multi_segment_extended_xmp_survives_exiftool_edit() {
    let history = format!("-XMP-photoshop:History={}", "x".repeat(100_000));
    let file = rewrite_file(&encode_jpeg(&create_gradient()), &[&EXTERNAL_METADATA[..], &[&history]].concat());
    let many_tags: Vec<_> =
        (0..200).map(|index| create_predicted_tag(&format!("Ana Voss {index}"), LEFT_FACE)).collect();
    let output = embed_face_tags(&file, &many_tags).unwrap();
    let tags = read_tags(&output);
    assert_eq!(tags.name_lists().map(|names| names.len()), [201; 3]);
    tags.assert_other_tags_unchanged(&read_tags(&file));

    // ExifTool distributes the properties between the two packets differently.
    let edited = rewrite_file(&output, &["-XMP:Rating=3"]);
    assert_eq!(read_trusted_names(&edited), ("Mia Lind".into(), "Mia Lind".into()));
    for output in [embed_sample_tags(&edited), build_face_sidecar(&edited, &create_sample_tags()).unwrap()] {
        let tags = read_tags(&output);
        assert_eq!(tags.name_lists(), [EXTERNAL_AND_SAMPLE_NAMES; 3]);
        assert_eq!(tags.0["History"].as_str().unwrap().len(), 100_000);
        assert!(!contains_text(&output, "Ana Voss 1"));
    }
}

#[test]
fn multi_picture_index_is_updated() {
    let second_image = encode_jpeg(&create_gradient());
    let output = embed_sample_tags(&build_multi_picture_jpeg(&second_image));
    assert_eq!(run_exiftool(&output, &["-b", "-MPImage2"]), second_image);
    let primary_length = run_exiftool(&output, &["-b", "-MPImage1:MPImageLength"]);
    assert_eq!(primary_length, (output.len() - second_image.len()).to_string().as_bytes());
}

#[test]
fn signed_file_is_not_modified() {
    let manifest = build_jpeg_segment(0xEB, &[b"JP\0\x01\0\0\0\x01\0\0\0\x26jumb\0\0\0\x1Ejumdc2pa"]);
    let file = build_jpeg_with_segments(&manifest);
    assert_eq!(embed_face_tags(&file, &create_sample_tags()), Err(XmpWriteError::Signed));
    assert_eq!(embed_face_tags(&file, &[]), Ok(file));
}

#[test]
fn image_hash_ignores_metadata() {
    for format in FORMATS {
        let file = encode_image(&create_gradient(), format);
        let edited =
            rewrite_file(&embed_sample_tags(&file), &["-XMP:Description=Oslo", "-Artist=Jo Orr", "-Orientation#=1"]);
        assert_eq!(hash_image_data(&edited), hash_image_data(&file), "{format:?}");
    }
}

#[test]
fn image_hash_depends_on_orientation() {
    for format in FORMATS {
        let file = encode_image(&create_gradient(), format);
        assert_ne!(hash_image_data(&rewrite_file(&file, &["-Orientation#=3"])), hash_image_data(&file), "{format:?}");
    }
}

#[test]
fn image_hash_depends_on_encoded_data() {
    let mut retouched = create_gradient();
    retouched[(23, 15)] = Rgb([0, 0, 255]);
    let hash_encoded = |image: &RgbImage, format| hash_image_data(&encode_image(image, format));
    for format in FORMATS {
        assert_ne!(hash_encoded(&retouched, format), hash_encoded(&create_gradient(), format), "{format:?}");
    }
    assert_ne!(hash_encoded(&create_blank_image(), Jpeg), hash_encoded(&create_blank_image(), Png));
}
