//! Lists of people, and the regions of other vendors.

use cutline_core::Rect;
use cutline_media::{FaceTag, PhotoMetadata, read_metadata};
use cutline_test_support::{
    containers::{contains_text, insert_xmp},
    exiftool::{copy_xmp, read_tags, rewrite_file},
    photos::{create_blank_image, encode_jpeg, load_ana},
};
use itertools::Itertools;

use crate::{
    fixtures::{RIGHT_FACE, create_predicted_tag},
    helpers::{embed_face_tags, embed_sample_tags, read_trusted_names},
};

const REGION_RECT: Rect = Rect { x: 0.1, y: 0.2, w: 0.3, h: 0.4 };

fn write_with_exiftool(assignments: &[&str]) -> Vec<u8> {
    rewrite_file(&encode_jpeg(&create_blank_image()), assignments)
}

/// The ExifTool of Debian 12 predates these tags.
fn read_acdsee_region(assign_type: &str, applied_width: u32) -> PhotoMetadata {
    let regions = format!(
        r#"<s:Regions r:parseType="Resource" xmlns:s="http://ns.acdsee.com/regions/"
            xmlns:sa="http://ns.acdsee.com/sType/Area#" xmlns:sd="http://ns.acdsee.com/sType/Dimensions#">
          <s:AppliedToDimensions sd:w="{applied_width}" sd:h="320" sd:unit="pixel"/>
          <s:RegionList><r:Bag><r:li><r:Description s:Name="Ana Voss" s:Type="Face" s:NameAssignType="{assign_type}">
            <s:DLYArea sa:x="0.25" sa:y="0.4" sa:w="0.3" sa:h="0.4"/>
          </r:Description></r:li></r:Bag></s:RegionList></s:Regions>"#
    );
    read_metadata(&insert_xmp(&encode_jpeg(&create_blank_image()), &regions))
}

#[track_caller]
fn assert_only_region(metadata: PhotoMetadata) {
    let region = metadata.regions.into_iter().exactly_one().unwrap();
    assert!(region.name == "Ana Voss" && region.rect.iou(&REGION_RECT) > 0.99, "{region:?}");
}

#[test]
fn microsoft_region_is_positioned_by_its_corner() {
    let regions = "-RegionInfoMP={Regions=[{PersonDisplayName=Ana Voss,Rectangle=0.1|, 0.2|, 0.3|, 0.4},\
        {PersonDisplayName=Bo Lind},{PersonDisplayName=Cy Orr,Rectangle=0|, 0|, 0|, 0},{Rectangle=0|, 0|, 1|, 1}]}";
    let metadata = read_metadata(&write_with_exiftool(&[regions]));
    assert_eq!(metadata.people, ["Bo Lind", "Cy Orr"]);
    assert!(metadata.stale_names.is_empty());
    assert_only_region(metadata);
}

#[test]
fn acdsee_region_is_positioned_by_its_center() {
    assert_only_region(read_acdsee_region("manual", 256));
}

#[test]
fn acdsee_region_for_another_aspect_ratio_is_stale() {
    let metadata = read_acdsee_region("manual", 512);
    assert_eq!((metadata.regions, metadata.stale_names), (vec![], vec!["Ana Voss".to_owned()]));
}

#[test]
fn acdsee_name_that_no_user_assigned_has_no_region() {
    assert_eq!(read_acdsee_region("denied", 256), PhotoMetadata::default());
    let predicted = read_acdsee_region("auto", 256);
    assert_eq!((predicted.regions, predicted.people), (vec![], vec!["Ana Voss".to_owned()]));
}

#[test]
fn people_are_read_from_every_list() {
    let file = write_with_exiftool(&[
        "-PersonInImageName=Ana Voss",
        "-XMP-mediapro:People=Bo Lind",
        "-XMP-expressionmedia:People=Cy Orr",
        "-XMP-getty:Personality=Mia Holm",
    ]);
    assert_eq!(read_metadata(&file).people, ["Ana Voss", "Bo Lind", "Cy Orr", "Mia Holm"]);
}

fn read_listed_people(value: &str) -> Vec<String> {
    let property = format!("<i:PersonInImage>{}</i:PersonInImage>", value.replace('&', "&amp;"));
    read_metadata(&insert_xmp(&encode_jpeg(&create_blank_image()), &property)).people
}

#[test]
fn value_with_several_people_is_split() {
    for separator in ["; ", ";", " | ", "\n", ", ", " / ", " and ", ", and ", " & "] {
        assert_eq!(read_listed_people(&format!("Ana Voss{separator}Bo Lind")), ["Ana Voss", "Bo Lind"], "{separator}");
    }
    assert_eq!(read_listed_people("Voss, Ana; Lind, Bo;"), ["Voss, Ana", "Lind, Bo"]);
    assert_eq!(read_listed_people("Bo Lind, Jr., Ana Voss"), ["Bo Lind, Jr.", "Ana Voss"]);
}

#[test]
fn name_that_contains_a_separator_is_not_split() {
    for name in ["Voss, Ana", "Bo Lind, Jr.", "Voss, Ana Maria", "van der Berg, Ana Maria", "Ana and Bo Voss"] {
        assert_eq!(read_listed_people(name), [name]);
    }
}

#[test]
fn person_in_a_joined_value_is_not_listed_again() {
    let file = embed_sample_tags(&write_with_exiftool(&["-PersonInImage=Ana Voss; Cy Orr"]));
    assert_eq!(read_tags(&file).people(), ["Ana Voss; Cy Orr", "Bo Müller"]);
}

#[test]
fn confirmed_name_with_a_separator_stays_one_person() {
    let tag = FaceTag { name: "Ana Voss, Prime Minister".into(), rect: REGION_RECT, is_confirmed: true };
    let file = embed_face_tags(&encode_jpeg(&create_blank_image()), &[tag]).unwrap();
    assert_eq!(read_trusted_names(&file), ("Ana Voss, Prime Minister".into(), String::new()));
}

#[test]
fn microsoft_copy_of_a_prediction_is_untrusted_and_replaced() {
    let tagged = embed_face_tags(&encode_jpeg(&create_blank_image()), &[create_predicted_tag("Bo Lind", RIGHT_FACE)]);
    let Rect { x, y, w, h } = RIGHT_FACE;
    let copy = format!("-RegionInfoMP={{Regions=[{{PersonDisplayName=Bo Lind,Rectangle={x}|, {y}|, {w}|, {h}}}]}}");
    let file = rewrite_file(&tagged.unwrap(), &[&copy]);
    assert_eq!(read_trusted_names(&file), (String::new(), String::new()));
    assert!(!contains_text(&embed_face_tags(&file, &[]).unwrap(), "Bo Lind"));
}

#[test]
fn confirmed_region_is_verified_only_in_the_same_image() {
    let is_verified = |file: &[u8]| read_metadata(file).regions.into_iter().exactly_one().unwrap().is_verified;
    let file = embed_sample_tags(&encode_jpeg(&create_blank_image()));
    assert!(is_verified(&rewrite_file(&file, &["-XMP:Rating=3"])));
    assert!(!is_verified(&copy_xmp(&file, &encode_jpeg(&load_ana(0)))));
}
