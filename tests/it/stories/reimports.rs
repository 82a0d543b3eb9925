//! Submitting a file again after its story's caption has been corrected.

use cutline::feeds::HotFolder;
use cutline_test_support::{
    exiftool::{read_tags, rewrite_file},
    photos::{encode_jpeg, load_ana, load_bo},
};
use serde_json::{Value, json};

use super::support::{
    CORRECTED_CAPTION, WRONG_CAPTION, assert_caption, build_captioned_file, correct_caption, download_tagged_file,
    upload_file,
};
use crate::support::{CommandOutput, TestApp, TestEnvironment, block_on, build_form, pluck_field};

const NEW_CAPTION: &str = "Eva Berg waves.";

fn get_only_story(app: &TestApp) -> Value {
    let mut stories = app.list_items("/v1/stories");
    assert_eq!(stories.as_array().unwrap().len(), 1);
    stories[0].take()
}

/// Returns the edit.
fn correct_only_story(app: &TestApp) -> Value {
    correct_caption(app, get_only_story(app)["id"].as_str().unwrap(), CORRECTED_CAPTION)
}

#[test]
fn correction_stays_when_the_same_file_is_uploaded() {
    let (app, file) = (TestApp::start(), build_captioned_file(WRONG_CAPTION));
    for fields in [&[][..], &[("id", "a")]] {
        let (story, outcome) = upload_file(&app, &file, fields);
        assert_eq!(outcome, "created");
        correct_caption(&app, story["id"].as_str().unwrap(), CORRECTED_CAPTION);
        for (file, expected_outcome) in [(&file, "unchanged"), (&rewrite_file(&file, &["-XMP:Rating=3"]), "replaced")] {
            let (reposted, outcome) = upload_file(&app, file, fields);
            assert_eq!((&reposted["id"], outcome.as_str()), (&story["id"], expected_outcome));
            assert_caption(&reposted, CORRECTED_CAPTION, true);
        }
    }
}

#[test]
fn new_caption_from_the_source_replaces_the_correction() {
    let app = TestApp::start();
    app.add_story("a", &load_ana(0), WRONG_CAPTION);
    let edit = correct_only_story(&app);
    assert_caption(&app.add_story("a", &load_ana(0), NEW_CAPTION), NEW_CAPTION, false);
    assert_eq!(app.list_items("/v1/edits")[0]["status"], "overruled");
    app.undo_edit(&edit).json();
    assert_caption(&app.get_story("a"), NEW_CAPTION, false);
}

#[test]
fn added_caption_stays_only_with_its_photo() {
    let (app, file) = (TestApp::start(), encode_jpeg(&load_ana(0)));
    upload_file(&app, &file, &[("id", "a")]);
    correct_only_story(&app);
    assert_caption(
        &upload_file(&app, &rewrite_file(&file, &["-XMP:Rating=3"]), &[("id", "a")]).0,
        CORRECTED_CAPTION,
        true,
    );
    assert_eq!(upload_file(&app, &encode_jpeg(&load_bo(0)), &[("id", "a")]).0["caption"], Value::Null);
}

#[test]
fn tagged_download_is_the_same_story() {
    let (app, file, caption) = (TestApp::start(), build_captioned_file(WRONG_CAPTION), " Ana Voss\r\nspeaks. ");
    let (story, _) = upload_file(&app, &file, &[("name", "Ana Voss")]);
    let story_id = story["id"].as_str().unwrap();
    let edit = correct_caption(&app, story_id, caption);
    upload_file(&app, &download_tagged_file(&app, story_id), &[]);
    assert_caption(&get_only_story(&app), caption, true);

    app.undo_edit(&edit).json();
    let story = get_only_story(&app);
    assert_eq!((&story["caption"], pluck_field(&story["names"], "text")), (&json!(WRONG_CAPTION), json!(["Ana Voss"])));
    assert_eq!(read_tags(&download_tagged_file(&app, story_id)).0["Description"], WRONG_CAPTION);
}

#[test]
fn earlier_tagged_download_keeps_the_later_correction() {
    let app = TestApp::start();
    app.add_story("a", &load_ana(0), WRONG_CAPTION);
    correct_only_story(&app);
    let file = download_tagged_file(&app, "a");
    correct_caption(&app, "a", NEW_CAPTION);
    upload_file(&app, &file, &[]);
    assert_caption(&get_only_story(&app), NEW_CAPTION, true);
}

#[test]
fn import_keeps_the_correction_and_counts_known_files() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    let run_import = || {
        let mut command = environment.build_command(&["import", "card"]);
        CommandOutput::capture(command.env("CUTLINE_URL", &app.url).env("CUTLINE_API_KEY", &app.key)).stderr
    };
    environment.write_file("card/東京 \"1\".jpg", build_captioned_file(WRONG_CAPTION));
    assert!(run_import().contains("1 of 1 stories imported\n"));
    correct_only_story(&app);
    assert!(run_import().contains("1 of 1 stories imported, 1 of them already there\n"));
    let story = get_only_story(&app);
    assert_caption(&story, CORRECTED_CAPTION, true);
    assert_eq!(story["file_name"], "東京 \"1\".jpg");
}

#[test]
fn hot_folder_keeps_the_correction() {
    let (app, environment, file) = (TestApp::start(), TestEnvironment::new(), build_captioned_file(WRONG_CAPTION));
    let (database, ingest) = (app.service.database().clone(), app.service.ingest().clone());
    let root = environment.get_path("").canonicalize().unwrap().join("wires");
    let mut hot_folder = HotFolder::new(root, database, ingest, app.config.limits, 1);
    let mut import_file = |file: &[u8]| {
        environment.write_file("wires/sport/a.jpg", file);
        (0..2).for_each(|_| block_on(hot_folder.poll()).unwrap());
    };
    import_file(&file);
    correct_only_story(&app);
    let etag = get_only_story(&app)["etag"].take();
    import_file(&rewrite_file(&file, &["-XMP:Rating=3"]));
    let story = get_only_story(&app);
    assert_ne!(story["etag"], etag);
    assert_caption(&story, CORRECTED_CAPTION, true);
    assert_eq!([&story["file_name"], &story["source"]], ["a.jpg", "wires"]);
}

#[test]
fn feed_keeps_the_correction_until_its_caption_changes() {
    let app = TestApp::start();
    let deliver_version = |version: &str, caption: &str| {
        let item = json!({"uri": "urn:p", "type": "picture", "version": version, "description_text": caption});
        let form = build_form(encode_jpeg(&load_ana(0)), &[("item", &item.to_string())]);
        app.post_form("/v1/feeds/wire/items", form).json()["items"][0]["story"].take()
    };
    assert_eq!(deliver_version("1", WRONG_CAPTION)["file_name"], "photo.jpg");
    correct_only_story(&app);
    assert_caption(&deliver_version("2", WRONG_CAPTION), CORRECTED_CAPTION, true);
    assert_caption(&deliver_version("3", NEW_CAPTION), NEW_CAPTION, false);
}
