//! Request headers that several features read.

use axum::http::HeaderMap;

/// Returns `None` if the header is missing or is not visible ASCII.
pub fn get_header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// In lower case; empty if the header is missing.
pub fn get_content_type(headers: &HeaderMap) -> String {
    get_header(headers, "content-type").unwrap_or_default().to_ascii_lowercase()
}

/// Whether the request has `Prefer: respond-async` (RFC 7240).
pub fn prefers_async(headers: &HeaderMap) -> bool {
    let values = headers.get_all("prefer").iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split([',', ';'])).any(|token| token.trim().eq_ignore_ascii_case("respond-async"))
}
