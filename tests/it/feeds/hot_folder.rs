//! `serve --watch`. Most tests call `HotFolder::poll` themselves, so they do not depend on timing.

use std::{fs, os::unix::fs::symlink, path::PathBuf, time::SystemTime};

use cutline::feeds::HotFolder;
use cutline_test_support::photos::{encode_jpeg, load_ana, load_bo};
use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};

use super::fixtures::{get_exported_names, list_story_ids};
use crate::support::{Client, TestApp, TestEnvironment, block_on, pluck_field, wait_until};

const FAILED_FILES_PATH: &str = "/v1/watched-files?failed=true";

fn build_sidecar(caption: &str, properties: &str) -> String {
    format!(
        r#"<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
           <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"
               xmlns:r="http://www.metadataworkinggroup.com/schemas/regions/"
               xmlns:a="http://ns.adobe.com/xmp/sType/Area#">
             <dc:description><rdf:Alt><rdf:li xml:lang="x-default">{caption}</rdf:li></rdf:Alt></dc:description>
             {properties}
           </rdf:Description></rdf:RDF></x:xmpmeta>"#
    )
}

/// A hot folder on the directory `wires`, in the state that it has at start-up.
fn create_hot_folder(app: &TestApp, environment: &TestEnvironment) -> HotFolder {
    fs::create_dir_all(environment.get_path("wires")).unwrap();
    let root = environment.get_path("wires").canonicalize().unwrap();
    let (database, ingest) = (app.service.database().clone(), app.service.ingest().clone());
    HotFolder::new(root, database, ingest, app.config.limits, app.config.worker_count)
}

fn run_polls(hot_folder: &mut HotFolder, poll_count: usize) {
    (0..poll_count).for_each(|_| block_on(hot_folder.poll()).unwrap());
}

/// The record of the watched file whose path ends with `suffix`; null if it has not been read.
fn find_file_record(client: &Client, suffix: &str) -> Value {
    let files = client.list_items("/v1/watched-files");
    let has_suffix = |file: &&Value| file["path"].as_str().unwrap().ends_with(suffix);
    files.as_array().unwrap().iter().find(has_suffix).cloned().unwrap_or_default()
}

#[track_caller]
fn get_story_id(client: &Client, suffix: &str) -> String {
    find_file_record(client, suffix)["story_id"].as_str().unwrap().into()
}

#[track_caller]
fn assert_file_error(client: &Client, suffix: &str, expected_text: &str) {
    let record = find_file_record(client, suffix);
    assert!(record["error"].as_str().unwrap().contains(expected_text), "expected {expected_text:?} in {record}");
}

/// The path, contents and modification time of each entry in `wires`.
fn snapshot_directory(environment: &TestEnvironment) -> Vec<(PathBuf, Option<Vec<u8>>, SystemTime)> {
    let snapshot_entry = |entry: DirEntry| {
        let modified_at = fs::symlink_metadata(entry.path()).unwrap().modified().unwrap();
        (entry.path().into(), fs::read(entry.path()).ok(), modified_at)
    };
    let entries = WalkDir::new(environment.get_path("wires")).sort_by_file_name().into_iter();
    entries.map(Result::unwrap).map(snapshot_entry).collect()
}

#[test]
fn file_is_imported_when_complete_and_updated_by_sidecars() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    app.add_portraits();
    let (mut hot_folder, photo) = (create_hot_folder(&app, &environment), encode_jpeg(&load_ana(2)));
    for length in [0, 1000, 2000] {
        environment.write_file("wires/a.JPG", &photo[..length]);
        run_polls(&mut hot_folder, 1);
    }
    assert_eq!(find_file_record(&app, "a.JPG"), Value::Null, "a growing file must not be read");
    run_polls(&mut hot_folder, 1);
    assert_file_error(&app, "a.JPG", "truncated");

    environment.write_file("wires/a.JPG", &photo);
    run_polls(&mut hot_folder, 2);
    let story_id = get_story_id(&app, "a.JPG");
    assert_eq!((get_exported_names(&app, &story_id), app.list_items(FAILED_FILES_PATH)), (json!([]), json!([])));

    environment.write_file("wires/a.XMP", &build_sidecar("Ana Voss speaks.", "")[..100]);
    run_polls(&mut hot_folder, 2);
    assert_file_error(&app, "a.JPG", "sidecar");
    environment.write_file("wires/a.XMP", build_sidecar("Ana Voss speaks.", ""));
    run_polls(&mut hot_folder, 2);
    assert_eq!(get_exported_names(&app, &story_id), json!(["Ana Voss"]));

    fs::remove_file(environment.get_path("wires/a.XMP")).unwrap();
    run_polls(&mut hot_folder, 2);
    assert_eq!(app.get_story(&story_id)["caption"], "Ana Voss speaks.");

    let region = r#"<r:Regions rdf:parseType="Resource"><r:RegionList><rdf:Bag><rdf:li rdf:parseType="Resource">
        <r:Name>Ana Voss</r:Name><r:Type>Face</r:Type><r:Area a:x="0.5" a:y="0.5" a:w="0.5" a:h="0.5"/>
        </rdf:li></rdf:Bag></r:RegionList></r:Regions>"#;
    environment.write_file("wires/a.JPG.xmp", build_sidecar("A speech.", region));
    run_polls(&mut hot_folder, 2);
    assert_eq!(pluck_field(&app.get_story(&story_id)["links"], "state"), json!(["confirmed"]));
    assert_eq!(get_exported_names(&app, &story_id), json!(["Ana Voss"]));
    assert_eq!(app.get(&format!("/v1/stories/{story_id}/image")).body, photo);

    app.decide_first_face(&story_id, json!({"name": "Mia Holm"}));
    environment.write_file("wires/a.JPG.xmp", build_sidecar("A long speech.", region));
    run_polls(&mut hot_folder, 2);
    assert_eq!(get_exported_names(&app, &story_id), json!(["Mia Holm"]), "a decision overrides a later sidecar");
}

