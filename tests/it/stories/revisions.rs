//! A story's `ETag`, the requests that take `If-Match`, and retrying a failed story.

use cutline_test_support::photos::load_ana;
use reqwest::Method;
use serde_json::Value;

use super::support::{CORRECTED_CAPTION, WRONG_CAPTION, patch_caption};
use crate::support::{Response, TestApp, build_story_form, get_names_from_left};

fn get_etag(story: &Value) -> &str {
    story["etag"].as_str().unwrap()
}

fn replace_story(app: &TestApp, caption: &str, etag: &str) -> Response {
    let request = app.build_request(Method::POST, "/v1/stories").header("if-match", etag);
    Response::fetch(request.multipart(build_story_form("a", &load_ana(0), caption)))
}

fn delete_story(app: &TestApp, etag: &str) -> Response {
    Response::fetch(app.build_request(Method::DELETE, "/v1/stories/a").header("if-match", etag))
}

#[test]
fn etag_changes_only_with_the_story() {
    let app = TestApp::start();
    let story = app.add_story("a", &load_ana(0), WRONG_CAPTION);
    app.run_learning();
    app.add_story("a", &load_ana(0), WRONG_CAPTION);
    assert_eq!(app.get("/v1/stories/a").get_header("etag"), get_etag(&story));
    assert_ne!(get_etag(&replace_story(&app, CORRECTED_CAPTION, get_etag(&story)).json()), get_etag(&story));
}

#[test]
fn outdated_etag_changes_nothing() {
    let app = TestApp::start();
    let original = app.add_story("a", &load_ana(0), WRONG_CAPTION);
    let outdated = get_etag(&original);
    patch_caption(&app, "a", CORRECTED_CAPTION, &[("if-match", outdated)]).json();
    let corrected = app.get_story("a");
    patch_caption(&app, "a", "A speech.", &[("if-match", outdated)]).assert_problem(412, "has been changed");
    replace_story(&app, "A speech.", outdated).assert_problem(412, "has been changed");
    delete_story(&app, outdated).assert_problem(412, "has been changed");
    assert_eq!((app.get_story("a"), app.count_photo_files()), (corrected, 1));
}

#[test]
fn conditional_replacement_does_not_restore_a_deleted_story() {
    let app = TestApp::start();
    let story = app.add_story("a", &load_ana(0), WRONG_CAPTION);
    assert_eq!(delete_story(&app, get_etag(&story)).status, 204);
    replace_story(&app, CORRECTED_CAPTION, get_etag(&story)).assert_problem(412, "deleted");
}

#[test]
fn only_a_failed_story_is_retried() {
    let app = TestApp::start();
    app.add_story("a", &load_ana(0), CORRECTED_CAPTION);
    app.post("/v1/stories/a/retry", Value::Null).assert_problem(409, "has failed");
    app.post("/v1/stories/b/retry", Value::Null).assert_problem(404, "no story");

    app.execute_sql("update stories set status = 'failed', error = 'out of memory'");
    let response = app.post("/v1/stories/a/retry", Value::Null);
    assert_eq!((response.status, response.json()["status"].as_str()), (202, Some("queued")));
    let story = app.wait_until_finished(response.get_header("location"));
    assert_eq!((get_names_from_left(&story), &story["error"]), (vec!["Ana Voss"], &Value::Null));
}
