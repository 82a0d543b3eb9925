//! Webhook delivery to mock endpoints in the test process.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use base64::prelude::*;
use cutline_test_support::photos::{create_blank_image, load_ana};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::support::{TestApp, block_on, pluck_field, wait_until};

/// A pseudo-status that makes the endpoint never respond.
const NO_RESPONSE: u16 = 0;

/// An HTTP endpoint with a registered webhook. It records requests, and responds with the status from `get_status`.
struct MockEndpoint {
    path: String,
    secret: String,
    requests: Arc<Mutex<Vec<(HeaderMap, String)>>>,
}

impl MockEndpoint {
    fn register(app: &TestApp, get_status: impl Fn(&Value) -> u16 + Clone + Send + Sync + 'static) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let recorded_requests = requests.clone();
        let handle_request = async move |headers: HeaderMap, body: String| {
            let status = get_status(&serde_json::from_str(&body).unwrap());
            recorded_requests.lock().unwrap().push((headers, body));
            if status == NO_RESPONSE {
                std::future::pending::<()>().await;
            }
            let retry_after = if status == 429 { "3600" } else { "0" };
            (StatusCode::from_u16(status).unwrap(), [("location", "/hook"), ("retry-after", retry_after)])
        };
        let url = block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}/hook", listener.local_addr().unwrap());
            tokio::spawn(axum::serve(listener, Router::new().route("/hook", post(handle_request))).into_future());
            url
        });
        let response = app.post("/v1/webhooks", json!({"url": url}));
        Self {
            path: response.get_header("location").into(),
            secret: response.json()["secret"].as_str().unwrap().into(),
            requests,
        }
    }

    /// Waits for `count` requests, verifies their signatures, and returns their message ids and bodies.
    fn wait_for_requests(&self, count: usize) -> (Vec<String>, Value) {
        wait_until("the endpoint is called", || self.requests.lock().unwrap().len() >= count);
        let key = BASE64_STANDARD.decode(self.secret.strip_prefix("whsec_").unwrap()).unwrap();
        let verify_request = |(headers, body): &(HeaderMap, String)| {
            let [id, timestamp, signature] =
                ["id", "timestamp", "signature"].map(|name| headers[format!("webhook-{name}")].to_str().unwrap());
            let mac =
                Hmac::<sha2::Sha256>::new_from_slice(&key).unwrap().chain_update(format!("{id}.{timestamp}.{body}"));
            assert_eq!(signature, format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes())));
            assert!(
                (chrono::Utc::now().timestamp() - timestamp.parse::<i64>().unwrap()).abs() < 3600 && !id.contains('.')
            );
            assert_eq!(headers["content-type"], "application/json");
            (id.to_owned(), serde_json::from_str::<Value>(body).unwrap())
        };
        let (ids, bodies): (_, Vec<_>) = self.requests.lock().unwrap().iter().map(verify_request).unzip();
        (ids, bodies.into())
    }

    fn wait_for_field(&self, app: &TestApp, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        wait_until(field, || app.get(&self.path).json()[field] == value);
        app.get(&self.path).json()
    }
}

#[test]
fn events_are_signed_and_delivered_once_while_other_endpoints_hang() {
    let app = TestApp::start();
    let _replica = app.start_replica();
    app.add_portraits();
    let hanging: Vec<_> = (0..7).map(|_| MockEndpoint::register(&app, |_| NO_RESPONSE)).collect();
    app.add_story("first", &create_blank_image(), "A wall.");
    hanging.iter().for_each(|endpoint| drop(endpoint.wait_for_requests(1)));

    let endpoint = MockEndpoint::register(&app, |_| 204);
    app.add_story("one", &load_ana(2), "Ana Voss speaks.");
    app.add_story("two", &create_blank_image(), "A wall.");
    endpoint.wait_for_field(&app, "waiting", 0);
    let (ids, events) = endpoint.wait_for_requests(2);
    assert_eq!(events, app.list_items("/v1/events?cursor=5"));
    assert_eq!(events[0]["data"]["people"][0]["name"], "Ana Voss");
    assert_ne!(ids[0], ids[1]);

    let response_text = format!("{}{}", app.list_items("/v1/webhooks"), app.get(&endpoint.path).json());
    assert!(
        response_text.contains("/hook")
            && !response_text.contains("secret")
            && !response_text.contains(&endpoint.secret[6..])
    );
    let create_webhook = |url: &str| app.post("/v1/webhooks", json!({"url": url}));
    let url = app.url.clone();
    create_webhook(&url).assert_problem(409, "8 webhooks");
    create_webhook("hook").assert_problem(422, "https://");
    create_webhook(&url.replace("http", "ftp")).assert_problem(422, "https://");
    create_webhook(&url.replace("//", "//me:word@")).assert_problem(422, "login");
    assert_eq!(app.delete(&endpoint.path).status, 204);
    app.get(&format!("{}/failures", endpoint.path)).assert_problem(404, "no webhook");
}

