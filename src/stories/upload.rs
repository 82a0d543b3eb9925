//! Parses a request with a photo and its fields, sent as a multipart form or as JSON.

use axum::{
    body::Bytes,
    extract::{Multipart, Request},
    http::StatusCode,
};
use base64::prelude::*;
use cutline_core::decode_text;
use serde::Deserialize;
use utoipa::ToSchema;

use super::submission::Submission;
use crate::{
    config::Limits,
    http::{
        ApiResult, Problem,
        body::{BodyReader, parse_json, reject_large_text},
        headers::get_content_type,
        multipart::{is_form, read_form, reject_large_photo, reject_malformed_form},
        urls::decode_last_segment,
    },
    photos::PhotoFetcher,
    runtime::MemoryBudget,
};

/// The approximate size of a form field's headers.
const FIELD_OVERHEAD_BYTES: usize = 64;

/// A story as a multipart form.
#[derive(ToSchema)]
#[expect(dead_code, reason = "only describes the form in OpenAPI")]
pub struct StoryForm {
    /// The photo: JPEG, PNG, WebP or TIFF. Its file name becomes the story's `file_name`.
    #[schema(format = Binary, content_media_type = "application/octet-stream")]
    image: String,
    /// The client's own id. Posting the same id again replaces the story.
    id: Option<String>,
    /// Defaults to the caption in the file.
    caption: Option<String>,
    /// The story's names, in caption order. If there are any, the recogniser does not run.
    name: Option<Vec<String>>,
    /// The content of an XMP sidecar file, whose caption and people override those in the photo.
    sidecar: Option<String>,
}

/// A story as JSON, with one of `image_base64` and `image_url`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StoryJson {
    image_base64: Option<String>,
    /// Must be on a host in the setting `fetch_hosts`.
    image_url: Option<String>,
    /// Defaults to the last segment of `image_url`.
    file_name: Option<String>,
    id: Option<String>,
    caption: Option<String>,
    names: Option<Vec<String>>,
}

/// Reads the body once `budget` has memory for it, and fetches the photo if the body has its URL.
pub async fn read_submission(
    request: Request,
    budget: &MemoryBudget,
    fetcher: &PhotoFetcher,
    limits: Limits,
) -> ApiResult<Submission> {
    let (submission, image_url, reservation) = if is_form(request.headers()) {
        let (form, reservation) = read_form(request, budget, limits).await?;
        (parse_story_form(form, limits).await?, None, reservation)
    } else if get_content_type(request.headers()).contains("json") {
        // Base64 takes four bytes for three, and slightly more with line breaks.
        let max_bytes = limits.photo_limits().max_bytes / 5 * 7 + limits.max_text_bytes();
        let reader = BodyReader::new(request, limits, max_bytes, reject_large_photo(limits))?;
        let (body, reservation) = reader.read_within(budget).await?;
        let body = reservation.attach(body);
        let (submission, image_url) = tokio::task::spawn_blocking(move || parse_story_json(body, limits)).await??;
        (submission, image_url, reservation)
    } else {
        let detail =
            "send the photo as the field `image` of multipart/form-data, or as `image_base64` in application/json";
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, detail));
    };
    let image = match image_url {
        Some(url) => fetcher.fetch(fetcher.check_url(&url)?).await?,
        None => reservation.attach(submission.image),
    };
    Ok(Submission { image, ..submission })
}

async fn parse_story_form(mut form: Multipart, limits: Limits) -> ApiResult<Submission> {
    let (mut image, mut submission, mut text_bytes) = (None, Submission::default(), 0);
    while let Some(field) = form.next_field().await.map_err(reject_malformed_form)? {
        let name = field.name().unwrap_or_default().to_owned();
        if name == "image" {
            submission.file_name = field.file_name().map(String::from);
        }
        let content = field.bytes().await.map_err(reject_malformed_form)?;
        let is_file = matches!(name.as_str(), "image" | "sidecar");
        text_bytes += FIELD_OVERHEAD_BYTES + name.len() + if is_file { 0 } else { content.len() };
        if text_bytes > limits.max_text_bytes() {
            return Err(reject_large_text(limits.max_text_bytes()));
        }
        let is_duplicate = match name.as_str() {
            "image" => image.replace(content).is_some(),
            "id" => submission.id.replace(decode_text(&content)).is_some(),
            "caption" => submission.caption.replace(decode_text(&content)).is_some(),
            "sidecar" => !content.is_empty() && submission.sidecar.replace(decode_text(&content)).is_some(),
            "name" => {
                submission.names.push(decode_text(&content));
                false
            }
            _ => {
                return Err(Problem::invalid(format!(
                    "the field {name:?} is unknown; use image, id, caption, name and sidecar"
                )));
            }
        };
        if is_duplicate {
            return Err(Problem::invalid(format!("the field `{name}` is given twice; post one story at a time")));
        }
    }
    let image = image.ok_or_else(|| Problem::invalid("the form has no field `image`; send the photo in it"))?;
    Ok(Submission { image, ..submission })
}

/// Also returns `image_url`, if the photo has to be fetched.
fn parse_story_json(body: Bytes, limits: Limits) -> ApiResult<(Submission, Option<String>)> {
    // A parsed array of empty strings takes eight times the size of its JSON. Base64 contains no commas.
    if memchr::memchr_iter(b',', &body).nth(limits.max_text_bytes()).is_some() {
        return Err(reject_large_text(limits.max_text_bytes()));
    }
    let StoryJson { image_base64, image_url, file_name, id, caption, names } = parse_json(&body)?;
    drop(body);
    let image = match (image_base64, &image_url) {
        (Some(encoded), None) => decode_image_base64(encoded)?,
        (None, Some(_)) => Vec::new(),
        _ => return Err(Problem::invalid("give the photo as one of `image_base64` and `image_url`")),
    };
    let names = names.unwrap_or_default();
    let file_name = file_name.or_else(|| image_url.as_deref().map(decode_last_segment));
    Ok((Submission { image: image.into(), id, caption, names, file_name, ..Submission::default() }, image_url))
}

/// Accepts line breaks, missing padding and a `data:` URL.
fn decode_image_base64(mut encoded: String) -> ApiResult<Vec<u8>> {
    encoded.retain(|character| !character.is_ascii_whitespace());
    let payload = encoded.split_once(";base64,").map_or(encoded.as_str(), |(_, payload)| payload);
    let decoded = BASE64_STANDARD_NO_PAD.decode(payload.trim_end_matches('='));
    decoded.map_err(|error| Problem::invalid(format!("`image_base64` is not base64: {error}")))
}
