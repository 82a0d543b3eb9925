//! Assigns each request an id, and records it in the log and the metrics.
//!
//! Both get only the route pattern: a URL may contain a searched name, or a key that was pasted by mistake.

use std::time::Instant;

use axum::{
    extract::{MatchedPath, Request},
    http::{HeaderName, HeaderValue, Method},
    middleware::Next,
    response::Response,
};
use tower_http::request_id::{MakeRequestId, MakeRequestUuid, RequestId};
use tracing::{Instrument, Span, field};

use crate::runtime::metrics::{self, RequestLabels};

const REQUEST_ID_HEADER: &str = "x-request-id";
/// nginx's status for a client that disconnects before the response.
const CLIENT_CLOSED_REQUEST: u16 = 499;

pub(super) async fn log_request(mut request: Request, next: Next) -> Response {
    let client_id = request.headers_mut().remove(REQUEST_ID_HEADER).filter(is_loggable_id);
    let id = client_id.or_else(|| MakeRequestUuid.make_request_id(&request).map(RequestId::into_header_value));
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str);
    let labels = RequestLabels { method: get_method_label(request.method()), route: route.into() };
    // At the error level, so that no log filter removes the id from an error event.
    let span = tracing::error_span!(
        "request",
        request_id = id.as_ref().and_then(|id| id.to_str().ok()),
        method = labels.method,
        route,
        key_name = field::Empty,
    );
    let mut record = RequestRecord::start(labels, span.clone());
    let mut response = next.run(request).instrument(span).await;
    record.set_status(&response);
    response.headers_mut().extend(id.map(|id| (HeaderName::from_static(REQUEST_ID_HEADER), id)));
    response
}

/// A generated API key contains an underscore, so it is never logged as a request id.
fn is_loggable_id(id: &HeaderValue) -> bool {
    (1..=64).contains(&id.len()) && id.as_bytes().iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// Clients can send arbitrary methods, each of which would create a metric series.
fn get_method_label(method: &Method) -> &'static str {
    ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"].into_iter().find(|name| method == name).unwrap_or("other")
}

/// Is reported on drop, which covers requests that the client cancels.
struct RequestRecord {
    labels: RequestLabels,
    span: Span,
    start: Instant,
    status: u16,
}

impl RequestRecord {
    fn start(labels: RequestLabels, span: Span) -> Self {
        metrics::record_request_start();
        Self { labels, span, start: Instant::now(), status: CLIENT_CLOSED_REQUEST }
    }

    fn set_status(&mut self, response: &Response) {
        self.status = response.status().as_u16();
    }
}

impl Drop for RequestRecord {
    fn drop(&mut self) {
        let (status, seconds) = (self.status, self.start.elapsed().as_secs_f64());
        metrics::record_request_end(&self.labels, status, seconds);
        let _span_guard = self.span.enter();
        // Successful probes, scrapes and static files would dominate the log.
        if status < 400 && !self.labels.route.starts_with("/v1/") {
            tracing::debug!(status, seconds, "answered");
        } else {
            tracing::info!(status, seconds, "answered");
        }
    }
}
