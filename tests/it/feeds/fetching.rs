//! Fetching photos by `image_url`.

use std::time::Duration;

use serde_json::json;

use super::{fixtures::list_story_ids, photo_host::PhotoHost};
use crate::support::{Client, Response, TestApp, TestEnvironment, get_names_from_left};

fn post_story_by_url(client: &Client, url: &str) -> Response {
    client.post("/v1/stories", json!({"id": "by-url", "image_url": url, "caption": "Ana Voss speaks."}))
}

fn format_redirect_path(target_url: &str) -> String {
    format!("redirect?to={target_url}")
}

#[test]
fn fetching_is_disabled_by_default() {
    let (app, host) = (TestApp::start(), PhotoHost::start());
    let url = host.get_url("ana.jpg");
    post_story_by_url(&app, &url).assert_problem(422, "no host is listed");
    let item = json!({"uri": "urn:1", "type": "picture", "renditions": [{"name": "main", "href": url}]});
    app.post("/v1/feeds/wire/items", item).assert_problem(422, "no host is listed");
    assert_eq!(host.count_connections(), 0);
}

#[test]
fn fetch_is_restricted_to_listed_hosts_and_limits() {
    let [host, mirror, unlisted] = [(); 3].map(|()| PhotoHost::start());
    let app = TestApp::start_with(|config| {
        host.allow_in(config);
        mirror.allow_in(config);
        config.limits.max_file_mb = 1;
        config.fetch_timeout = Duration::from_secs(5);
    });
    let redirect_to_unlisted = format_redirect_path(&unlisted.get_url("ana.jpg"));
    let redirect_through_mirror = format_redirect_path(&mirror.get_url(&redirect_to_unlisted));
    for (path, expected_status, expected_text) in [
        (redirect_to_unlisted.as_str(), 422, "not listed"),
        (&redirect_through_mirror, 422, "not listed"),
        ("redirect-loop", 422, "more than 5"),
        ("missing.jpg", 422, "404"),
        ("login", 415, "HTML"),
        ("large", 413, "limit"),
        ("endless", 413, "limit"),
        ("down", 503, "host"),
        ("stalled", 503, "host"),
    ] {
        post_story_by_url(&app, &host.get_url(path)).assert_problem(expected_status, expected_text);
    }
    post_story_by_url(&app, &unlisted.get_url("ana.jpg")).assert_problem(422, "not listed");
    post_story_by_url(&app, "photos/ana.jpg").assert_problem(422, "not an HTTP");
    assert_eq!((unlisted.count_connections(), list_story_ids(&app).len()), (0, 0));
}

#[test]
fn redirect_does_not_forward_credentials() {
    let [host, mirror] = [(); 2].map(|()| PhotoHost::start());
    let app = TestApp::start_with(|config| {
        host.allow_in(config);
        mirror.allow_in(config);
    });
    let url = host.get_url(&format_redirect_path(&mirror.get_url("ana.jpg"))).replacen("://", "://desk:secret@", 1);
    assert_eq!(get_names_from_left(&post_story_by_url(&app, &url).json()), ["Ana Voss"]);
    assert!(host.get_last_request_headers().contains_key("authorization"));
    let headers = mirror.get_last_request_headers();
    assert!(!headers.contains_key("authorization") && !headers.contains_key("referer"), "{headers:?}");
}

#[test]
fn credentials_for_configured_hosts_appear_in_no_log_or_response() {
    let (environment, host, other_host) = (TestEnvironment::new(), PhotoHost::start(), PhotoHost::start());
    environment.write_file("cutline.toml", format!("fetch_hosts = ['{}', '{}']", other_host.address(), host.address()));
    let server =
        environment.start_server(|command| command.args(["--config", "cutline.toml"]).env("CUTLINE_LOG", "debug"));
    for (path, expected_status) in [("ana.jpg", 200), ("down", 503), ("missing", 422), ("redirect-loop", 422)] {
        let url = host.get_url(&format!("{path}?token=canary-token")).replacen("://", "://desk:canary-password@", 1);
        let response = post_story_by_url(&server, &url);
        assert!(response.status == expected_status && !format!("{response:?}").contains("canary"), "{response:?}");
    }
    assert_eq!(post_story_by_url(&server, &other_host.get_url("ana.jpg")).status, 200);
    let log = server.read_log();
    assert!(log.contains("502") && !log.contains("canary"), "{log}");
}