#[test]
fn failed_delivery_is_retried_without_blocking_later_events() {
    let app = TestApp::start();
    app.add_portraits();
    let status = Arc::new(Mutex::new(500));
    let shared_status = status.clone();
    let endpoint = MockEndpoint::register(&app, move |event| {
        if event["data"]["story_id"] == "failing" { *shared_status.lock().unwrap() } else { 200 }
    });
    app.add_story("failing", &load_ana(2), "Ana Voss speaks.");
    app.add_story("delivered", &create_blank_image(), "A wall.");
    assert_eq!(endpoint.wait_for_field(&app, "waiting", 0)["failed"], 1);
    let failures = app.list_items(&format!("{}/failures", endpoint.path));
    assert_eq!(pluck_field(&failures, "story_id"), json!(["failing"]));
    assert_eq!(failures[0]["error"], "the endpoint answered 500 Internal Server Error");

    // The retry survives a restart, and omits a person who was erased after the first attempt.
    app.delete(&format!("/v1/people/{}", app.get_first_person_id("failing")));
    let app = app.restart();
    *status.lock().unwrap() = 200;
    endpoint.wait_for_field(&app, "waiting", 0);
    assert_eq!(endpoint.wait_for_field(&app, "failed", 0)["last_error"], Value::Null);
    let (ids, events) = endpoint.wait_for_requests(3);
    let retry_index = ids.iter().rposition(|id| *id == ids[0]).unwrap();
    assert_eq!(pluck_field(&events[0]["data"]["people"], "name"), json!(["Ana Voss"]));
    assert_eq!((&events[retry_index]["id"], &events[retry_index]["data"]["people"]), (&events[0]["id"], &json!([])));
}

#[test]
fn response_status_fails_pauses_or_disables_a_webhook() {
    let app = TestApp::start();
    let [redirecting, rate_limited, gone] = [307, 429, 410].map(|status| MockEndpoint::register(&app, move |_| status));
    app.add_story("one", &create_blank_image(), "A wall.");
    assert!(
        redirecting.wait_for_field(&app, "failed", 1)["last_error"]
            .as_str()
            .unwrap()
            .contains("redirects are not followed")
    );
    assert!(rate_limited.wait_for_field(&app, "failed", 1)["paused_until"].is_string());
    assert_eq!(app.count_rows("webhooks where paused_until > now() + '50 minutes'"), 1);
    gone.wait_for_field(&app, "enabled", false);

    app.add_story("two", &create_blank_image(), "A wall.");
    redirecting.wait_for_field(&app, "failed", 2);
    assert_eq!([rate_limited.wait_for_requests(1).0.len(), gone.wait_for_requests(1).0.len()], [1, 1]);
    assert_eq!(app.post(&format!("{}/retry", gone.path), Value::Null).json()["enabled"], true);
    assert_eq!(pluck_field(&gone.wait_for_requests(2).1, "id"), json!([1, 1]));

    app.execute_sql("update events set at = now() - interval '31 days'");
    let webhook = rate_limited.wait_for_field(&app, "missed", 2);
    assert_eq!([&webhook["waiting"], &webhook["failed"]], [0, 0]);
}
