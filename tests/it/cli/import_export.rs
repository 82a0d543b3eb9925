//! `cutline import` and `cutline export`.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use cutline_test_support::{
    metadata::{build_description, build_xmp},
    photos::{encode_jpeg, load_ana, load_bo},
};
use itertools::Itertools;
use serde_json::json;

use crate::support::{CommandOutput, TestApp, TestEnvironment, get_names_from_left, pluck_field};

/// Runs a command that reaches `app` by URL, without access to its data directory.
fn run_remote_command(app: &TestApp, environment: &TestEnvironment, args: &[&str]) -> CommandOutput {
    let mut command = environment.build_command(args);
    CommandOutput::capture(command.env("CUTLINE_URL", &app.url).env("CUTLINE_API_KEY", &app.key))
}

#[test]
fn import_skips_invalid_row_and_resumes_on_rerun() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    let run_import = || run_remote_command(&app, &environment, &["import", "list.csv"]);
    environment.write_file("ana.jpg", encode_jpeg(&load_ana(0)));
    environment.write_file("bo.jpg", "<html>Not found</html>");
    environment.write_file("list.csv", "id,image,names\nbo,bo.jpg,Bo Lind\nana,ana.jpg,Ana Voss; Mia Holm\n");
    run_import().assert_failure("line 2: the file is not an image");
    assert_eq!(app.list_items("/v1/learning-runs")[0]["report"]["stories"], 1);
    let story = app.get_story("ana");
    assert_eq!(pluck_field(&story["names"], "text"), json!(["Ana Voss", "Mia Holm"]));

    environment.write_file("bo.jpg", encode_jpeg(&load_bo(0)));
    run_import().assert_success();
    assert_eq!(get_names_from_left(&app.get_story("bo")), ["Bo Lind"]);
    assert_eq!(app.get_story("ana")["updated_at"], story["updated_at"]);
}

#[test]
fn import_without_stories_starts_no_learning_run() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    environment.write_file("list.csv", "image\nmissing.jpg\n");
    run_remote_command(&app, &environment, &["import", "missing.csv"]).assert_failure("cannot import missing.csv");
    run_remote_command(&app, &environment, &["import", "list.csv"]).assert_failure("cannot read missing.jpg");
    assert_eq!(app.count_rows("learning_runs"), 0);
}

#[test]
fn named_source_gives_distinct_ids_that_survive_directory_rename() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    environment.write_file("card/monday/IMG_0001.jpg", encode_jpeg(&load_ana(0)));
    environment.write_file("card/tuesday/IMG_0001.jpg", encode_jpeg(&load_bo(0)));
    run_remote_command(&app, &environment, &["import", "card", "--source", "card-7"]).assert_success();
    let ids = pluck_field(&app.list_items("/v1/stories"), "id");
    let second_id = ids[1].as_str().unwrap();
    assert!(second_id.starts_with("file:") && second_id.ends_with(":IMG_0001.jpg"), "{second_id}");

    fs::rename(environment.get_path("card"), environment.get_path("moved")).unwrap();
    run_remote_command(&app, &environment, &["import", "moved", "--source", "card-7"]).assert_success();
    assert_eq!(pluck_field(&app.list_items("/v1/stories"), "id"), ids);
}

#[test]
fn csv_export_has_row_per_link_and_escapes_formulas() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    let story = app.add_story("=1+1", &load_ana(0), "Ana Voss speaks.");
    run_remote_command(&app, &environment, &["export", "-o", "links.csv"]).assert_success();
    let csv = environment.read_file("links.csv");
    let (header, row) = csv.lines().collect_tuple().unwrap();
    assert!(header.starts_with("story_id,name,person_id,"));
    assert!(row.starts_with(&format!("'=1+1,Ana Voss,{},", story["links"][0]["person_id"])), "{row}");
}

#[test]
fn export_writes_through_symlink() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    app.add_story("wire-1", &load_ana(0), "Ana Voss speaks.");
    environment.write_file("links.csv", "story_id\n");
    symlink("links.csv", environment.get_path("latest")).unwrap();
    run_remote_command(&app, &environment, &["export", "-o", "latest"]).assert_success();
    // The format follows the name of the link, which has no `.csv` extension.
    assert!(environment.get_path("latest").is_symlink() && environment.read_file("links.csv").starts_with('{'));
}

#[test]
fn export_keeps_the_mode_of_the_replaced_file() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    let path = environment.get_path("links.csv");
    for mode in [0o644, 0o600, 0o664] {
        environment.write_file("links.csv", "");
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        run_remote_command(&app, &environment, &["export", "-o", "links.csv"]).assert_success();
        assert!(environment.read_file("links.csv").starts_with("story_id"));
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn import_reads_sidecars_and_reports_a_malformed_one() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    let build_sidecar = |caption: &str| build_xmp(&build_description(&format!("<r:li>{caption}</r:li>")));
    for (index, name) in ["a.jpg", "b.jpg", "c.jpg"].into_iter().enumerate() {
        environment.write_file(&format!("card/{name}"), encode_jpeg(&load_ana(index)));
    }
    environment.write_file("card/a.xmp", build_sidecar("Ana Voss speaks."));
    environment.write_file("card/b.jpg.XMP", build_sidecar("Ana Voss waves."));
    environment.write_file("card/b.xmp", build_sidecar("The sidecar of a raw file."));
    environment.write_file("card/c.xmp", &build_sidecar("Ana Voss smiles.")[..100]);
    let output = run_remote_command(&app, &environment, &["import", "card"]);
    output.assert_failure("c.jpg: the sidecar is unusable");
    assert!(!output.stderr.contains("ignoring"), "{output:?}");
    let stories = app.list_items("/v1/stories");
    let captions = stories.as_array().unwrap().iter().map(|story| story["caption"].as_str().unwrap());
    assert_eq!(captions.sorted().collect_vec(), ["Ana Voss speaks.", "Ana Voss waves."]);
}
