//! Removing the file's own names from faces that an editor has decided about.

use cutline_core::Rect;
use cutline_media::{DetectedFace, FaceTag, PhotoTags, build_sidecar, embed_tags};
use cutline_test_support::{
    exiftool::{read_tags, rewrite_file},
    metadata::build_xmpmeta,
    photos::{create_blank_image, encode_jpeg},
};

use crate::{
    fixtures::{LEFT_FACE, RIGHT_FACE, build_jpeg_with_packet},
    helpers::read_trusted_names,
};

/// Each face is undecided (`None`), rejected (`Some("")`) or confirmed with a name.
fn create_tags(decisions: &[(Rect, Option<&str>)]) -> PhotoTags {
    let face_tags = decisions.iter().filter_map(|&(rect, name)| {
        Some(FaceTag { name: name.filter(|name| !name.is_empty())?.into(), rect, is_confirmed: true })
    });
    let faces = decisions.iter().map(|&(rect, name)| DetectedFace { rect, is_decided: name.is_some() });
    PhotoTags { face_tags: face_tags.collect(), faces: faces.collect(), caption: None }
}

fn build_jpeg(arguments: &[&str]) -> Vec<u8> {
    rewrite_file(&encode_jpeg(&create_blank_image()), arguments)
}

/// Other software has tagged the left face as Ana Voss and the right one as Bo Lind, in every schema.
fn build_tagged_jpeg() -> Vec<u8> {
    build_jpeg(&[
        "-RegionInfo={RegionList=[{Type=Face,Name=Ana Voss,Area={X=0.22,Y=0.35,W=0.2,H=0.3,Unit=normalized}},\
         {Type=Face,Name=Bo Lind,Area={X=0.7,Y=0.3,W=0.2,H=0.4,Unit=normalized}}]}",
        "-RegionInfoMP={Regions=[{PersonDisplayName=Ana Voss,Rectangle=0.1|, 0.2|, 0.2|, 0.3},\
         {PersonDisplayName=Ana Voss},{PersonDisplayName=Bo Lind,Rectangle=0.6|, 0.1|, 0.2|, 0.4}]}",
        "-ImageRegion={PersonInImage=[Ana Voss],\
         RegionBoundary={RbShape=rectangle,RbUnit=relative,RbX=0.05,RbY=0.1,RbW=0.4,RbH=0.9}}",
        "-PersonInImage=VOSS, Ana",
        "-PersonInImage=Bo Lind",
        "-PersonInImageWDetails={PersonName=Ana Voss,PersonId=[Q1]}",
        "-XMP-mediapro:People=Ana Voss; Bo Lind",
        "-Personality=Ana Voss",
    ])
}

#[track_caller]
fn assert_only_ana_is_removed(tags: &PhotoTags, expected_names: &[&str]) {
    let file = build_tagged_jpeg();
    for output in [embed_tags(&file, tags).unwrap(), build_sidecar(&file, tags).unwrap()] {
        let tags = read_tags(&output);
        assert!(!tags.0.to_string().contains("Ana"), "{tags:?}");
        assert_eq!(tags.name_lists(), [expected_names, &expected_names[1..], expected_names]);
        assert_eq!(tags.0["RegionInfoMP"]["Regions"][0]["PersonDisplayName"], "Bo Lind");
        assert_eq!(tags.0["People"][0], "Bo Lind");
    }
}

#[test]
fn corrected_face_has_only_the_new_name() {
    let tags = create_tags(&[(LEFT_FACE, Some("Mia Holm")), (RIGHT_FACE, None)]);
    assert_only_ana_is_removed(&tags, &["Bo Lind", "Mia Holm"]);
}

#[test]
fn rejected_face_has_no_name() {
    assert_only_ana_is_removed(&create_tags(&[(LEFT_FACE, Some("")), (RIGHT_FACE, None)]), &["Bo Lind"]);
}

#[test]
fn swapped_names_stay_listed() {
    let tags = create_tags(&[(LEFT_FACE, Some("Bo Lind")), (RIGHT_FACE, Some("Ana Voss"))]);
    let output = read_tags(&embed_tags(&build_tagged_jpeg(), &tags).unwrap());
    assert_eq!(output.name_lists(), [["VOSS, Ana", "Bo Lind"], ["Bo Lind", "Ana Voss"], ["Bo Lind", "Ana Voss"]]);
}

#[test]
fn region_with_the_confirmed_name_is_kept() {
    let (file, tags) = (build_tagged_jpeg(), create_tags(&[(LEFT_FACE, Some("Ana Voss")), (RIGHT_FACE, None)]));
    assert_eq!(embed_tags(&file, &tags).unwrap(), file);
}

#[test]
fn region_around_several_faces_is_kept() {
    let file = build_jpeg(&["-RegionInfo={RegionList=[{Type=Face,Name=Ana Voss,Area={X=0.5,Y=0.5,W=1,H=1}}]}"]);
    let tags = create_tags(&[(LEFT_FACE, Some("")), (RIGHT_FACE, None)]);
    assert_eq!(embed_tags(&file, &tags).unwrap(), file);
}

#[test]
fn listed_name_is_replaced_if_the_only_face_is_somebody_else() {
    let packet = build_xmpmeta("<rdf:Description rdf:about='' ext:PersonInImage='Ana Voss'/>");
    for file in [build_jpeg(&["-PersonInImage=Ana Voss"]), build_jpeg_with_packet(packet)] {
        let output = embed_tags(&file, &create_tags(&[(LEFT_FACE, Some("Mia Holm"))])).unwrap();
        assert_eq!(read_tags(&output).name_lists(), [["Mia Holm"]; 3]);
    }
}

#[test]
fn listed_person_without_a_visible_face_is_kept() {
    let file = build_jpeg(&["-PersonInImage=Ana Voss", "-PersonInImage=Bo Lind"]);
    for decision in ["", "Bo Lind"] {
        let output = embed_tags(&file, &create_tags(&[(LEFT_FACE, Some(decision))])).unwrap();
        assert_eq!(read_trusted_names(&output).1, "Ana Voss, Bo Lind");
    }
}
