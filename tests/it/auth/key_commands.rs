//! `cutline keys`

use cutline_test_support::photos::{encode_jpeg, load_ana};
use itertools::Itertools;
use serde_json::json;

use crate::support::{Client, CommandOutput, TestApp, TestEnvironment};

const KEY_NAME: &str = "Åsa's desk";

fn format_database_url(app: &TestApp, database_name: &str) -> String {
    let socket = app.config.database.get_socket().unwrap().display();
    format!("postgres:///{database_name}?host={socket}&port=5432&user=cutline&sslmode=disable")
}

fn run_keys_command(app: &TestApp, args: &[&str]) -> CommandOutput {
    let url = format_database_url(app, "cutline");
    TestEnvironment::new().run_command(&[&["keys", "--database-url", &url], args].concat())
}

#[test]
fn key_is_valid_on_all_replicas_until_revoked() {
    let app = TestApp::start();
    let replica = app.start_replica();
    let create_args = ["create", " Åsa's desk ", "--scope", "write", "--calls-per-minute", "900"];
    let key = run_keys_command(&app, &create_args).assert_success();
    let clients = [&app, &replica].map(|service| Client::new(&service.url, key.trim()));
    let cookie = clients[0].sign_in();
    for client in &clients {
        let expected_session = json!({"key_name": KEY_NAME, "scope": "write"});
        assert_eq!(client.get("/v1/session").json(), expected_session);
        assert_eq!(client.get_with_cookie("/v1/session", &cookie).json(), expected_session);
    }
    run_keys_command(&app, &["create", KEY_NAME]).assert_failure("there is a key called");
    run_keys_command(&app, &["revoke", KEY_NAME]).assert_success();
    for client in &clients {
        client.get("/v1/session").assert_problem(401, "revoked");
        client.get_with_cookie("/v1/session", &cookie).assert_problem(401, "sign in again");
    }

    // The name can be reused, and a leaked key can be revoked by its value.
    let second_key = run_keys_command(&app, &["create", KEY_NAME]).assert_success();
    let table = run_keys_command(&app, &["list"]).assert_success();
    let rows = table.lines().skip(1).map(|line| {
        let cells = line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect_vec();
        (cells[0], cells[1], cells[2], cells[4] == "-")
    });
    assert_eq!(rows.collect_vec(), [(KEY_NAME, "write", "900", false), (KEY_NAME, "read", "default", true)]);
    assert_eq!(run_keys_command(&app, &["revoke", &second_key]).assert_success(), "Revoked the key `Åsa's desk`.\n");
}

#[test]
fn invalid_arguments_are_rejected_without_leaking_key() {
    let app = TestApp::start();
    let stdout = run_keys_command(&app, &["create", KEY_NAME]).assert_success();
    let revoked_key = stdout.trim();
    run_keys_command(&app, &["revoke", KEY_NAME]).assert_success();
    for (args, expected_text) in [
        (&["revoke", revoked_key][..], "no such key is active"),
        (&["revoke", "admin"], "the setting api_key"),
        (&["create", revoked_key], "1 to 40 characters"),
        (&["create", " "], "1 to 40 characters"),
        (&["create", "two\nlines"], "on one line"),
        (&["create", "first"], "choose another name"),
        (&["create", "desk", "--scope", "owner"], "read, write, admin"),
        (&["create", "desk", "--calls-per-minute", "0"], "--calls-per-minute"),
    ] {
        let output = run_keys_command(&app, args);
        output.assert_failure(expected_text);
        assert!(!output.stderr.contains(revoked_key), "{output:?}");
    }
    assert_eq!(app.count_rows(&format!("api_keys where api_keys::text ~ '{revoked_key}'")), 0);
    let url = format_database_url(&app, "postgres");
    TestEnvironment::new().run_command(&["keys", "list", "--database-url", &url]).assert_failure("holds no archive");
}

#[test]
fn keys_command_does_not_create_archive() {
    let environment = TestEnvironment::new();
    environment.run_command(&["keys", "list"]).assert_failure("cannot open an archive");
    assert!(!environment.get_path("data").exists());
}

#[test]
fn revoked_first_key_can_be_replaced_but_is_not_restored_by_restart() {
    let environment = TestEnvironment::new();
    let run_keys = |args: &[&str]| environment.run_command(&[&["keys"], args].concat());
    let server = environment.start_server(|command| command);
    run_keys(&["list", "--url", "http://127.0.0.1:1"]).assert_failure("does not work through CUTLINE_URL");
    assert!(run_keys(&["list", "--url", &server.url]).assert_success().contains("first  admin"));
    assert!(run_keys(&["revoke", "first"]).stderr.contains("cutline keys create NAME --scope admin"));
    server.get("/v1/webhooks").assert_problem(401, "cutline keys create");
    let owner_key = run_keys(&["create", "owner", "--scope", "admin"]).assert_success();
    assert_eq!(Client::new(&server.url, owner_key.trim()).get("/v1/webhooks").status, 200);
    drop(server);

    // Without a running service, the command starts and stops the local Postgres itself.
    let reader_key = run_keys(&["create", "reader"]).assert_success();
    assert!(!environment.get_path("data/postgres/cluster/postmaster.pid").exists());
    let server = environment.start_server(|command| command);
    server.get("/v1/stories").assert_problem(401, "revoked");
    let log = server.read_log();
    assert!(log.contains("cutline keys create") && !log.contains("api-key"), "{log}");
    drop(server);

    // Commands use a key that is written to `api-key`, and it keeps its scope.
    environment.write_file("data/api-key", reader_key);
    environment.write_file("ana.jpg", encode_jpeg(&load_ana(0)));
    let _server = environment.start_server(|command| command);
    assert_eq!(environment.run_command(&["export"]).assert_success(), "");
    environment.run_command(&["import", "ana.jpg"]).assert_failure("the scope `write`");
}
