//! Errors as RFC 9457 problem documents.

use std::any::Any;

use axum::{
    Json,
    http::{Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use cutline_core::{PersonId, decode_text};
use cutline_media::PhotoError;
use serde::Serialize;
use utoipa::ToSchema;

use super::headers::get_content_type;
use crate::error::{ConflictCode, Error};

pub type ApiResult<T> = Result<T, Problem>;

pub const MEDIA_TYPE: &str = "application/problem+json";
/// An overlong `detail` keeps this many bytes at each end, where the cause and the remedy are.
const DETAIL_EDGE_BYTES: usize = 2048;
const MAX_PLAIN_ERROR_BYTES: usize = 65_536;

/// An RFC 9457 problem document.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Problem {
    /// Always `about:blank`: the status identifies the kind of problem.
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// The cause and the remedy.
    detail: String,
    /// Set for a 409 that the client can resolve by a choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<ConflictCode>,
    /// With `code`: the person with whom the request conflicts.
    #[serde(skip_serializing_if = "Option::is_none")]
    person_id: Option<PersonId>,
    /// Sent as `Retry-After` with a 429 or a 503.
    #[serde(skip)]
    retry_seconds: u64,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        let (status, detail) = (status.as_u16(), detail.into());
        Self { r#type: "about:blank", title, status, detail, code: None, person_id: None, retry_seconds: 1 }
    }

    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub fn unknown_route(status: StatusCode, method: &Method, path: &str) -> Self {
        Self::new(status, format!("there is no {method} {path}; /docs lists the endpoints"))
    }

    /// Prefixes `detail` with the part of the request that caused the problem.
    pub fn with_context(self, context: &str) -> Self {
        Self { detail: format!("{context}: {}", self.detail), ..self }
    }
}

impl<Cause: Into<Error>> From<Cause> for Problem {
    fn from(cause: Cause) -> Self {
        let error = cause.into();
        let status = match &error {
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Photo(
                PhotoError::TooManyBytes { .. } | PhotoError::TooManyPixels { .. } | PhotoError::OutOfMemory,
            ) => StatusCode::PAYLOAD_TOO_LARGE,
            Error::Photo(PhotoError::NotAnImage(_) | PhotoError::Unsupported(_) | PhotoError::HeifDisabled(_)) => {
                StatusCode::UNSUPPORTED_MEDIA_TYPE
            }
            Error::Photo(_) | Error::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Error::Conflict(_) => StatusCode::CONFLICT,
            &Error::PersonConflict { code, person_id, .. } => {
                let problem = Self::new(StatusCode::CONFLICT, error.to_string());
                return Self { code: Some(code), person_id: Some(person_id), ..problem };
            }
            Error::PreconditionFailed(_) => StatusCode::PRECONDITION_FAILED,
            Error::Gone(_) => StatusCode::GONE,
            Error::Busy | Error::PersonLocked | Error::WorkerTimeout { .. } => StatusCode::SERVICE_UNAVAILABLE,
            &Error::RateLimited { retry_seconds, .. } => {
                return Self { retry_seconds, ..Self::new(StatusCode::TOO_MANY_REQUESTS, error.to_string()) };
            }
            Error::Unavailable(dependency, cause) => {
                tracing::warn!("the {dependency} is not available: {cause:#}");
                StatusCode::SERVICE_UNAVAILABLE
            }
            Error::DiskFull(_) => {
                tracing::warn!("{error}");
                StatusCode::SERVICE_UNAVAILABLE
            }
            Error::Internal(cause) => {
                tracing::error!("a request failed: {cause:#}");
                return Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal error; the service's log has the cause");
            }
        };
        Self::new(status, error.to_string())
    }
}

impl IntoResponse for Problem {
    fn into_response(mut self) -> Response {
        // `detail` may quote client input of any length.
        let (detail, length) = (&self.detail, self.detail.len());
        if length > 3 * DETAIL_EDGE_BYTES {
            let middle =
                detail.floor_char_boundary(DETAIL_EDGE_BYTES)..detail.floor_char_boundary(length - DETAIL_EDGE_BYTES);
            self.detail.replace_range(middle, "…");
        }
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let status_headers = match status {
            StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS => {
                Some([(header::RETRY_AFTER, self.retry_seconds.to_string())])
            }
            StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer".into())]),
            _ => None,
        };
        (status, status_headers, [(header::CONTENT_TYPE, MEDIA_TYPE)], Json(self)).into_response()
    }
}

/// Replaces tower-http's default handler, which logs the panic message. That message may contain caption text.
pub(super) fn respond_to_panic(_: Box<dyn Any + Send>) -> Response {
    Problem::from(anyhow::anyhow!("the handler panicked")).into_response()
}

/// Converts the plain-text errors of axum's extractors and router to problem documents.
pub(super) async fn convert_plain_error(response: Response) -> Response {
    let status = response.status();
    let content_type = get_content_type(response.headers());
    if status.as_u16() < 400 || content_type == MEDIA_TYPE || content_type.starts_with("text/html") {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let text = axum::body::to_bytes(body, MAX_PLAIN_ERROR_BYTES).await.unwrap_or_default();
    let detail = if text.is_empty() { format!("{status}; /docs lists the endpoints") } else { decode_text(&text) };
    parts.headers.remove(header::CONTENT_LENGTH);
    parts.headers.remove(header::CONTENT_TYPE);
    (parts.headers, Problem::new(status, detail)).into_response()
}
