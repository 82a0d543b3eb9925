//! Named regions that were kept when their photo was cropped or mirrored.

use cutline_test_support::{
    containers::insert_xmp,
    exiftool::copy_xmp,
    metadata::{build_iptc_region, build_mwg_region},
    photos::{concat_horizontally, create_blank_image, encode_jpeg, load_ana, load_bo},
};
use image::{RgbImage, imageops};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{TestApp, build_form, get_faces_from_left, get_names_from_left, pluck_field};

const LEFT_FACE: [f32; 4] = [0.25, 0.45, 0.25, 0.5];
const RIGHT_FACE: [f32; 4] = [0.75, 0.45, 0.25, 0.5];

/// Ana is on the left, and Bo on the right.
fn create_pair_photo() -> RgbImage {
    concat_horizontally(&[load_ana(2), load_bo(2)])
}

fn encode_with_pair_regions(photo: &RgbImage) -> Vec<u8> {
    insert_xmp(
        &encode_jpeg(photo),
        &(build_mwg_region("Ana Voss", LEFT_FACE) + &build_mwg_region("Bo Lind", RIGHT_FACE)),
    )
}

fn encode_mirrored_pair() -> Vec<u8> {
    encode_with_pair_regions(&imageops::flip_horizontal(&create_pair_photo()))
}

fn post_file(app: &TestApp, file: Vec<u8>, caption: &str) -> Value {
    app.post_form("/v1/stories", build_form(file, &[("id", "tagged"), ("caption", caption)])).json()
}

/// Returns the tagged download of `photo`, in which an editor has confirmed Ana on the left and Bo on the right.
fn download_confirmed_pair(app: &TestApp, photo: &RgbImage) -> Vec<u8> {
    let story = app.add_story("original", photo, "Two delegates meet.");
    for (face, name) in get_faces_from_left(&story).into_iter().zip(["Ana Voss", "Bo Lind"]) {
        app.put(&format!("/v1/faces/{}/person", face["id"]), json!({"name": name})).json();
    }
    app.get("/v1/stories/original/image?tagged=true").body.into()
}

/// Asserts that the story has `expected_names`, in any order, and that none of its links has one of `states`.
#[track_caller]
fn assert_names_without_states(story: &Value, expected_names: &[&str], states: &[&str]) {
    let names = story["names"].as_array().unwrap().iter().map(|name| name["text"].as_str().unwrap());
    assert_eq!(names.sorted().collect_vec(), expected_names, "{story}");
    let mut links = story["links"].as_array().unwrap().iter();
    assert!(!links.any(|link| states.contains(&link["state"].as_str().unwrap())), "{story}");
}

#[test]
fn regions_that_agree_with_archive_and_caption_confirm() {
    let app = TestApp::start();
    app.add_portraits();
    let story = post_file(&app, encode_with_pair_regions(&create_pair_photo()), "Ana Voss, left, greets Bo Lind.");
    assert_eq!(get_names_from_left(&story), ["Ana Voss", "Bo Lind"]);
    assert_eq!(pluck_field(&story["links"], "state"), json!(["confirmed", "confirmed"]));
}

#[test]
fn region_without_a_face_creates_no_face_and_makes_the_others_stale() {
    let app = TestApp::start();
    let story =
        post_file(&app, encode_with_pair_regions(&concat_horizontally(&[load_bo(0), create_blank_image()])), "");
    assert_eq!(get_faces_from_left(&story).len(), 1);
    assert_names_without_states(&story, &["Ana Voss", "Bo Lind"], &["confirmed", "sure"]);
}

#[test]
fn only_name_of_a_stale_region_goes_to_review_for_the_only_face() {
    let app = TestApp::start();
    let properties = build_mwg_region("Ana Voss", [0.9, 0.9, 0.1, 0.1]) + "<i:PersonInImage>Ana Voss</i:PersonInImage>";
    let story = post_file(&app, insert_xmp(&encode_jpeg(&load_bo(0)), &properties), "");
    assert_names_without_states(&story, &["Ana Voss"], &["confirmed", "sure"]);
    app.run_learning();
    assert_names_without_states(&app.get_story("tagged"), &["Ana Voss"], &["confirmed", "sure"]);
    assert_eq!(pluck_field(&app.list_items("/v1/review"), "story_id"), json!(["tagged"]));
}

#[test]
fn changed_aspect_ratio_makes_regions_of_every_schema_stale() {
    let app = TestApp::start();
    let dimensions = r#"<m:AppliedToDimensions xmlns:s="http://ns.adobe.com/xap/1.0/sType/Dimensions#"
        s:w="768" s:h="320"/><m:RegionList>"#;
    let regions = build_mwg_region("Ana Voss", RIGHT_FACE).replace("<m:RegionList>", dimensions)
        + &build_iptc_region("Ana Voss", [0.625, 0.2, 0.25, 0.5]);
    let story = post_file(&app, insert_xmp(&encode_jpeg(&create_pair_photo()), &regions), "");
    assert_names_without_states(&story, &["Ana Voss"], &["confirmed", "sure"]);
}

#[test]
fn mirrored_download_confirms_nothing_in_another_archive() {
    let margin = imageops::crop_imm(&create_blank_image(), 0, 0, 30, 320).to_image();
    let photo = concat_horizontally(&[load_ana(0), load_bo(0), margin]);
    let tagged = download_confirmed_pair(&TestApp::start(), &photo);
    let story = post_file(&TestApp::start(), copy_xmp(&tagged, &encode_jpeg(&imageops::flip_horizontal(&photo))), "");
    assert_names_without_states(&story, &["Ana Voss", "Bo Lind"], &["confirmed", "sure"]);
}

#[test]
fn recognized_faces_contradict_the_regions_of_a_symmetric_group() {
    let app = TestApp::start();
    app.add_portraits();
    let story = post_file(&app, encode_mirrored_pair(), "");
    assert_names_without_states(&story, &["Ana Voss", "Bo Lind"], &["confirmed"]);
    assert_eq!(get_names_from_left(&story), ["Bo Lind", "Ana Voss"]);
}

#[test]
fn known_person_is_not_confirmed_on_a_dissimilar_face() {
    let app = TestApp::start();
    (0..2).for_each(|index| _ = app.add_story(&format!("ana-{index}"), &load_ana(index), "Ana Voss speaks."));
    let file = insert_xmp(&encode_jpeg(&load_bo(0)), &build_mwg_region("Ana Voss", [0.5, 0.45, 0.5, 0.5]));
    assert_names_without_states(&post_file(&app, file, ""), &["Ana Voss"], &["confirmed", "sure"]);
}

#[test]
fn caption_cue_contradicts_regions_and_withdraws_their_earlier_decisions() {
    let app = TestApp::start();
    post_file(&app, encode_mirrored_pair(), "");
    let story = post_file(&app, encode_mirrored_pair(), "Ana Voss, right, greets Bo Lind.");
    assert_names_without_states(&story, &["Ana Voss", "Bo Lind"], &["confirmed"]);
    assert_eq!(get_names_from_left(&story), ["Bo Lind", "Ana Voss"]);
}

#[test]
fn unchanged_download_stays_confirmed_against_archive_and_caption() {
    let tagged = download_confirmed_pair(&TestApp::start(), &concat_horizontally(&[load_bo(2), load_ana(2)]));
    let app = TestApp::start();
    app.add_portraits();
    let story = post_file(&app, tagged, "Ana Voss, right, greets Bo Lind.");
    assert_eq!(get_names_from_left(&story), ["Ana Voss", "Bo Lind"]);
    assert_eq!(pluck_field(&story["links"], "state"), json!(["confirmed", "confirmed"]));
}
