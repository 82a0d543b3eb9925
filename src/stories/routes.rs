//! `/v1/stories`

use axum::{
    Extension, Json,
    extract::{Path, Query, Request, State},
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    captions, delete,
    dto::{CaptionCorrection, Story},
    ingest::{Ingest, ResponseMode},
    queries,
    records::{StoryStatus, lock_story_record},
    retry,
    submission::Submission,
    upload::{StoryForm, StoryJson, read_submission},
    upsert::OUTCOME_HEADER,
};
use crate::{
    edits::{Edit, EditContext, IdempotencyKeyHeader, IfMatch, IfMatchHeader, execute_edit},
    error::Error,
    http::{
        ApiResult, Caller, JsonBody, Page, Pagination, Routes, Scope, headers::prefers_async, urls::format_story_url,
    },
    photos::PhotoFetcher,
    runtime::MemoryBudget,
};

#[derive(Clone)]
struct StoriesState {
    ingest: Ingest,
    upload_budget: MemoryBudget,
    fetcher: PhotoFetcher,
}

pub fn create_routes(ingest: Ingest, upload_budget: MemoryBudget, fetcher: PhotoFetcher) -> Routes {
    Routes::default()
        .route(Scope::Read, routes!(list_stories))
        .route(Scope::Read, routes!(get_story))
        .route(Scope::Write, routes!(post_story))
        .route(Scope::Write, routes!(correct_caption, delete_story))
        .route(Scope::Write, routes!(retry_story))
        .with_state(StoriesState { ingest, upload_budget, fetcher })
}

/// The mode that the `Prefer` header requests, and the status of a successful response in that mode.
pub fn get_response_mode(headers: &HeaderMap) -> (ResponseMode, StatusCode) {
    if prefers_async(headers) {
        (ResponseMode::Async, StatusCode::ACCEPTED)
    } else {
        (ResponseMode::Sync, StatusCode::OK)
    }
}

/// Post a story and get its links
///
/// The story is durable before it is acknowledged. Posting the same `id` again replaces it. Without an `id`, the same
/// photo and caption identify the same story. A corrected caption is kept, unless the request has a new one.
#[utoipa::path(
    post, path = "/v1/stories", tag = "stories",
    params(
        ("Prefer" = Option<String>, Header, description = "`respond-async`: respond as soon as the story is durable"),
        IfMatchHeader,
    ),
    request_body(content((StoryForm = "multipart/form-data"), (StoryJson = "application/json"))),
    responses(
        (status = 200, description = "The analysed story", body = Story,
         headers(("Cutline-Outcome" = String, description = "`created`, `replaced` or `unchanged`"))),
        (status = 202, description = "The queued story; poll `Location` until it is done", body = Story),
    )
)]
async fn post_story(
    state: State<StoriesState>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> ApiResult<impl IntoResponse> {
    let (mode, status) = get_response_mode(request.headers());
    let if_match = IfMatch::from_headers(request.headers());
    let submission = read_submission(request, &state.upload_budget, &state.fetcher, state.ingest.limits).await?;
    let submission = Submission { source: Some(caller.key_name), if_match, ..submission };
    let (story, outcome) = state.ingest.submit_story(submission, mode).await?;
    Ok((status, [(OUTCOME_HEADER, outcome.as_str())], respond_with_location(story)))
}

fn respond_with_location(story: Story) -> impl IntoResponse {
    ([(header::LOCATION, format_story_url(&story.id)), (header::ETAG, story.etag.clone())], Json(story))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct StoryFilter {
    status: Option<StoryStatus>,
}

/// List stories, newest first
#[utoipa::path(
    get, path = "/v1/stories", tag = "stories", params(StoryFilter, Pagination),
    responses((status = 200, description = "A page of stories", body = Page<Story>))
)]
async fn list_stories(
    state: State<StoriesState>,
    filter: Query<StoryFilter>,
    pagination: Query<Pagination>,
) -> ApiResult<Json<Page<Story>>> {
    let fetch = |before, limit| queries::list_stories(state.ingest.database.pool(), filter.status, before, limit);
    pagination.fetch_page(fetch, |row| row.key).await
}

/// Get a story with its current links
#[utoipa::path(
    get, path = "/v1/stories/{id}", tag = "stories",
    responses((status = 200, description = "The story", body = Story, headers(("ETag" = String))))
)]
async fn get_story(state: State<StoriesState>, Path(id): Path<String>) -> ApiResult<impl IntoResponse> {
    let story = Story::from(queries::get_story(state.ingest.database.pool(), &id).await?);
    Ok(([(header::ETAG, story.etag.clone())], Json(story)))
}

/// Correct a story's caption
///
/// The names and links follow the new caption, and decisions about faces are kept. The correction is written into
/// tagged downloads, and lasts until it is undone or the story is posted with a new caption.
#[utoipa::path(
    patch, path = "/v1/stories/{id}", tag = "stories", params(IfMatchHeader, IdempotencyKeyHeader),
    request_body = CaptionCorrection, responses((status = 200, description = "The edit", body = Edit))
)]
async fn correct_caption(
    state: State<StoriesState>,
    context: EditContext,
    Path(id): Path<String>,
    JsonBody(request): JsonBody<CaptionCorrection>,
) -> ApiResult<Json<Edit>> {
    let (ingest, request) = (&state.ingest, (id, request.caption));
    let edit =
        execute_edit((&ingest.database, &ingest.tasks), ingest.clone(), context, request, captions::correct_caption);
    Ok(Json(edit.await?))
}

/// Analyse a failed story again
#[utoipa::path(
    post, path = "/v1/stories/{id}/retry", tag = "stories",
    responses((status = 202, description = "The queued story; poll `Location` until it is done", body = Story))
)]
async fn retry_story(state: State<StoriesState>, Path(id): Path<String>) -> ApiResult<impl IntoResponse> {
    let ingest = state.ingest.clone();
    let story = state.ingest.tasks.spawn_uncancellable(async move { retry::retry_story(&ingest, &id).await }).await?;
    Ok((StatusCode::ACCEPTED, respond_with_location(story)))
}

/// Delete a story with its photo and faces
#[utoipa::path(
    delete, path = "/v1/stories/{id}", tag = "stories", params(IfMatchHeader),
    responses((status = 204, description = "The story is deleted"))
)]
async fn delete_story(state: State<StoriesState>, headers: HeaderMap, Path(id): Path<String>) -> ApiResult<StatusCode> {
    let ingest = state.ingest.clone();
    let deletion = async move {
        let mut transaction = ingest.database.lock_people_shared().await?;
        let record = lock_story_record(&mut transaction, &id).await?.ok_or_else(|| Error::story_not_found(&id))?;
        IfMatch::from_headers(&headers).check_story(record.key, &id, record.revision)?;
        delete::delete_story(&mut transaction, &id).await?;
        ingest.commit_deletions(transaction, &[record.photo_path]).await
    };
    state.ingest.tasks.spawn_uncancellable(deletion).await?;
    Ok(StatusCode::NO_CONTENT)
}
