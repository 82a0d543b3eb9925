//! Writing links into photos and sidecars, and posting those files again. ExifTool is the independent reader.

use cutline_core::Rect;
use cutline_media::{FaceTag, PhotoTags, embed_tags};
use cutline_test_support::{
    containers::{build_xmp_segment, contains_text},
    exiftool::{read_tags, rewrite_file},
    metadata::build_xmpmeta,
    photos::{concat_horizontally, encode_jpeg, load_ana, load_bo},
};
use image::{DynamicImage, GrayImage, Luma, metadata::Orientation};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{TestApp, build_form, get_faces_from_left};

const PAIR_CAPTION: &str = "Ana Voss, left, greets Bo Lind, right.";

fn encode_pair_photo() -> Vec<u8> {
    encode_jpeg(&concat_horizontally(&[load_ana(2), load_bo(2)]))
}

/// Starts a service in which both links of the story `pair` are sure.
fn start_with_pair_story() -> TestApp {
    let app = TestApp::start();
    app.add_portraits();
    assert_eq!(format_links(&post_file(&app, "pair", &encode_pair_photo())), "Ana Voss sure, Bo Lind sure");
    app
}

fn post_file(app: &TestApp, id: &str, file: &[u8]) -> Value {
    app.post_form("/v1/stories", build_form(file.into(), &[("id", id), ("caption", PAIR_CAPTION)])).json()
}

fn add_face_tags(file: &[u8]) -> Vec<u8> {
    let tags = [
        FaceTag { name: "Ana Voss".into(), rect: Rect { x: 0.1, y: 0.2, w: 0.25, h: 0.3 }, is_confirmed: false },
        FaceTag { name: "Bo Müller".into(), rect: Rect { x: 0.6, y: 0.1, w: 0.2, h: 0.4 }, is_confirmed: true },
    ];
    embed_tags(file, &PhotoTags { face_tags: tags.into(), ..PhotoTags::default() }).unwrap()
}

#[track_caller]
fn download_file(app: &TestApp, path: &str) -> Vec<u8> {
    let response = app.get(&format!("/v1/stories/{path}"));
    assert_eq!(response.status, 200, "{response:?}");
    response.body.into()
}

/// The name and state of each link, from the left.
fn format_links(story: &Value) -> String {
    let find_link = |face: &Value| story["links"].as_array().unwrap().iter().find(|link| link["face_id"] == face["id"]);
    let links = get_faces_from_left(story).into_iter().filter_map(find_link);
    links.map(|link| format!("{} {}", link["name"].as_str().unwrap(), link["state"].as_str().unwrap())).join(", ")
}

fn decide_face(app: &TestApp, story: &str, face_index: usize, decision: Value) {
    app.put(&format!("/v1/faces/{}/person", get_faces_from_left(&app.get_story(story))[face_index]["id"]), decision)
        .json();
}

/// Transforms `rect` by reorienting a raster mask of it, independently of the geometry under test.
fn reorient_box(rect: &Value, transform: Orientation) -> [f64; 4] {
    const MASK_SIZE: u32 = 500;
    let [x, y, w, h] = ["x", "y", "w", "h"].map(|key| rect[key].as_f64().unwrap() * f64::from(MASK_SIZE));
    let is_inside = |column: u32, row: u32| (x..x + w).contains(&column.into()) && (y..y + h).contains(&row.into());
    let mut mask = DynamicImage::from(GrayImage::from_fn(MASK_SIZE, MASK_SIZE, |x, y| Luma([is_inside(x, y).into()])));
    mask.apply_orientation(transform);
    let mask = mask.into_luma8();
    let mask_pixels = mask.enumerate_pixels().filter(|pixel| pixel.2[0] == 1).map(|(x, y, _)| (x, y)).collect_vec();
    let ((left, top), (right, bottom)) = (mask_pixels[0], mask_pixels[mask_pixels.len() - 1]);
    [left, top, right + 1 - left, bottom + 1 - top].map(|length| f64::from(length) / f64::from(MASK_SIZE))
}

