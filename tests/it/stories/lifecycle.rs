//! Posting, replacing, reading and deleting stories.

use base64::prelude::*;
use cutline_test_support::photos::{concat_horizontally, create_blank_image, encode_jpeg, load_ana, load_bo};
use serde_json::json;

use crate::support::{TestApp, build_form, build_story_form, get_names_from_left, pluck_field, wait_until};

#[test]
fn links_use_faces_stored_before_a_restart() {
    let app = TestApp::start();
    app.add_portraits();
    let app = app.restart();

    let caption = "Ana Voss and Bo Lind discuss a report by Mia Holm in Oslo.";
    let story = app.add_story("both", &concat_horizontally(&[load_bo(2), load_ana(2)]), caption);
    assert_eq!(pluck_field(&story["names"], "text"), json!(["Ana Voss", "Bo Lind", "Mia Holm"]));
    assert_eq!(get_names_from_left(&story), ["Bo Lind", "Ana Voss"]);
    let mirrored = app.add_story(
        "mirror",
        &concat_horizontally(&[load_ana(2), load_bo(2)]),
        "Bo Lind and Ana Voss wait for Mia Holm.",
    );
    assert_eq!(get_names_from_left(&mirrored), ["Ana Voss", "Bo Lind"]);

    app.run_learning();
    assert_eq!(get_names_from_left(&app.get_story("both")), ["Bo Lind", "Ana Voss"]);
}

#[test]
fn empty_archive_links_by_priors_and_returns_the_story() {
    let app = TestApp::start();
    let response =
        app.post_form("/v1/stories", build_story_form("wire/1 ü", &load_ana(0), "Øya: Ana Voss speaks in Oslo."));
    let story = response.json();
    assert_eq!((response.status, response.get_header("location")), (200, "/v1/stories/wire%2F1%20%C3%BC"));
    assert_eq!((&story["id"], &story["status"]), (&json!("wire/1 ü"), &json!("done")));
    assert_eq!((&story["image"]["width"], &story["image"]["height"]), (&json!(256), &json!(320)));
    assert_eq!(get_names_from_left(&story), ["Ana Voss"]);
    let name = story["names"].as_array().unwrap().last().unwrap();
    assert_eq!(name["spans"], json!([[5, 13]]));
    assert_eq!((&story["links"][0]["name_id"], &story["links"][0]["person_id"]), (&name["id"], &name["person_id"]));
    assert!((0.5..=1.0).contains(&story["links"][0]["confidence"].as_f64().unwrap()), "{story}");

    assert_eq!(app.get(response.get_header("location")).json(), story);
    let photo = app.get(story["image"]["url"].as_str().unwrap());
    assert_eq!((photo.get_header("content-type"), photo.body.to_vec()), ("image/jpeg", encode_jpeg(&load_ana(0))));

    let faceless = app.add_story("no-face", &create_blank_image(), "The office of Bo Lind.");
    assert_eq!((&faceless["status"], &faceless["faces"], &faceless["links"]), (&json!("done"), &json!([]), &json!([])));
    let uncaptioned = app.post_form("/v1/stories", build_form(encode_jpeg(&load_bo(0)), &[])).json();
    assert_eq!((&uncaptioned["caption"], get_names_from_left(&uncaptioned)), (&json!(null), vec!["-"]));
}

#[test]
fn explicit_names_override_the_caption_in_forms_and_json() {
    let app = TestApp::start();
    let fields = [("caption", "Bo Lind speaks."), ("name", "ana voss"), ("name", "Mia Holm")];
    let form_story = app.post_form("/v1/stories", build_form(encode_jpeg(&load_ana(0)), &fields)).json();
    assert_eq!(pluck_field(&form_story["names"], "text"), json!(["ana voss", "Mia Holm"]));

    let image = BASE64_STANDARD.encode(encode_jpeg(&load_ana(0)));
    let body = json!({"image_base64": image, "caption": "Bo Lind speaks.", "names": ["ana voss", "Mia Holm"]});
    assert_eq!(app.post("/v1/stories", body).json(), form_story);
}

