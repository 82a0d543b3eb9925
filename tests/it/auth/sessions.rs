//! Session cookies, and their CSRF protection.

use cutline::{
    auth::{hash_key, revoke_key},
    http::Scope,
};
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use crate::support::{Response, TestApp, block_on};

const SAME_ORIGIN: (&str, &str) = ("sec-fetch-site", "same-origin");

fn build_keyless_request(app: &TestApp, method: Method, path: &str, headers: &[(&str, &str)]) -> RequestBuilder {
    let request = app.http.request(method, format!("{}{path}", app.url));
    headers.iter().fold(request, |request, &(name, value)| request.header(name, value.as_bytes()))
}

fn create_session(app: &TestApp, key: &str, headers: &[(&str, &str)]) -> Response {
    Response::fetch(build_keyless_request(app, Method::POST, "/v1/session", headers).json(&json!({"key": key})))
}

fn get_session(app: &TestApp, cookie: &str) -> Response {
    app.get_with_cookie("/v1/session", cookie)
}

#[test]
fn sign_in_sets_protected_cookie_for_valid_key() {
    let app = TestApp::start();
    create_session(&app, "wrong", &[]).assert_problem(401, "not known");
    let response = create_session(&app, &format!(" {}\n", app.key), &[]);
    assert!(response.get_header("set-cookie").ends_with("; HttpOnly; SameSite=Strict"), "{response:?}");
    for https_header in [("x-forwarded-proto", "https"), ("origin", "https://desk.example")] {
        let response = create_session(&app, &app.key, &[https_header, SAME_ORIGIN]);
        assert!(response.get_header("set-cookie").ends_with("; Secure"));
    }
}

#[test]
fn session_persists_until_sign_out() {
    let app = TestApp::start();
    let (cookie, other_cookie) = (app.sign_in(), app.sign_in());
    let secrets = [hex::encode(cookie.split_once('=').unwrap().1), hex::encode(hash_key(&app.key))];
    assert_eq!(app.count_rows(&format!("sessions where sessions::text ~ '{}'", secrets.join("|"))), 0);
    let app = app.restart();
    assert_eq!(
        get_session(&app, &format!("town=Tromsø; {cookie}; theme=dark")).json(),
        json!({"key_name": "admin", "scope": "admin"})
    );

    let headers = [("cookie", cookie.as_str()), SAME_ORIGIN];
    let response = Response::fetch(build_keyless_request(&app, Method::DELETE, "/v1/session", &headers));
    assert!(response.get_header("set-cookie").contains("Max-Age=0"), "{response:?}");
    get_session(&app, &cookie).assert_problem(401, "sign in again");
    assert_eq!(get_session(&app, &other_cookie).status, 200);
}

#[test]
fn session_ends_on_expiry_or_with_its_key() {
    let mut app = TestApp::start();
    let expired_cookie = app.sign_in();
    app.execute_sql("update sessions set expires_at = expires_at - interval '7 days'");
    get_session(&app, &expired_cookie).assert_problem(401, "sign in again");

    let (desk_cookie, admin_cookie) = (app.create_client("desk", Scope::Read, None).sign_in(), app.sign_in());
    assert_eq!(app.count_rows("sessions"), 2);
    assert_eq!(get_session(&app, &desk_cookie).json()["key_name"], "desk");
    block_on(revoke_key(app.service.database(), "desk")).unwrap();
    get_session(&app, &desk_cookie).assert_problem(401, "sign in again");

    app.config.admin_key = Some("another key".into());
    get_session(&app.restart(), &admin_cookie).assert_problem(401, "sign in again");
}

#[test]
fn cookie_authorizes_writes_only_from_same_origin() {
    let app = TestApp::start();
    let cookie = app.sign_in();
    let start_learning_run = |header| {
        Response::fetch(build_keyless_request(&app, Method::POST, "/v1/learning-runs", &[("cookie", &cookie), header]))
    };
    let site_headers = ["cross-site", "same-site"].map(|site| ("sec-fetch-site", site));
    let origin_headers = ["http://other.example", "http://127.0.0.1:1", "null"].map(|origin| ("origin", origin));
    for header in site_headers.into_iter().chain(origin_headers) {
        start_learning_run(header).assert_problem(403, "only from Cutline's web interface");
        create_session(&app, &app.key, &[header]).assert_problem(403, "only from Cutline's web interface");
    }
    start_learning_run(("accept", "*/*")).assert_problem(403, "only from Cutline's web interface");
    assert_eq!(app.count_rows("learning_runs"), 0);
    assert_eq!([start_learning_run(SAME_ORIGIN).status, start_learning_run(("origin", &app.url)).status], [200, 200]);
}
