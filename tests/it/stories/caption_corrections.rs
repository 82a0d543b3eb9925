//! Correcting a caption, and undoing that.

use cutline::config::Role;
use cutline_test_support::{
    containers::contains_text,
    exiftool::{read_tags, rewrite_file},
    photos::{concat_horizontally, encode_jpeg, load_ana, load_bo},
};
use serde_json::{Value, json};

use super::support::{
    CORRECTED_CAPTION, WRONG_CAPTION, assert_caption, build_captioned_file, correct_caption, download_tagged_file,
    patch_caption, upload_file,
};
use crate::support::{
    Client, CommandOutput, TestApp, TestEnvironment, build_story_form, get_names_from_left, pluck_field,
};

const SECOND_CAPTION: &str = "Eva Berg speaks.";

/// Returns the service, and the edit that has corrected the caption of its story `a`.
fn start_with_correction() -> (TestApp, Value) {
    let app = TestApp::start();
    upload_file(&app, &build_captioned_file(WRONG_CAPTION), &[("id", "a")]);
    let edit = correct_caption(&app, "a", CORRECTED_CAPTION);
    (app, edit)
}

#[test]
fn correction_is_logged_and_relinks_the_story() {
    let (app, edit) = start_with_correction();
    assert_eq!([&edit["kind"], &edit["story_id"], &edit["status"]], ["caption", "a", "active"]);
    assert_eq!(edit["changes"], json!([{"field": "caption", "before": WRONG_CAPTION, "after": CORRECTED_CAPTION}]));
    assert_eq!(app.list_items("/v1/edits?story_id=a"), json!([edit]));
    let story = app.get_story("a");
    assert_caption(&story, CORRECTED_CAPTION, true);
    assert_eq!(get_names_from_left(&story), ["Ana Voss"]);
}

#[test]
fn correction_keeps_decisions_and_other_names() {
    let app = TestApp::start();
    let file = encode_jpeg(&concat_horizontally(&[load_ana(0), load_bo(0)]));
    upload_file(&app, &file, &[("id", "given"), ("name", "Bo Lind")]);
    upload_file(
        &app,
        &rewrite_file(&file, &["-PersonInImage=Bo Lind"]),
        &[("id", "listed"), ("caption", WRONG_CAPTION)],
    );
    for (id, expected_names) in
        [("given", json!(["Bo Lind", "Eva Berg"])), ("listed", json!(["Ana Voss", "Bo Lind", "Eva Berg"]))]
    {
        app.decide_first_face(id, json!({"name": "Eva Berg"}));
        let face_ids = pluck_field(&app.get_story(id)["faces"], "id");
        correct_caption(&app, id, CORRECTED_CAPTION);
        let story = app.get_story(id);
        assert_eq!(pluck_field(&story["names"], "text"), expected_names);
        assert_eq!(
            (pluck_field(&story["faces"], "id"), &story["faces"][0]["decision"]),
            (face_ids, &json!("confirmed"))
        );
    }
}

#[test]
fn undo_restores_the_previous_caption() {
    let (app, first_edit) = start_with_correction();
    app.undo_edit(&correct_caption(&app, "a", SECOND_CAPTION)).json();
    assert_caption(&app.get_story("a"), CORRECTED_CAPTION, true);
    app.undo_edit(&first_edit).json();
    assert_caption(&app.get_story("a"), WRONG_CAPTION, false);
    app.undo_edit(&first_edit).assert_problem(409, "undone already");
}

#[test]
fn undo_of_an_overruled_correction_keeps_the_later_caption() {
    let (app, first_edit) = start_with_correction();
    let second_edit = correct_caption(&app, "a", SECOND_CAPTION);
    app.undo_edit(&first_edit).json();
    assert_caption(&app.get_story("a"), SECOND_CAPTION, true);
    app.undo_edit(&second_edit).json();
    assert_caption(&app.get_story("a"), WRONG_CAPTION, false);
}

#[test]
fn correction_of_a_deleted_story_can_be_undone() {
    let (app, edit) = start_with_correction();
    assert_eq!(app.delete("/v1/stories/a").status, 204);
    assert_eq!(app.undo_edit(&edit).json()["status"], "undone");
}

