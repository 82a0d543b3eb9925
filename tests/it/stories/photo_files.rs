//! Photo formats, orientations, face counts and embedded metadata.

use cutline_core::Rect;
use cutline_test_support::{
    containers::{insert_exif, insert_iim, insert_xmp},
    encodings::{encode_all_variants, encode_oriented_jpeg},
    exiftool::read_tags,
    metadata::{build_description_exif, build_iim, build_iptc_region, build_mwg_region, build_orientation_exif},
    photos::{concat_horizontally, create_blank_image, encode_image, encode_jpeg, load_ana, load_bo, load_test_photo},
};
use image::{
    ImageFormat, RgbImage,
    imageops::{self, FilterType},
};
use itertools::{Itertools, iproduct};
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use crate::support::{TestApp, build_form, get_faces_from_left, get_names_from_left, pluck_field};

const POSITION_CAPTION: &str = "Ana Voss, right, greets Bo Lind in Oslo.";

fn create_pair_photo() -> RgbImage {
    concat_horizontally(&[load_bo(0), load_ana(0)])
}

#[track_caller]
fn post_file(app: &TestApp, file: Vec<u8>, fields: &[(&str, &str)]) -> Value {
    app.post_form("/v1/stories", build_form(file, fields)).json()
}

fn get_boxes(story: &Value) -> Vec<Rect> {
    get_faces_from_left(story).into_iter().map(|face| serde_json::from_value(face["box"].clone()).unwrap()).collect()
}

#[track_caller]
fn assert_same_people(story: &Value, expected: &Value, variant: &str) {
    assert_eq!(get_names_from_left(story), get_names_from_left(expected), "{variant}");
    assert!(get_boxes(story).iter().zip(get_boxes(expected)).all(|(a, b)| a.iou(&b) > 0.85), "{variant}: {story}");
}

#[test]
fn boxes_and_position_cues_refer_to_the_upright_photo() {
    let app = TestApp::start();
    let upright = app.add_story("wire-1", &create_pair_photo(), POSITION_CAPTION);
    assert_eq!(get_names_from_left(&upright), ["Bo Lind", "Ana Voss"]);
    for orientation in 1..=8 {
        // The id replaces the story, so that only the position cue, and no stored face, can decide the links.
        let story = post_file(
            &app,
            encode_oriented_jpeg(&create_pair_photo(), orientation),
            &[("id", "wire-1"), ("caption", POSITION_CAPTION)],
        );
        assert_eq!((&story["image"]["width"], &story["image"]["height"]), (&json!(512), &json!(320)));
        assert_same_people(&story, &upright, &format!("orientation {orientation}"));
    }
}

#[test]
fn links_do_not_depend_on_format_file_name_or_media_type() {
    let app = TestApp::start();
    app.add_portraits();
    let (photo, caption) = (concat_horizontally(&[load_bo(2), load_ana(2)]), "Ana Voss greets Bo Lind in Oslo.");
    let expected = app.add_story("wire-1", &photo, caption);
    assert_eq!(get_names_from_left(&expected), ["Bo Lind", "Ana Voss"]);
    let part_decorators: [fn(Part) -> Part; 3] = [
        |part| part,
        |part| part.file_name("photo.gif").mime_str("image/gif").unwrap(),
        |part| part.file_name("IMG_0001").mime_str("application/octet-stream").unwrap(),
    ];
    for ((variant, file), decorate_part) in encode_all_variants(&photo).into_iter().zip(part_decorators.iter().cycle())
    {
        let form =
            Form::new().part("image", decorate_part(Part::bytes(file))).text("id", "wire-1").text("caption", caption);
        assert_same_people(&app.post_form("/v1/stories", form).json(), &expected, variant);
    }
}

#[cfg(not(feature = "heif"))]
#[test]
fn heic_and_avif_errors_name_the_required_feature() {
    let app = TestApp::start();
    for (brand, name) in [(b"heic", "HEIC"), (b"avif", "AVIF")] {
        let response = app
            .post_form("/v1/stories", build_form([&b"\0\0\0\x18ftyp"[..], brand, b"\0\0\0\0mif1miaf"].concat(), &[]));
        response.assert_problem(415, name);
        response.assert_problem(415, "--features heif");
    }
}

