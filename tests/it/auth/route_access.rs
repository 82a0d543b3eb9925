//! Requests every route with every method, without a key and with an insufficient scope.

use std::collections::BTreeSet;

use cutline::{auth::revoke_key, http::Scope};
use cutline_test_support::photos::load_ana;
use itertools::iproduct;
use regex::Regex;
use reqwest::Method;
use serde_json::json;

use crate::support::{Response, TestApp, block_on};

const METHODS: [Method; 7] =
    [Method::GET, Method::HEAD, Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::OPTIONS];

/// Every endpoint that needs no key, with its status for an anonymous request.
const PUBLIC_ENDPOINTS: [(&str, u16); 6] = [
    ("GET /healthz", 200),
    ("GET /readyz", 200),
    ("POST /v1/session", 422),
    ("POST /v1/superdesk/{source}/items", 401),
    ("POST /v1/superdesk/{source}/assets", 401),
    ("GET /v1/superdesk/{source}/assets/{*media_id}", 404),
];

/// The scope that docs/keys.md specifies.
fn get_documented_scope(method: &str, route: &str) -> Scope {
    match (method, route) {
        ("DELETE", "/v1/people/{id}") => Scope::Admin,
        _ if route.starts_with("/v1/erasures") || route.starts_with("/v1/webhooks") => Scope::Admin,
        ("GET", _) | (_, "/v1/identify" | "/v1/illustrate" | "/v1/session") => Scope::Read,
        _ => Scope::Write,
    }
}

/// axum lists a router's routes only in its `Debug` output.
fn list_routes(app: &TestApp) -> BTreeSet<String> {
    let (debug_output, route_pattern) = (format!("{:?}", app.service.router()), Regex::new(r#""(/[^"]*)""#).unwrap());
    let routes = route_pattern.captures_iter(&debug_output).map(|groups| groups[1].to_owned());
    routes.filter(|route| !route.contains("__private__")).collect()
}

#[test]
fn every_route_enforces_its_documented_scope() {
    let app = TestApp::start_with(|config| config.superdesk_secret = Some("shared-secret".into()));
    // Every path parameter is replaced with 1, which is the id of this story, its face and its person.
    let story = app.add_story("1", &load_ana(0), "Ana Voss speaks.");
    let callers = [Scope::Read, Scope::Write, Scope::Admin].map(|scope| {
        let client = app.create_client(&format!("{scope}-key"), scope, None);
        (scope, client.sign_in(), client)
    });
    let (_, _, read_client) = &callers[0];
    for path in ["/v1/stories/1/image", "/v1/stories/1/preview", "/v1/faces/1/image"] {
        assert_eq!(read_client.get(path).get_header("content-type"), "image/jpeg");
    }
    let revoked_client = app.create_client("revoked", Scope::Admin, None);
    let revoked_cookie = revoked_client.sign_in();
    block_on(revoke_key(app.service.database(), "revoked")).unwrap();

    let (routes, openapi) = (list_routes(&app), app.get("/openapi.json").json());
    assert!(openapi["paths"].as_object().unwrap().keys().all(|path| routes.contains(path)), "{routes:?}");
    assert!(routes.contains("/review") && routes.contains("/assets/main.js"), "{routes:?}");
    let (parameter_pattern, index_page) = (Regex::new(r"\{[*\w]+\}").unwrap(), app.get("/").body);
    let mut protected_endpoints = Vec::new();
    for (route, method) in iproduct!(&routes, METHODS) {
        let path = parameter_pattern.replace_all(route, "1").into_owned();
        let build_request = || app.http.request(method.clone(), format!("{}{path}", app.url));
        let send_with_key = |key: &str| Response::fetch(build_request().bearer_auth(key));
        let send_with_cookie = |cookie: &str| {
            Response::fetch(build_request().header("cookie", cookie).header("sec-fetch-site", "same-origin"))
        };
        let verb = if method == Method::HEAD { "GET" } else { method.as_str() };
        let (endpoint, operation) = (format!("{verb} {route}"), &openapi["paths"][route][verb.to_lowercase()]);
        let anonymous = Response::fetch(build_request());

        if let Some((_, expected_status)) = PUBLIC_ENDPOINTS.iter().find(|(public, _)| *public == endpoint) {
            assert_eq!((anonymous.status, &operation["security"]), (*expected_status, &json!(null)), "{endpoint}");
        } else if operation.is_null() {
            // Only embedded static files may be absent from the OpenAPI document.
            let is_static = ["/assets/", "/docs", "/openapi.json"].iter().any(|prefix| route.starts_with(prefix));
            if verb != "GET" || !(is_static || app.get(&path).body == index_page) {
                assert_eq!([anonymous.status, send_with_key(&app.key).status], [405; 2], "{endpoint}");
            }
        } else {
            let required_scope = get_documented_scope(verb, route);
            assert_eq!(operation["security"], json!([{"key": [required_scope]}]), "{endpoint}");
            let responses = &operation["responses"];
            assert!(["401", "403", "429"].iter().all(|status| responses[status].is_object()), "{endpoint}");
            for response in [
                anonymous,
                Response::fetch(build_request().query(&[("key", &app.key), ("access_token", &app.key)])),
                send_with_key("wrong"),
                send_with_key(&revoked_client.key),
                send_with_cookie(&revoked_cookie),
            ] {
                assert_eq!((response.status, response.get_header("www-authenticate")), (401, "Bearer"), "{endpoint}");
            }
            for (_, cookie, client) in callers.iter().filter(|(scope, ..)| *scope < required_scope) {
                for response in [send_with_key(&client.key), send_with_cookie(cookie)] {
                    assert_eq!(response.status, 403, "{endpoint}");
                    if method != Method::HEAD {
                        response.assert_problem(403, &format!("the scope `{required_scope}`"));
                    }
                }
            }
            protected_endpoints.push((method.clone(), path.clone(), required_scope));
        }
    }
    assert_eq!((app.get_story("1"), app.count_rows("edits"), app.count_rows("learning_runs")), (story, 0, 0));

    for (method, path, required_scope) in protected_endpoints {
        for (scope, _, client) in callers.iter().filter(|(scope, ..)| *scope >= required_scope) {
            let response = Response::fetch(client.build_request(method.clone(), &path));
            assert!(![401, 403, 405, 500].contains(&response.status), "{method} {path} with {scope}: {response:?}");
        }
    }
}