#[test]
fn repeated_request_makes_one_correction() {
    let (app, _) = start_with_correction();
    let story = app.get_story("a");
    let headers = [("if-match", story["etag"].as_str().unwrap()), ("idempotency-key", "1")];
    let edit = patch_caption(&app, "a", SECOND_CAPTION, &headers).json();
    assert_eq!(patch_caption(&app, "a", SECOND_CAPTION, &headers).json(), edit);
    assert_eq!(app.count_rows("edits"), 2);
}

#[test]
fn invalid_correction_is_rejected() {
    let (app, _) = start_with_correction();
    patch_caption(&app, "a", " \n", &[]).assert_problem(422, "blank");
    patch_caption(&app, "a", &"a".repeat(app.config.limits.max_caption_chars + 1), &[]).assert_problem(422, "shorten");
    patch_caption(&app, "b", SECOND_CAPTION, &[]).assert_problem(404, "no story");
    app.patch("/v1/stories/a", json!({"caption": SECOND_CAPTION, "names": []})).assert_problem(422, "names");
}

#[test]
fn api_process_corrects_a_caption_without_a_worker() {
    let (mut app, edit) = start_with_correction();
    app.config.role = Role::Api;
    let app = app.restart();
    app.undo_edit(&edit).json();
    assert_caption(&app.get_story("a"), WRONG_CAPTION, false);
    correct_caption(&app, "a", SECOND_CAPTION);
    assert_caption(&app.get_story("a"), SECOND_CAPTION, true);
}

#[test]
fn queued_story_is_analyzed_with_its_correction() {
    let mut app = TestApp::start_with(|config| config.role = Role::Api);
    app.enqueue_story(build_story_form("a", &load_ana(0), WRONG_CAPTION)).json();
    correct_caption(&app, "a", CORRECTED_CAPTION);
    app.config.role = Role::All;
    assert_caption(&app.restart().wait_until_finished("/v1/stories/a"), CORRECTED_CAPTION, true);
}

#[test]
fn correction_is_in_downloads_and_exports() {
    let ((app, _), environment) = (start_with_correction(), TestEnvironment::new());
    let (file, sidecar) = (download_tagged_file(&app, "a"), app.get("/v1/stories/a/sidecar").body);
    let tags = read_tags(&file);
    assert_eq!(["Description", "Caption-Abstract", "ImageDescription"].map(|key| &tags.0[key]), [CORRECTED_CAPTION; 3]);
    assert_eq!(read_tags(&sidecar).0["Description"], CORRECTED_CAPTION);
    assert!(!contains_text(&file, "Holm") && !contains_text(&sidecar, "Holm"));
    assert_eq!(app.get("/v1/stories/a/ninjs").json()["descriptions"][0]["value"], CORRECTED_CAPTION);

    let mut export = environment.build_command(&["export"]);
    let output = CommandOutput::capture(export.env("CUTLINE_URL", &app.url).env("CUTLINE_API_KEY", &app.key));
    assert_caption(&serde_json::from_str(&output.assert_success()).unwrap(), CORRECTED_CAPTION, true);
}

#[test]
fn correction_survives_a_lifted_erasure() {
    let (app, _) = start_with_correction();
    let person_id = app.get_first_person_id("a");
    assert_eq!(app.delete(&format!("/v1/people/{person_id}")).status, 204);
    assert_eq!(app.delete(&format!("/v1/erasures/{person_id}")).status, 204);
    assert_caption(&app.wait_until_finished("/v1/stories/a"), CORRECTED_CAPTION, true);
}

#[test]
fn correction_survives_backup_and_restore() {
    let ((app, _), environment) = (start_with_correction(), TestEnvironment::new());
    CommandOutput::capture(&mut environment.build_command_for(&app, &["backup", "backup.tar"])).assert_success();
    environment.run_command(&["restore", "backup.tar"]).assert_success();
    let server = environment.start_server(|command| command.env("CUTLINE_API_KEY", &app.key));
    let client = Client::new(&server.url, &app.key);
    let updated_file = rewrite_file(&build_captioned_file(WRONG_CAPTION), &["-XMP:Rating=3"]);
    assert_caption(&upload_file(&client, &updated_file, &[("id", "a")]).0, CORRECTED_CAPTION, true);
}