#[test]
fn exiftool_reads_the_regions_in_all_eight_orientations() {
    let app = start_with_pair_story();
    // The faces are off-centre on both axes, so that every wrong transform is detected.
    let mut upright = image::RgbImage::new(640, 480);
    image::imageops::replace(&mut upright, &concat_horizontally(&[load_ana(2), load_bo(2)]), 0, 0);
    for (orientation, inverse) in (1..=8).zip([1, 2, 3, 4, 5, 8, 7, 6]) {
        let (mut stored, transform) = (DynamicImage::from(upright.clone()), Orientation::from_exif(inverse).unwrap());
        stored.apply_orientation(transform);
        let file = rewrite_file(&encode_jpeg(&stored.to_rgb8()), &[&format!("-Orientation#={orientation}")]);
        let story = post_file(&app, "oriented", &file);
        let expected =
            get_faces_from_left(&story).into_iter().map(|face| reorient_box(&face["box"], transform)).collect_vec();

        let tagged_file = download_file(&app, "oriented/image?tagged=true");
        for tags in [read_tags(&tagged_file), read_tags(&download_file(&app, "oriented/sidecar"))] {
            assert_eq!(tags.name_lists(), [["Ana Voss", "Bo Lind"]; 3], "orientation {orientation}");
            let size = json!({"W": stored.width(), "H": stored.height(), "Unit": "pixel"});
            assert_eq!(tags.0["RegionInfo"]["AppliedToDimensions"], size);
            for ((_, actual), expected) in
                [tags.iptc_regions(), tags.mwg_regions()].concat().iter().zip(expected.iter().cycle())
            {
                let is_near = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.005);
                assert!(is_near, "orientation {orientation}: {actual:?}, expected {expected:?}");
            }
        }
        assert_eq!(download_file(&app, "oriented/image"), file);

        decide_face(&app, "oriented", 1, json!({"name": "Bo Lind"}));
        let copy = post_file(&app, "copy", &download_file(&app, "oriented/image?tagged=true"));
        assert_eq!(format_links(&copy), "Ana Voss sure, Bo Lind confirmed", "orientation {orientation}");
    }
}

#[test]
fn reposted_tags_keep_their_state_until_an_editor_rejects_them() {
    let app = start_with_pair_story();
    decide_face(&app, "pair", 1, json!({"name": "Bo Lind"}));
    let (before, file) = (app.get_story("pair"), download_file(&app, "pair/image?tagged=true"));
    let rewritten = rewrite_file(&file, &["-XMP:Credit=Oslo Photo"]);
    for (id, file) in [("pair", &file), ("pair", &rewritten), ("copy", &rewritten)] {
        assert_eq!(format_links(&post_file(&app, id, file)), "Ana Voss sure, Bo Lind confirmed", "{id}");
        assert_eq!(&download_file(&app, &format!("{id}/image")), file);
        let updated_file = download_file(&app, &format!("{id}/image?tagged=true"));
        assert_eq!(read_tags(&updated_file).name_lists(), [["Ana Voss", "Bo Lind"]; 3]);
    }
    assert_eq!(app.get_story("pair")["faces"][0]["id"], before["faces"][0]["id"]);

    for id in ["pair", "copy"] {
        (0..2).for_each(|face| decide_face(&app, id, face, json!({"person_id": null})));
        assert_eq!(format_links(&post_file(&app, id, &file)), "");
        assert!(!contains_text(&download_file(&app, &format!("{id}/image?tagged=true")), "Lind"));
    }
}

#[test]
fn tagged_copy_without_an_id_is_the_same_story() {
    let app = TestApp::start();
    let story = app.post_form("/v1/stories", build_form(encode_pair_photo(), &[("caption", PAIR_CAPTION)])).json();
    assert_eq!(
        app.post_form("/v1/stories", build_form(add_face_tags(&encode_pair_photo()), &[("caption", PAIR_CAPTION)]))
            .json()["id"],
        story["id"]
    );
}

#[test]
fn predicted_tags_are_ignored_after_a_caption_correction() {
    let app = start_with_pair_story();
    let fields = [("id", "pair"), ("caption", "Two delegates meet.")];
    let story = app.post_form("/v1/stories", build_form(download_file(&app, "pair/image?tagged=true"), &fields)).json();
    assert_eq!((&story["names"], &story["links"]), (&json!([]), &json!([])));
}

#[test]
fn unsure_links_and_suggestions_are_not_written() {
    let app = start_with_pair_story();
    let swapped = app.add_story("swapped", &concat_horizontally(&[load_bo(1), load_ana(1)]), PAIR_CAPTION);
    assert_eq!(format_links(&swapped).matches("unsure").count(), 2);
    assert_eq!(app.add_story("plain", &load_ana(2), "A speech.")["faces"][0]["suggestion"]["name"], "Ana Voss");
    for id in ["swapped", "plain"] {
        assert_eq!(
            download_file(&app, &format!("{id}/image?tagged=true")),
            download_file(&app, &format!("{id}/image"))
        );
        assert!(!contains_text(&download_file(&app, &format!("{id}/sidecar")), "Voss"));
    }
}

