//! The log is JSON with request ids, and contains no credential, caption or embedding at any level.

use cutline_test_support::photos::{encode_jpeg, load_ana, load_bo};
use itertools::Itertools;
use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};

use super::external_database::{ADMIN_KEY, ExternalDatabase};
use crate::{
    feeds::{PhotoHost, SuperdeskClient},
    support::{Client, CommandOutput, Response, TestEnvironment, build_form, build_story_form, wait_until},
};

/// Part of every caption and of every searched name.
const SURNAME: &str = "Quillfeather";
const CAPTION: &str = "Ana Quillfeather speaks in Tromsø.";
const URL_TOKEN: &str = "token-in-a-url";
const SUPERDESK_SECRET: &str = "superdesk-secret";

#[test]
fn default_log_has_no_secrets_and_no_debug_lines() {
    let lines = run_workload_and_check_log(None);
    assert!(lines.iter().all(|line| line["level"] != "DEBUG"));
}

#[test]
fn trace_log_has_no_secrets_and_propagates_request_ids() {
    let lines = run_workload_and_check_log(Some("trace"));
    let line = lines.iter().find(|line| line["message"] == "analysing" && line["story"] == "plain").unwrap();
    assert_eq!(line["span"]["request_id"], "trace-1", "a spawned task must inherit the request id");
}

/// Sends secrets through every integration, in valid and invalid requests. Checks the log, and returns its lines.
fn run_workload_and_check_log(log_filter: Option<&str>) -> Vec<Value> {
    let (database, environment, host) = (ExternalDatabase::start(), TestEnvironment::new(), PhotoHost::start());
    environment.write_file("wires/broken.jpg", CAPTION);
    let server = environment.start_server(|command| {
        database.configure_command(command).env_remove("CUTLINE_LOG_FORMAT");
        command.envs(log_filter.map(|filter| ("CUTLINE_LOG", filter)));
        command.args(["--superdesk-secret", SUPERDESK_SECRET, "--fetch-hosts", host.address(), "--watch", "wires"])
    });
    let mut create_key = environment.build_command(&["keys", "create", "desk", "--scope=write"]);
    let editor_key = CommandOutput::capture(database.configure_command(&mut create_key)).assert_success();
    let (admin, editor) = (Client::new(&server.url, ADMIN_KEY), Client::new(&server.url, editor_key.trim()));
    let cookie = editor.sign_in();
    let webhook = admin.post("/v1/webhooks", json!({"url": host.get_url(&format!("down?token={URL_TOKEN}"))})).json();

    send_valid_requests(&editor, &cookie, &host);
    let rejections = send_invalid_requests(&admin, &editor, &host);
    let internal_error = cause_database_errors(&editor, &database);
    for message in ["a webhook failed", "a watched file was rejected"] {
        wait_until(&format!("the log contains {message:?}"), || server.read_log().contains(message));
    }
    drop(server);

    let log = environment.read_file("serve.log");
    let (session_token, webhook_secret) = (cookie.split_once('=').unwrap().1, webhook["secret"].as_str().unwrap());
    assert_no_secrets(&log, &[&editor.key[8..], &session_token[8..], &webhook_secret[6..]]);

    let lines = parse_log(&log);
    let get_request_lines = |response: &Response| {
        lines.iter().filter(|line| line["span"]["request_id"] == response.get_header("x-request-id")).collect_vec()
    };
    for response in &rejections {
        let access_lines = get_request_lines(response).into_iter().filter(|line| line["message"] == "answered");
        assert_eq!(access_lines.map(|line| &line["status"]).collect_vec(), [response.status], "{response:?}");
    }
    let error_line = get_request_lines(&internal_error).into_iter().find(|line| line["level"] == "ERROR").unwrap();
    assert!(error_line["message"].as_str().unwrap().contains("\"violated\""), "{error_line}");
    let span = &error_line["span"];
    assert_eq!([&span["method"], &span["route"], &span["key_name"]], ["POST", "/v1/stories", "desk"]);
    lines
}

fn post_story_by_url(client: &Client, url: String) -> Response {
    client.post("/v1/stories", json!({"image_url": url, "caption": CAPTION}))
}

fn build_superdesk_item() -> Value {
    json!({"guid": "photo", "type": "picture", "description_text": CAPTION,
        "renditions": {"original": {"media": "file", "href": format!("/raw?token={URL_TOKEN}")}}})
}