#[test]
fn faces_are_detected_in_a_close_up_and_in_a_group_of_forty() {
    let app = TestApp::start();
    let head = imageops::crop_imm(&load_test_photo("obama.jpg"), 345, 70, 280, 360).to_image();
    let close_up =
        app.add_story("head", &imageops::resize(&head, 1260, 1620, FilterType::Triangle), "Ana Voss listens.");
    assert_eq!(get_names_from_left(&close_up), ["Ana Voss"]);
    assert!(get_boxes(&close_up)[0].h > 0.8);

    // Each face is about 80 px high.
    let mut group = RgbImage::from_pixel(6000, 4000, create_blank_image()[(0, 0)]);
    let positions = iproduct!(0..10, 0..4).map(|(column, row)| (330 + 570 * column, 1100 + 450 * row)).collect_vec();
    for (index, &(x, y)) in positions.iter().enumerate() {
        let person = if index % 2 == 0 { load_ana(index % 3) } else { load_bo(index % 3) };
        imageops::replace(&mut group, &imageops::thumbnail(&person, 128, 160), x, y);
    }
    let detected_boxes = get_boxes(&app.add_story("group", &group, "Leaders pose for a photo."));
    assert_eq!(detected_boxes.len(), 40);
    for (x, y) in positions {
        let portrait = Rect { x: x as f32, y: y as f32, w: 128.0, h: 160.0 }.scale(1.0 / 6000.0, 1.0 / 4000.0);
        assert!(
            detected_boxes.iter().any(|face| face.intersection_area(&portrait) > 0.9 * face.area()),
            "no face at {x}, {y}"
        );
    }
}

#[test]
fn speaker_is_linked_when_a_crowd_exceeds_the_face_limit() {
    let app = TestApp::start();
    let mut rally = RgbImage::from_pixel(2000, 1400, create_blank_image()[(0, 0)]);
    let mut crowd = RgbImage::new(25 * 80, 10 * 100);
    imageops::tile(&mut crowd, &imageops::thumbnail(&load_bo(0), 80, 100));
    imageops::replace(&mut rally, &crowd, 0, 0);
    imageops::replace(&mut rally, &imageops::resize(&load_ana(0), 320, 400, FilterType::Triangle), 840, 1000);
    let story = app.add_story("rally", &rally, "Ana Voss speaks at a rally.");
    assert_eq!((get_boxes(&story).len(), &story["faces_left_out"]), (64, &json!(251 - 64)));
    assert_eq!(pluck_field(&story["links"], "name"), json!(["Ana Voss"]));
    let speaker =
        get_faces_from_left(&story).into_iter().find(|face| face["id"] == story["links"][0]["face_id"]).unwrap();
    assert!(speaker["box"]["y"].as_f64().unwrap() > 0.7, "{speaker}");
    // Embedding dominates the analysis time, so most of the crowd must be skipped.
    assert!(app.count_rows("face_vectors where vector is not null") <= 12);
}

#[test]
fn iim_name_is_the_same_in_every_encoding() {
    let app = TestApp::start();
    let utf8 = "Ana Müller speaks in Bonn.".as_bytes();
    let stories = [build_iim(b"Ana M\xFCller speaks in Bonn.", false), build_iim(utf8, true), build_iim(utf8, false)]
        .map(|records| post_file(&app, insert_iim(&encode_jpeg(&load_ana(0)), &records), &[]));
    assert!(stories.iter().all(|story| get_names_from_left(story) == ["Ana Müller"]), "{stories:?}");
    assert_eq!(app.count_rows("people"), 1);
}

#[test]
fn corrupt_exif_does_not_prevent_analysis() {
    let app = TestApp::start();
    let oversized_directory = b"II*\0\x08\0\0\0\xFF\xFF\x12\x01\x03\0\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F";
    for exif in [
        &b"no directory"[..],
        oversized_directory,
        &build_orientation_exif(99),
        &build_description_exif("Bo Lind")[..30],
    ] {
        let story = post_file(&app, insert_exif(&encode_jpeg(&load_ana(0)), exif), &[("caption", "Ana Voss speaks.")]);
        assert_eq!(get_names_from_left(&story), ["Ana Voss"]);
    }
}

#[test]
fn jpeg_without_end_marker_is_analyzed_and_tagged() {
    let (app, complete) = (TestApp::start(), encode_jpeg(&load_ana(0)));
    let story = post_file(&app, complete[..complete.len() - 2].into(), &[("id", "a"), ("caption", "Ana Voss speaks.")]);
    assert_eq!(get_names_from_left(&story), ["Ana Voss"]);
    app.decide_first_face("a", json!({"name": "Ana Voss"}));
    assert_eq!(read_tags(&app.get("/v1/stories/a/image?tagged=true").body).people(), ["Ana Voss"]);
    let truncated = build_form(complete[..complete.len() - 100].into(), &[]);
    app.post_form("/v1/stories", truncated).assert_problem(422, "truncated");
}

