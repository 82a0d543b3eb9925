//! Writing into the various forms and encodings of an XMP packet.

use cutline_media::XmpWriteError;
use cutline_test_support::{
    exiftool::{read_tags, rewrite_file},
    metadata::build_xmpmeta,
    photos::{create_blank_image, encode_jpeg},
};

use crate::{
    fixtures::{LEFT_FACE, SAMPLE_NAMES, build_jpeg_with_packet, create_predicted_tag, create_sample_tags},
    helpers::{build_face_sidecar, embed_face_tags, embed_sample_tags, read_trusted_names},
};

/// The XMP has an unescaped ampersand.
fn build_jpeg_with_malformed_xmp() -> Vec<u8> {
    let description = "<rdf:Description rdf:about=''><ps:Credit>Lind & Orr</ps:Credit></rdf:Description>";
    build_jpeg_with_packet(build_xmpmeta(description))
}

#[test]
fn markup_in_names_is_escaped() {
    let names = ["<b>Ana</b> & \"Bo\" 'Ace'", "]]></rdf:li><!-- &amp;", "李伟 𠮷田", "Ana\u{1}Voss\u{ffff}"];
    let expected = [names[0], names[1], names[2], "Ana Voss"];
    let (file, tags) = (encode_jpeg(&create_blank_image()), names.map(|name| create_predicted_tag(name, LEFT_FACE)));
    let output = embed_face_tags(&file, &tags).unwrap();
    assert_eq!(read_tags(&output).name_lists(), [expected; 3]);
    assert_eq!(read_tags(&build_face_sidecar(&file, &tags).unwrap()).name_lists(), [expected; 3]);
    assert_eq!(read_trusted_names(&rewrite_file(&output, &["-XMP:Rating=3"])), Default::default());
}

#[test]
fn names_are_appended_to_every_array_form() {
    let build_packet =
        |rest: &str| build_xmpmeta(&format!("<rdf:Description rdf:about='uuid:1'{rest}</rdf:Description>"));
    let rdf = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
    let without_people = [
        String::new(),
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'/>".into(),
        format!("<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='{rdf}' /></x:xmpmeta>\0"),
        build_packet("><ext:PersonInImage/><ext:ImageRegion><rdf:Bag/></ext:ImageRegion><rs:Regions/>"),
        build_packet("><rs:Regions rdf:parseType='Resource'><rs:RegionList><rdf:Seq/></rs:RegionList></rs:Regions>"),
    ];
    let with_mia = [
        build_packet(" ext:PersonInImage='Mia Lind' ps:Credit='Oslo Photo'>"),
        build_packet("><ext:PersonInImage>Mia Lind</ext:PersonInImage>"),
        build_packet("><ext:PersonInImage><rdf:Bag><rdf:li>Mia Lind</rdf:li><!-- < --></rdf:Bag></ext:PersonInImage>"),
    ];
    for (packets, expected_people) in
        [(&without_people[..], &SAMPLE_NAMES[..]), (&with_mia, &["Mia Lind", "Ana Voss", "Bo Müller"])]
    {
        for packet in packets {
            let file = build_jpeg_with_packet(packet);
            for output in [embed_sample_tags(&file), build_face_sidecar(&file, &create_sample_tags()).unwrap()] {
                assert_eq!(
                    read_tags(&output).name_lists(),
                    [expected_people, &SAMPLE_NAMES, &SAMPLE_NAMES],
                    "{packet}"
                );
            }
            // ExifTool would refuse to edit a packet whose descriptions differ in `rdf:about`.
            assert_eq!(read_trusted_names(&rewrite_file(&embed_sample_tags(&file), &["-XMP:Rating=3"])).0, "Bo Müller");
        }
    }
}

#[test]
fn windows_1252_packet_keeps_its_encoding() {
    let packet = build_xmpmeta("<rdf:Description rdf:about='' ps:City='Tromsø'/>");
    let output = embed_sample_tags(&build_jpeg_with_packet(encoding_rs::WINDOWS_1252.encode(&packet).0));
    assert!(memchr::memmem::find(&output, b"'Troms\xF8'").is_some());
    assert_eq!(read_tags(&output).name_lists(), [SAMPLE_NAMES; 3]);
    assert_eq!(read_trusted_names(&output), ("Bo Müller".into(), String::new()));
}

#[test]
fn packet_in_another_legacy_encoding_keeps_its_bytes() {
    let city = encoding_rs::SHIFT_JIS.encode("東京、大阪").0;
    let template = build_xmpmeta("<rdf:Description rdf:about='' ps:City='#CITY#'/>");
    let (before, after) = template.split_once("#CITY#").unwrap();
    let output = embed_sample_tags(&build_jpeg_with_packet([before.as_bytes(), &city, after.as_bytes()].concat()));
    assert!(memchr::memmem::find(&output, &city).is_some());
}

#[test]
fn malformed_xmp_is_not_overwritten() {
    assert_eq!(
        embed_face_tags(&build_jpeg_with_malformed_xmp(), &create_sample_tags()),
        Err(XmpWriteError::InvalidXmp)
    );
}

#[test]
fn sidecar_is_built_despite_malformed_xmp() {
    let sidecar = build_face_sidecar(&build_jpeg_with_malformed_xmp(), &create_sample_tags()).unwrap();
    assert_eq!(read_tags(&sidecar).name_lists(), [SAMPLE_NAMES; 3]);
}