fn send_valid_requests(editor: &Client, cookie: &str, host: &PhotoHost) {
    let request =
        editor.build_request(Method::POST, "/v1/stories").multipart(build_story_form("plain", &load_ana(0), CAPTION));
    assert_eq!(Response::fetch(request.header("x-request-id", "trace-1")).get_header("x-request-id"), "trace-1");
    editor.enqueue_story(build_story_form("queued", &load_ana(1), CAPTION)).json();
    editor.wait_until_finished("/v1/stories/queued");
    post_story_by_url(editor, host.get_url(&format!("redirect?token={URL_TOKEN}&to=/ana.jpg?token={URL_TOKEN}")))
        .json();
    editor.run_learning();
    editor.identify_faces(&load_ana(2));
    editor.post("/v1/illustrate", json!({"text": CAPTION})).json();
    editor.decide_first_face("plain", json!({"name": format!("Bo {SURNAME}")}));
    for resource in ["faces", "people"] {
        assert_ne!(editor.list_items(&format!("/v1/{resource}?name={SURNAME}")), json!([]));
    }
    assert_eq!(editor.get_with_cookie("/v1/faces/1/image", cookie).status, 200);

    let superdesk = SuperdeskClient { client: editor, secret: Some(SUPERDESK_SECRET) };
    superdesk.publish(&build_superdesk_item(), &[("file", &encode_jpeg(&load_bo(0)))]);
    editor.wait_until_finished("/v1/stories/feed:desk:photo");
}

fn send_invalid_requests(admin: &Client, editor: &Client, host: &PhotoHost) -> [Response; 12] {
    let (key, photo) = (editor.key.as_str(), encode_jpeg(&load_ana(0)));
    let create_superdesk = |secret| SuperdeskClient { client: admin, secret: Some(secret) };
    let path_with_secrets = format!("items?key={key}&secret={SUPERDESK_SECRET}");
    let responses = [
        create_superdesk("wrong").send_item(&build_superdesk_item()),
        create_superdesk(SUPERDESK_SECRET).post(&path_with_secrets, "application/json", CAPTION.into()),
        editor.post_form("/v1/stories", build_form(photo[..900].into(), &[("caption", CAPTION)])),
        editor.post_form("/v1/stories", build_form(photo, &[("caption", &CAPTION.repeat(2000))])),
        editor.post("/v1/stories", json!({"names": CAPTION})),
        post_story_by_url(editor, host.get_url(&format!("down?token={URL_TOKEN}"))),
        editor.get(&format!("/v1/stories/{key}?access_token={key}")),
        editor.get(&format!("/{key}")),
        editor.get(&format!("/v1/people/{SURNAME}")),
        Response::fetch(editor.build_request(key.parse().unwrap(), "/v1/stories").header("x-request-id", key)),
        editor.post("/v1/session", json!({"key": format!("{key}0")})),
        editor.get("/v1/webhooks"),
    ];
    assert_eq!(responses.each_ref().map(|response| response.status)[4..], [422, 503, 404, 404, 400, 405, 401, 403]);
    responses
}

/// Violates check constraints, since Postgres quotes the rejected row in the error's detail. Returns the first response.
fn cause_database_errors(editor: &Client, database: &ExternalDatabase) -> Response {
    database.execute_sql("alter table stories add constraint violated check (id <> 'rejected')");
    let response = editor.post_form("/v1/stories", build_story_form("rejected", &load_bo(1), CAPTION));
    response.assert_problem(500, "log has the cause");

    database.execute_sql(
        "alter table face_vectors add check (false) not valid;
         alter table learning_runs add check (status <> 'done') not valid",
    );
    editor.post_form("/v1/stories", build_story_form("no-embedding", &load_bo(1), CAPTION)).assert_problem(500, "log");
    editor.enqueue_story(build_story_form("no-embedding", &load_bo(2), CAPTION)).json();
    assert_eq!(editor.wait_until_finished("/v1/stories/no-embedding")["status"], "failed");
    assert_eq!(editor.post("/v1/learning-runs", json!({})).json()["status"], "failed");
    response
}

fn assert_no_secrets(log: &str, generated_secrets: &[&str]) {
    for secret in [ADMIN_KEY, SUPERDESK_SECRET, URL_TOKEN, SURNAME, "speaks", "Troms"].iter().chain(generated_secrets) {
        let line = log.lines().find(|line| line.to_lowercase().contains(&secret.to_lowercase()));
        assert_eq!(line, None, "the log contains {secret}");
    }
    // An embedding, as a list of numbers or as hexadecimal bytes.
    let embedding_pattern = Regex::new(r"(-?\d[\d.e-]*,\s*){8}|\\x[0-9a-f]{32}|[0-9a-f]{128}").unwrap();
    assert_eq!(embedding_pattern.find(log), None);
}

/// Parses the lines after the plain-text start-up banner.
fn parse_log(log: &str) -> Vec<Value> {
    let (_, from_banner) = log.split_once("Cutline is ready").unwrap();
    let (_, after_banner) = from_banner.split_once("Bo Lind.'\n").unwrap();
    after_banner.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}
