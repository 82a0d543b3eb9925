//! The rate limit of each key.

use cutline::http::Scope;

use crate::support::{Client, TestApp, wait_until};

#[test]
fn rate_limit_applies_per_key_and_sets_retry_after() {
    let app = TestApp::start_with(|config| config.limits.max_calls_per_minute = 3.try_into().unwrap());
    let limited_client = app.create_client("limited", Scope::Read, Some(2));
    let default_client = app.create_client("default", Scope::Read, None);
    // Signing in and requests with the session's cookie count towards the key's limit.
    let cookie = limited_client.sign_in();
    assert_eq!(limited_client.get("/v1/status").status, 200);
    for response in [limited_client.get("/v1/status"), limited_client.get_with_cookie("/v1/status", &cookie)] {
        response.assert_problem(429, "2 calls a minute");
        assert!((2..=30).contains(&response.get_header("retry-after").parse::<u32>().unwrap()), "{response:?}");
    }
    let collect_statuses = |client: &Client| [(); 4].map(|()| client.get("/v1/status").status);
    assert_eq!([collect_statuses(&default_client), collect_statuses(&app)], [[200, 200, 200, 429]; 2]);
    assert_eq!(limited_client.get("/readyz").status, 200);
}

#[test]
fn rate_limit_replenishes() {
    let app = TestApp::start_with(|config| config.limits.max_calls_per_minute = 3.try_into().unwrap());
    let client = app.create_client("limited", Scope::Read, Some(60));
    wait_until("the key is rate-limited", || (0..10).any(|_| client.get("/v1/session").status == 429));
    wait_until("the key is accepted again", || client.get("/v1/session").status == 200);
}
