//! `/v1/feeds` and `/v1/stories/{id}/ninjs`

use std::collections::HashMap;

use axum::{
    Extension, Json,
    body::Bytes,
    extract::{Multipart, Path, Query, Request, State},
    http::{HeaderMap, StatusCode, uri::Authority},
};
use serde_json::Value;
use utoipa_axum::routes;

use super::{
    delivery::{deliver_items, parse_items},
    dto::{Delivery, ItemForm, NinjsParams},
    formats::{MAX_DOCUMENT_BYTES, MAX_ITEMS, Source},
    hot_folder,
    ninjs_export::export_story,
    photo_source::ProvidedFiles,
    state::FeedsState,
    superdesk,
};
use crate::{
    http::{
        ApiResult, Caller, Problem, Routes, Scope,
        body::{BodyReader, reject_large_text},
        headers::get_header,
        multipart::{is_form, read_form, reject_malformed_form},
    },
    runtime::MemoryReservation,
    stories::get_response_mode,
};

pub fn create_routes(state: FeedsState) -> Routes {
    Routes::default()
        .route(Scope::Write, routes!(post_feed_item))
        .route(Scope::Read, routes!(get_story_ninjs))
        .with_state(state.clone())
        .merge(hot_folder::create_routes(state.database.clone()))
        .merge(superdesk::create_routes(state))
}

/// Post a ninjs or NewsML-G2 item
///
/// Each picture in it becomes the story `feed:SOURCE:URI`. A newer version replaces that story, a stale one is ignored,
/// and a cancelled or withheld one deletes it. If some pictures fail, the rest are stored and the response is a
/// problem.
#[utoipa::path(
    post, path = "/v1/feeds/{source}/items", tag = "newsroom",
    params(
        ("source" = String, Path, description = "Your own name for the feed, such as `reuters`"),
        ("Prefer" = Option<String>, Header, description = "`respond-async`: respond once the stories are durable"),
    ),
    request_body(content(
        (Object = "application/json"), (String = "application/xml"), (ItemForm = "multipart/form-data")
    )),
    responses(
        (status = 200, description = "The result for each picture", body = Delivery),
        (status = 202, description = "The result for each picture; its story may still be queued", body = Delivery),
    )
)]
async fn post_feed_item(
    State(state): State<FeedsState>,
    Extension(caller): Extension<Caller>,
    Path(source): Path<Source>,
    request: Request,
) -> ApiResult<(StatusCode, Json<Delivery>)> {
    let (response_mode, status) = get_response_mode(request.headers());
    let (document, attachments, _reservation) = if is_form(request.headers()) {
        let (form, reservation) = read_form(request, &state.memory_budget, state.limits).await?;
        let (document, attachments) = parse_item_form(form, &reservation).await?;
        (document, attachments, reservation)
    } else {
        let reader = BodyReader::new(request, state.limits, MAX_DOCUMENT_BYTES, reject_large_text(MAX_DOCUMENT_BYTES))?;
        let (document, reservation) = reader.read_within(&state.memory_budget).await?;
        (document, HashMap::new(), reservation)
    };
    let items = parse_items(document, &source).await?;
    let files = ProvidedFiles::Attached(attachments);
    Ok((status, Json(deliver_items(&state, &items, &files, &caller.key_name, response_mode).await?)))
}

/// Returns the document, and the photos by file name.
async fn parse_item_form(
    mut form: Multipart,
    reservation: &MemoryReservation,
) -> ApiResult<(Bytes, HashMap<String, Bytes>)> {
    let (mut documents, mut photos) = (Vec::new(), HashMap::new());
    while let Some(field) = form.next_field().await.map_err(reject_malformed_form)? {
        let [field_name, file_name] = [field.name(), field.file_name()].map(|name| name.unwrap_or_default().to_owned());
        let bytes = reservation.attach(field.bytes().await.map_err(reject_malformed_form)?);
        if documents.len() + photos.len() > MAX_ITEMS {
            return Err(Problem::invalid(format!("the form has more than {MAX_ITEMS} photos; send fewer")));
        }
        match field_name.as_str() {
            "item" => documents.push(bytes),
            "image" if photos.contains_key(&file_name) => {
                let detail = format!("two photos have the file name {file_name:?}; name each after its href");
                return Err(Problem::invalid(detail));
            }
            "image" => drop(photos.insert(file_name, bytes)),
            _ => return Err(Problem::invalid(format!("the field {field_name:?} is not known; use item and image"))),
        }
    }
    match documents.as_slice() {
        [document] => Ok((document.clone(), photos)),
        _ => Err(Problem::invalid("the form needs exactly one field `item`, which contains the document")),
    }
}

/// Get a story as a ninjs item, with the people who have a sure or confirmed link
#[utoipa::path(
    get, path = "/v1/stories/{id}/ninjs", tag = "newsroom", params(NinjsParams),
    responses((status = 200, description = "A picture item that is valid against IPTC's schema", body = Object))
)]
async fn get_story_ninjs(
    State(state): State<FeedsState>,
    Path(id): Path<String>,
    Query(params): Query<NinjsParams>,
    headers: HeaderMap,
) -> ApiResult<Json<Value>> {
    let host = get_header(&headers, "host").and_then(|host| host.parse::<Authority>().ok());
    let host = host.ok_or_else(|| Problem::invalid("the photo's URL is built from the header `Host`; send it"))?;
    let scheme = get_header(&headers, "x-forwarded-proto").filter(|scheme| *scheme == "https").unwrap_or("http");
    let origin = format!("{scheme}://{host}");
    Ok(Json(export_story(&state.database, &id, params.version.unwrap_or_default(), &origin).await?))
}