#[test]
fn erased_person_is_neither_written_nor_imported() {
    let app = start_with_pair_story();
    decide_face(&app, "pair", 0, json!({"name": "Ana Voss"}));
    let file = download_file(&app, "pair/image?tagged=true");
    post_file(&app, "pair", &file);
    assert_eq!(app.delete(&format!("/v1/people/{}", app.get_first_person_id("ana-0"))).status, 204);
    assert_eq!(format_links(&post_file(&app, "copy", &file)), "Bo Lind sure");
    for path in ["pair/image?tagged=true", "pair/sidecar", "copy/image?tagged=true", "copy/sidecar"] {
        let tagged_file = download_file(&app, path);
        assert!(contains_text(&tagged_file, "Bo Lind") && !contains_text(&tagged_file, "Voss"), "{path}");
    }
}

#[test]
fn write_back_errors_name_a_remedy() {
    let app = TestApp::start();
    let plain = encode_jpeg(&load_ana(0));
    let corrupt_file =
        [&plain[..20], &build_xmp_segment(build_xmpmeta("<rdf:Description>").as_bytes()), &plain[20..]].concat();
    post_file(&app, "a/b", &corrupt_file);
    decide_face(&app, "a%2Fb", 0, json!({"name": "<i>Ana</i> & Co"}));
    app.get("/v1/stories/a%2Fb/image?tagged=true").assert_problem(409, "GET /v1/stories/a%2Fb/sidecar");
    let sidecar = app.get("/v1/stories/a%2Fb/sidecar");
    assert_eq!(
        [sidecar.get_header("content-type"), sidecar.get_header("content-disposition")],
        ["application/rdf+xml", "attachment; filename=\"photo.xmp\"; filename*=UTF-8''photo.xmp"]
    );
    assert_eq!(read_tags(&sidecar.body).people(), ["<i>Ana</i> & Co"]);

    app.get("/v1/stories/a%2Fb/image?tagged=yes").assert_problem(400, "tagged");
    app.get("/v1/stories/other/sidecar").assert_problem(404, "no story");
    app.execute_sql("update stories set status = 'failed'");
    app.get("/v1/stories/a%2Fb/sidecar").assert_problem(409, "no links until it is done");
}

#[test]
fn predicted_tags_supply_the_names_without_a_caption() {
    let app = start_with_pair_story();
    let copy = app.post_form("/v1/stories", build_form(download_file(&app, "pair/image?tagged=true"), &[])).json();
    assert_eq!(format_links(&copy), "Ana Voss sure, Bo Lind sure");
}

#[test]
fn region_added_to_a_stored_photo_applies_until_undone() {
    let app = start_with_pair_story();
    let region = "-RegionInfo={RegionList=[{Type=Face,Name=Bo Lind,Area={X=0.75,Y=0.5,W=0.3,H=0.5,Unit=normalized}}]}";
    let file_with_region = rewrite_file(&encode_pair_photo(), &[region]);
    assert_eq!(format_links(&post_file(&app, "pair", &file_with_region)), "Ana Voss sure, Bo Lind confirmed");
    app.undo_edit(&app.list_items("/v1/edits")[0]).json();
    let updated_file = rewrite_file(&file_with_region, &["-XMP:Rating=3"]);
    assert_eq!(format_links(&post_file(&app, "pair", &updated_file)), "Ana Voss sure, Bo Lind sure");
}

#[test]
fn later_rejection_overrides_a_tag_under_another_id() {
    let app = start_with_pair_story();
    decide_face(&app, "pair", 1, json!({"name": "Bo Lind"}));
    let file = download_file(&app, "pair/image?tagged=true");
    decide_face(&app, "pair", 1, json!({"person_id": null}));
    assert_eq!(format_links(&post_file(&app, "copy", &file)), "Ana Voss sure");
}

#[test]
fn rejected_name_does_not_move_to_another_face() {
    let app = TestApp::start();
    let fields = [("id", "pair"), ("caption", "Two delegates meet.")];
    app.post_form("/v1/stories", build_form(encode_pair_photo(), &fields)).json();
    decide_face(&app, "pair", 0, json!({"name": "Mia Lind"}));
    let file = download_file(&app, "pair/image?tagged=true");
    decide_face(&app, "pair", 0, json!({"person_id": null}));
    assert_eq!(app.post_form("/v1/stories", build_form(file, &fields)).json()["names"], json!([]));
}