#[test]
fn truncated_html_and_empty_files_have_distinct_errors() {
    let app = TestApp::start();
    let png = encode_image(&load_ana(0), ImageFormat::Png);
    let html = b"<html><body>503 Service Unavailable</body></html>";
    for (file, status, cause) in [(&png[..png.len() / 2], 422, "truncated"), (html, 415, "HTML"), (b"", 422, "empty")] {
        app.post_form("/v1/stories", build_form(file.into(), &[])).assert_problem(status, cause);
    }
}

#[test]
fn story_without_face_or_caption_is_done_and_gains_suggestions_later() {
    let app = TestApp::start();
    let faceless = app.add_story("empty", &create_blank_image(), "The chair of Ana Voss stands empty.");
    let uncaptioned = post_file(&app, encode_jpeg(&load_ana(2)), &[("id", "uncaptioned")]);
    for (story, face_count) in [(&faceless, 0), (&uncaptioned, 1)] {
        assert_eq!(
            (&story["status"], get_boxes(story).len(), &story["links"]),
            (&json!("done"), face_count, &json!([]))
        );
    }
    assert_eq!((app.count_rows("graphile_worker.jobs"), &uncaptioned["faces"][0]["suggestion"]), (0, &Value::Null));

    app.add_portraits();
    app.run_learning();
    let face = &app.get_story("uncaptioned")["faces"][0];
    assert_eq!((&face["id"], &face["suggestion"]["name"]), (&uncaptioned["faces"][0]["id"], &json!("Ana Voss")));
}

#[test]
fn named_region_in_either_schema_confirms_one_face() {
    let app = TestApp::start();
    let (mwg, iptc) =
        (build_mwg_region("Ana Voss", [0.75, 0.45, 0.25, 0.5]), build_iptc_region("Ana Voss", [0.6, 0.1, 0.3, 0.7]));
    for properties in [format!("{mwg}{iptc}"), mwg, iptc] {
        let story = post_file(&app, insert_xmp(&encode_jpeg(&create_pair_photo()), &properties), &[]);
        assert_eq!(get_names_from_left(&story), ["-", "Ana Voss"]);
        assert_eq!(pluck_field(&story["links"], "state"), json!(["confirmed"]));
        assert!(get_faces_from_left(&story)[1]["score"].as_f64().unwrap() > 0.8);
    }
}

#[test]
fn corrected_region_replaces_the_previous_name() {
    let app = TestApp::start();
    for name in ["Mia Lind", "Ana Voss", "Ana Voss"] {
        let file = insert_xmp(&encode_jpeg(&create_pair_photo()), &build_mwg_region(name, [0.75, 0.45, 0.25, 0.5]));
        let caption = format!("Edit {}.", app.count_rows("pending_changes"));
        assert_eq!(
            get_names_from_left(&post_file(&app, file, &[("id", "wire-1"), ("caption", &caption)])),
            ["-", name]
        );
    }
    assert_eq!((app.count_rows("decisions"), app.count_rows("edits")), (1, 2));
}

#[test]
fn region_name_resolves_to_the_namesake_with_the_matching_face() {
    let app = TestApp::start();
    for index in 0..2 {
        app.add_story(&format!("one-{index}"), &load_bo(index), "Robin Ashford speaks.");
        app.add_story(&format!("other-{index}"), &load_ana(index), "Robin Ashford speaks.");
    }
    let faces = ["other-0", "other-1"].map(|id| app.get_story(id)["faces"][0]["id"].take());
    faces.iter().for_each(|id| _ = app.put(&format!("/v1/faces/{id}/person"), json!({"name": "Robin Ashford"})).json());
    let split =
        app.post(&format!("/v1/people/{}/split", app.get_first_person_id("one-0")), json!({"face_ids": faces})).json();
    let file =
        insert_xmp(&encode_jpeg(&create_pair_photo()), &build_mwg_region("Robin Ashford", [0.75, 0.45, 0.25, 0.5]));
    assert_eq!(pluck_field(&post_file(&app, file, &[])["links"], "person_id"), json!([split["person_id"]]));

    // The split does not apply to a different photo under the same story id.
    app.add_story("other-0", &load_bo(2), "Robin Ashford speaks.");
    assert_eq!(
        (app.get_first_person_id("other-0"), app.count_rows("pinned_mentions where story_key = 2")),
        (app.get_first_person_id("one-0"), 0)
    );
}