#[test]
fn invalid_file_is_reported_while_others_are_imported_unmodified() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    let photo = encode_jpeg(&load_bo(0));
    environment.write_file("wires/bad.jpg", "<html>Not found</html>");
    for path in
        ["wires/one/IMG_1.jpg", "wires/two/IMG_1.jpg", "wires/.IMG_2.jpg", "wires/IMG_3.jpg.part", "private.jpg"]
    {
        environment.write_file(path, &photo);
    }
    symlink(environment.get_path("private.jpg"), environment.get_path("wires/link.jpg")).unwrap();
    let expected_snapshot = snapshot_directory(&environment);
    run_polls(&mut create_hot_folder(&app, &environment), 3);

    assert_eq!(list_story_ids(&app).len(), 2);
    assert_ne!(get_story_id(&app, "one/IMG_1.jpg"), get_story_id(&app, "two/IMG_1.jpg"));
    assert_eq!(app.list_items(FAILED_FILES_PATH), json!([find_file_record(&app, "bad.jpg")]));
    assert_file_error(&app, "bad.jpg", "HTML");
    assert_eq!(snapshot_directory(&environment), expected_snapshot);

    fs::remove_file(environment.get_path("wires/bad.jpg")).unwrap();
    run_polls(&mut create_hot_folder(&app, &environment), 1);
    assert_eq!(app.list_items(FAILED_FILES_PATH), json!([]));
}

#[test]
fn restart_imports_only_changed_files_and_keeps_story_of_reused_name() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    for name in ["kept", "deleted", "corrected", "reused"] {
        environment.write_file(&format!("wires/{name}.jpg"), encode_jpeg(&load_ana(0)));
    }
    let mut hot_folder = create_hot_folder(&app, &environment);
    run_polls(&mut hot_folder, 2);
    let [kept, corrected, reused] =
        ["kept.jpg", "corrected.jpg", "reused.jpg"].map(|name| find_file_record(&app, name));
    assert_eq!(app.delete(&format!("/v1/stories/{}", get_story_id(&app, "deleted.jpg"))).status, 204);
    fs::remove_file(environment.get_path("wires/reused.jpg")).unwrap();
    run_polls(&mut hot_folder, 2);
    drop(hot_folder);

    let (app, new_photo) = (app.restart(), encode_jpeg(&load_bo(0)));
    for name in ["new", "corrected", "reused"] {
        environment.write_file(&format!("wires/{name}.jpg"), &new_photo);
    }
    run_polls(&mut create_hot_folder(&app, &environment), 2);
    assert_eq!(find_file_record(&app, "kept.jpg"), kept);
    assert_eq!(find_file_record(&app, "corrected.jpg")["story_id"], corrected["story_id"]);
    assert_eq!(app.get(&format!("/v1/stories/{}/image", get_story_id(&app, "corrected.jpg"))).body, new_photo);
    let mut expected_ids =
        ["kept.jpg", "corrected.jpg", "reused.jpg", "new.jpg"].map(|name| get_story_id(&app, name)).to_vec();
    expected_ids.push(reused["story_id"].as_str().unwrap().into());
    expected_ids.sort();
    assert_eq!(list_story_ids(&app), expected_ids);
}

#[test]
fn lost_file_record_does_not_duplicate_story() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    environment.write_file("wires/a.jpg", encode_jpeg(&load_ana(0)));
    run_polls(&mut create_hot_folder(&app, &environment), 2);
    // Simulates a crash between storing the story and recording the file.
    app.execute_sql("delete from watched_files");
    run_polls(&mut create_hot_folder(&app, &environment), 2);
    assert_eq!(list_story_ids(&app), [get_story_id(&app, "a.jpg")]);
}

#[test]
fn serve_rejects_unusable_watch_directory() {
    let environment = TestEnvironment::new();
    environment.run_command(&["serve", "--watch", "wires"]).assert_failure("cannot watch the directory wires");
    environment.run_command(&["serve", "--watch", "."]).assert_failure("it contains the data directory");
}

#[test]
fn importing_watched_directory_adds_no_duplicates() {
    let environment = TestEnvironment::new();
    environment.write_file("wires/a.jpg", encode_jpeg(&load_ana(0)));
    environment.write_file("etc/cutline.toml", "watch = ['../wires']");
    let server = environment.start_server(|command| command.args(["--config", "etc/cutline.toml"]));
    wait_until("the file is imported", || !find_file_record(&server, "a.jpg").is_null());
    environment.run_command(&["import", "wires"]).assert_success();
    assert_eq!(list_story_ids(&server), [get_story_id(&server, "a.jpg")]);
}
