//! Multipart forms that contain a photo.

use axum::{
    body::{Body, Bytes},
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request, multipart::MultipartError},
    http::{HeaderMap, HeaderValue, StatusCode, header},
};

use super::{
    body::BodyReader,
    headers::get_content_type,
    problem::{ApiResult, Problem},
};
use crate::{
    config::Limits,
    runtime::{MemoryBudget, MemoryReservation},
};

pub fn is_form(headers: &HeaderMap) -> bool {
    get_content_type(headers).starts_with("multipart/form-data")
}

pub async fn read_form(
    request: Request,
    budget: &MemoryBudget,
    limits: Limits,
) -> ApiResult<(Multipart, MemoryReservation)> {
    let content_type = request.headers().get(header::CONTENT_TYPE).cloned();
    let reader = BodyReader::new(request, limits, limits.max_form_bytes(), reject_large_photo(limits))?;
    let (body, reservation) = reader.read_within(budget).await?;
    Ok((parse_form(content_type, body).await?, reservation))
}

pub async fn parse_form(content_type: Option<HeaderValue>, body: Bytes) -> ApiResult<Multipart> {
    let mut request = Request::new(Body::from(body));
    request.headers_mut().extend(content_type.map(|value| (header::CONTENT_TYPE, value)));
    DefaultBodyLimit::disable().apply(&mut request);
    Multipart::from_request(request, &()).await.map_err(|error| Problem::new(error.status(), error.body_text()))
}

pub fn reject_malformed_form(error: MultipartError) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, format!("the form is malformed: {}", error.body_text()))
}

pub fn reject_large_photo(Limits { max_file_mb, .. }: Limits) -> Problem {
    let detail =
        format!("the photo is larger than the limit of {max_file_mb} MB; send a smaller file, or raise max_file_mb");
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
}
