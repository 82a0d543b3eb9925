//! `/v1/superdesk`

use axum::{
    Json,
    body::Bytes,
    extract::{Multipart, Path, Request, State},
    http::{StatusCode, header},
};
use utoipa_axum::routes;

use super::{
    assets::{delete_assets, store_asset},
    dto::AssetForm,
    signed_body::{read_signed_body, require_secret},
};
use crate::{
    feeds::{
        delivery::{deliver_items, parse_items},
        dto::Delivery,
        formats::{MAX_DOCUMENT_BYTES, Source},
        photo_source::ProvidedFiles,
        pushed_files::has_pushed_file,
        state::FeedsState,
    },
    http::{
        Access, ApiResult, Problem, Routes,
        multipart::{parse_form, reject_malformed_form},
    },
    stories::ResponseMode,
};

/// Superdesk abandons an article if any of its files is rejected, so even a long video is read to its end.
const MAX_ASSET_BYTES: usize = 2 << 30;
/// Allows for the multipart headers and the `media_id` field.
const FORM_OVERHEAD_BYTES: usize = 4096;
/// The `source` of the stories, which come with no key.
const STORY_SOURCE: &str = "superdesk";

pub fn create_routes(state: FeedsState) -> Routes {
    Routes::default()
        .route(Access::Public, routes!(push_superdesk_item))
        .route(Access::Public, routes!(push_superdesk_asset))
        // A media id may contain slashes, which an OpenAPI path parameter cannot.
        .route_undocumented(Access::Public, "/v1/superdesk/{source}/assets/{*media_id}", check_asset_exists)
        .with_state(state)
}

/// Receive an item from Superdesk
///
/// Equivalent to posting it to a feed with `Prefer: respond-async`, with the files that Superdesk pushed before it.
#[utoipa::path(
    post, path = "/v1/superdesk/{source}/items", tag = "newsroom",
    params(
        ("source" = String, Path, description = "Your own name for this Superdesk"),
        ("x-superdesk-signature" = String, Header, description = "`sha1=` and the HMAC of the body, in hex"),
    ),
    request_body(content = Object, content_type = "application/json"),
    responses((status = 201, description = "The result for each picture", body = Delivery))
)]
async fn push_superdesk_item(
    State(state): State<FeedsState>,
    Path(source): Path<Source>,
    request: Request,
) -> ApiResult<(StatusCode, Json<Delivery>)> {
    let body = read_signed_body(&state, request, MAX_DOCUMENT_BYTES, MAX_DOCUMENT_BYTES).await?;
    let items = parse_items(body.bytes, &source).await?;
    let delivery =
        deliver_items(&state, &items, &ProvidedFiles::Pushed(&source), STORY_SOURCE, ResponseMode::Async).await;
    delete_assets(&state.database, &source, &items).await?;
    Ok((StatusCode::CREATED, Json(delivery?)))
}

/// Receive a rendition's file from Superdesk
///
/// A photo is stored until its item arrives. Any other file, or one that exceeds the limits, is acknowledged and
/// discarded.
#[utoipa::path(
    post, path = "/v1/superdesk/{source}/assets", tag = "newsroom",
    params(
        ("source" = String, Path, description = "Your own name for this Superdesk"),
        ("x-superdesk-signature" = String, Header, description = "`sha1=` and the HMAC of the body, in hex"),
    ),
    request_body(content = AssetForm, content_type = "multipart/form-data"),
    responses((status = 201, description = "The file was received"))
)]
async fn push_superdesk_asset(
    State(state): State<FeedsState>,
    Path(source): Path<Source>,
    request: Request,
) -> ApiResult<StatusCode> {
    let content_type = request.headers().get(header::CONTENT_TYPE).cloned();
    let max_buffered_bytes = state.limits.photo_limits().max_bytes + FORM_OVERHEAD_BYTES;
    let body = read_signed_body(&state, request, max_buffered_bytes, MAX_ASSET_BYTES).await?;
    let (media_id, file) = parse_asset_form(parse_form(content_type, body.bytes).await?, body.is_truncated).await?;
    store_asset(&state.database, state.limits, &source, &media_id, file).await?;
    Ok(StatusCode::CREATED)
}

/// Returns the media id and the file, which is empty if the form `is_truncated`.
async fn parse_asset_form(mut form: Multipart, is_truncated: bool) -> ApiResult<(String, Bytes)> {
    let (mut media_id, mut file) = (None, None);
    while let Some(field) = form.next_field().await.map_err(reject_malformed_form)? {
        match field.name() {
            Some("media_id") => media_id = Some(field.text().await.map_err(reject_malformed_form)?),
            Some("media") if is_truncated => {
                file = Some(Bytes::new());
                break;
            }
            Some("media") => file = Some(field.bytes().await.map_err(reject_malformed_form)?),
            _ => {}
        }
    }
    media_id.zip(file).ok_or_else(|| Problem::invalid("the form needs the fields `media_id` and `media`"))
}

/// Tells Superdesk whether it can skip pushing a file. The request is unsigned, so the response has no body.
async fn check_asset_exists(
    State(state): State<FeedsState>,
    Path((source, media_id)): Path<(Source, String)>,
) -> ApiResult<StatusCode> {
    require_secret(&state)?;
    if has_pushed_file(state.database.pool(), &source, &media_id).await? {
        Ok(StatusCode::OK)
    } else {
        Err(Problem::new(StatusCode::NOT_FOUND, "no pushed file has this media id; send it"))
    }
}
