//! `cutline serve`: the first key, durability and start-up errors.

use std::{
    fs,
    net::TcpListener,
    os::unix::fs::{MetadataExt, symlink},
    process::Command,
};

use cutline_inference::manifest::REQUIRED_FILES;
use cutline_test_support::photos::{encode_jpeg, load_ana, load_bo};
use serde_json::Value;

use crate::support::{CommandOutput, TestApp, TestEnvironment, build_story_form, get_names_from_left};

#[test]
fn first_start_creates_private_key_for_printed_example_and_commands() {
    let environment = TestEnvironment::new();
    let server = environment.start_server(|command| command);
    assert_eq!(environment.get_path("data/api-key").metadata().unwrap().mode() & 0o777, 0o600);
    let log = server.read_log();
    let curl_line = log.lines().find(|line| line.trim().starts_with("curl ")).unwrap();
    let body = CommandOutput::capture(Command::new("sh").args(["-c", curl_line]).env("no_proxy", "*")).assert_success();
    assert_eq!(body, r#"{"items":[],"next":null}"#);

    let manifest = r#"{"id": "wire-1", "image": "ana.jpg", "caption": "Ana Voss speaks."}"#;
    environment.write_file("wire/ana.jpg", encode_jpeg(&load_ana(0)));
    environment.write_file("wire/stories.jsonl", manifest);
    assert!(environment.run_command(&["import", "wire/stories.jsonl"]).assert_success().contains("1 links"));
    assert!(environment.run_command(&["learn"]).assert_success().contains("1 people"));
    let exported: Value = serde_json::from_str(&environment.run_command(&["export"]).assert_success()).unwrap();
    assert_eq!(exported, server.get_story("wire-1"));

    let key = server.key.clone();
    drop(server);
    let log = environment.read_file("serve.log");
    assert!(![key.as_str(), "speaks", "WARN", "ERROR"].iter().any(|text| log.contains(text)), "{log}");
    assert!(!environment.get_path("data/postgres/cluster/postmaster.pid").exists());
    let mut grep = Command::new("grep");
    let files_with_key =
        CommandOutput::capture(grep.args(["-rlF", &key, "data"]).current_dir(environment.get_path("")));
    assert_eq!(files_with_key.assert_success(), "data/api-key\n", "the database must store only the key's hash");
    environment.run_command(&["learn"]).assert_failure("start `cutline serve`");
}

#[test]
fn acknowledged_stories_survive_sigkill() {
    let environment = TestEnvironment::new();
    let mut server = environment.start_server(|command| command);
    let story = server.add_story("done", &load_ana(0), "Ana Voss speaks.");
    assert_eq!(server.enqueue_story(build_story_form("queued", &load_bo(0), "Bo Lind speaks.")).status, 202);
    server.child.kill().and_then(|()| server.child.wait()).unwrap();

    let restarted = environment.start_server(|command| command);
    assert_eq!((&restarted.key, restarted.get_story("done")), (&server.key, story));
    assert_eq!(get_names_from_left(&restarted.wait_until_finished("/v1/stories/queued")), ["Bo Lind"]);
}

#[test]
fn regenerated_or_configured_key_revokes_first_key() {
    let environment = TestEnvironment::new();
    let old_key = environment.start_server(|command| command).key.clone();
    fs::remove_file(environment.get_path("data/api-key")).unwrap();
    let server = environment.start_server(|command| command);
    environment.run_command(&["export", "--api-key", &old_key]).assert_failure("rejected the API key");
    assert_eq!(environment.run_command(&["export"]).assert_success(), "");
    drop(server);

    let _server = environment.start_server(|command| command.env("CUTLINE_API_KEY", "my-own-key"));
    environment.run_command(&["export"]).assert_failure("rejected the API key");
}

#[test]
fn configured_database_and_key_replace_local_ones() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    app.add_story("wire-1", &load_ana(0), "Ana Voss speaks.");
    let socket = app.config.database.get_socket().unwrap().display().to_string();
    let url = format!("postgres:///cutline?host={socket}&port=5432&user=cutline&sslmode=disable");
    environment.run_command(&["serve", "--database-url", &url]).assert_failure("is not this database's photo store");
    fs::remove_dir(environment.get_path("data/photos")).unwrap();
    symlink(app.photos_dir(), environment.get_path("data/photos")).unwrap();
    let server =
        environment.start_server(|command| command.args(["--database-url", &url]).env("CUTLINE_API_KEY", "my-own-key"));

    assert!(environment.run_command(&["export", "--api-key", "my-own-key"]).assert_success().contains("Ana Voss"));
    environment.run_command(&["export", "--api-key", "another"]).assert_failure("rejected the API key");
    assert!(!server.read_log().contains("my-own-key"));
    assert!(!environment.get_path("data/postgres").exists() && !environment.get_path("data/api-key").exists());
}

#[test]
fn address_in_use_error_names_flag() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    TestEnvironment::new().run_command(&["serve", "--listen", &address]).assert_failure("--listen");
}

#[test]
fn unreachable_database_error_names_setting_but_not_password() {
    let environment = TestEnvironment::new();
    let url = format!("postgres:///cutline?host={}&password=secret", environment.get_path("data").display());
    let output = environment.run_command(&["serve", "--database-url", &url]);
    output.assert_failure("CUTLINE_DATABASE_URL");
    assert!(!output.stderr.contains("secret"), "{output:?}");
}

#[test]
fn failed_model_download_error_lists_files_and_directory() {
    // This service acts as a model hub that has none of the files.
    let (hub, environment) = (TestApp::start(), TestEnvironment::new());
    let mut command = environment.build_command(&["serve", "--models-dir", "my-models"]);
    let output = CommandOutput::capture(command.env("HF_ENDPOINT", &hub.url).env("NO_PROXY", "*"));
    for file in REQUIRED_FILES {
        output.assert_failure(&format!("{}/resolve/main/{}", file.repository, file.name));
    }
    output.assert_failure("Put them in my-models");
}