#[test]
fn stories_are_identified_by_id_or_else_by_content() {
    let app = TestApp::start();
    let first = app.add_story("wire-1", &load_ana(0), "Ana Foss speaks.");
    assert_eq!(app.add_story("wire-1", &load_ana(0), "Ana Foss speaks."), first);

    let corrected = app.add_story("wire-1", &load_ana(0), "Mia Holm speaks.");
    assert_eq!(get_names_from_left(&corrected), ["Mia Holm"]);
    assert_eq!(corrected["faces"][0]["id"], first["faces"][0]["id"], "the same photo keeps its faces");
    let other_photo = app.add_story("wire-1", &load_bo(0), "Bo Lind speaks.");
    assert_ne!(other_photo["faces"][0]["id"], first["faces"][0]["id"]);
    assert_eq!(pluck_field(&app.list_items("/v1/people"), "name"), json!(["Bo Lind"]));
    assert_eq!((app.count_rows("stories"), app.count_rows("face_vectors"), app.count_photo_files()), (1, 1, 1));

    let add_without_id = |photo, caption| app.add_story("", &photo, caption)["id"].take();
    let id = add_without_id(load_ana(1), "Ana Voss waves.");
    assert_eq!(add_without_id(load_ana(1), "Ana Voss waves."), id);
    assert_ne!(add_without_id(load_ana(1), "Ana Voss leaves."), id);
    assert_ne!(add_without_id(load_ana(2), "Ana Voss waves."), id);
    assert_eq!((app.count_rows("stories"), app.count_photo_files()), (4, 4));
}

#[test]
fn queued_story_is_stored_before_it_is_analyzed() {
    let app = TestApp::start();
    let lock = app.execute_sql("begin; lock table mentions in share mode");
    let response = app.enqueue_story(build_story_form("wire-1", &load_ana(0), "Ana Voss speaks."));
    assert_eq!((response.status, &response.json()["status"]), (202, &json!("queued")));
    assert_eq!(pluck_field(&app.list_items("/v1/stories?status=queued"), "id"), json!(["wire-1"]));
    assert_eq!(app.count_photo_files(), 1);

    drop(lock);
    assert_eq!(get_names_from_left(&app.wait_until_finished(response.get_header("location"))), ["Ana Voss"]);
    assert_eq!(app.list_items("/v1/stories?status=queued"), json!([]));
}

#[test]
fn queued_stories_finish_or_fail_after_a_restart() {
    let app = TestApp::start();
    app.execute_sql("alter table graphile_worker._private_jobs add constraint never_locked check (locked_at is null)");
    app.enqueue_story(build_story_form("lost", &load_bo(0), "Bo Lind speaks.")).json();
    app.enqueue_story(build_story_form("kept", &load_ana(0), "Ana Voss speaks.")).json();
    app.execute_sql("update stories set photo = 'missing-file' where id = 'lost'");
    let app = app.restart();
    assert_eq!(app.get_story("kept")["status"], "queued");

    app.execute_sql("alter table graphile_worker._private_jobs drop constraint never_locked");
    assert_eq!(get_names_from_left(&app.wait_until_finished("/v1/stories/kept")), ["Ana Voss"]);
    let lost = app.wait_until_finished("/v1/stories/lost");
    assert!(lost["status"] == "failed" && lost["error"].as_str().unwrap().contains("post it again"), "{lost}");
    assert_eq!(get_names_from_left(&app.add_story("lost", &load_bo(0), "Bo Lind speaks.")), ["Bo Lind"]);
}

#[test]
fn jobs_resume_after_a_database_outage() {
    let app = TestApp::start();
    app.stop_postgres();
    wait_until("the service is not ready", || app.get("/readyz").status == 503);
    wait_until("the service is ready", || app.get("/readyz").status == 200);

    app.enqueue_story(build_story_form("wire-1", &load_ana(0), "Ana Voss speaks.")).json();
    assert_eq!(get_names_from_left(&app.wait_until_finished("/v1/stories/wire-1")), ["Ana Voss"]);
    assert_eq!(app.run_learning()["report"]["links"], 1);
}

#[test]
fn deleting_a_story_removes_its_faces_files_and_pairs() {
    let app = TestApp::start();
    app.add_portraits();
    app.run_learning();
    let crop = app.get_story("bo-0")["faces"][0]["url"].as_str().unwrap().to_owned();
    assert_eq!(app.get(&crop).status, 200);

    assert_eq!([app.delete("/v1/stories/bo-0").status, app.delete("/v1/stories/bo-1").status], [204, 204]);
    app.get("/v1/stories/bo-0").assert_problem(404, "bo-0");
    app.get(&crop).assert_problem(404, "no face");
    assert_eq!(app.list_items("/v1/faces?name=Bo Lind"), json!([]));
    assert_eq!(app.identify_faces(&load_bo(2))["faces"][0]["match"], json!(null));
    assert_eq!((app.count_photo_files(), app.count_rows("face_vectors"), app.count_rows("face_crops")), (2, 2, 0));

    app.run_learning();
    assert_eq!(app.count_rows("pairs join people on id = person_id where name = 'Bo Lind'"), 0);
}
