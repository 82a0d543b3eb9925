//! The credentials in HTTP headers: the bearer key, the session cookie and the request's origin.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, StatusCode, header};

use crate::http::{Problem, headers::get_header};

const COOKIE_NAME: &str = "cutline_session";

pub fn get_bearer_key(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = get_header(headers, "authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| key.trim())
}

pub fn get_session_token(headers: &HeaderMap) -> Option<&str> {
    // Splits bytes, since other applications on the host may have set cookies that are not ASCII.
    let cookies = headers.get_all(header::COOKIE).iter().flat_map(|value| value.as_bytes().split(|&byte| byte == b';'));
    cookies
        .filter_map(|cookie| str::from_utf8(cookie).ok())
        .find_map(|cookie| cookie.trim().strip_prefix(COOKIE_NAME)?.strip_prefix('='))
}

/// Builds the `Set-Cookie` header. The cookie is `Secure` if the client uses HTTPS.
pub fn build_session_cookie(request_headers: &HeaderMap, token: &str, max_age: Duration) -> [(HeaderName, String); 1] {
    let is_https = ["origin", "x-forwarded-proto"]
        .iter()
        .any(|name| get_header(request_headers, name).is_some_and(|value| value.starts_with("https")));
    let (secure, seconds) = (if is_https { "; Secure" } else { "" }, max_age.as_secs());
    let cookie = format!("{COOKIE_NAME}={token}; Path=/v1; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}");
    [(header::SET_COOKIE, cookie)]
}

/// Returns `None` if the request has neither `Sec-Fetch-Site` nor `Origin`.
pub fn is_same_origin(headers: &HeaderMap) -> Option<bool> {
    // Browsers send `Sec-Fetch-Site` only over HTTPS and to the loopback address.
    if let Some(site) = get_header(headers, "sec-fetch-site") {
        return Some(site == "same-origin");
    }
    let origin = get_header(headers, "origin")?.split_once("://");
    Some(origin.is_some_and(|(_, host)| Some(host) == get_header(headers, "host")))
}

pub fn reject_unknown_key() -> Problem {
    let detail = "the key is not known, or has been revoked; run `cutline keys create` on the service's machine";
    Problem::new(StatusCode::UNAUTHORIZED, detail)
}

pub fn reject_cross_origin() -> Problem {
    let detail = "a session can make changes only from Cutline's web interface; other clients must send \
                  `Authorization: Bearer KEY`";
    Problem::new(StatusCode::FORBIDDEN, detail)
}
