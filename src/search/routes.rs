//! `GET /v1/faces`, `/v1/identify` and `/v1/illustrate`

use axum::{
    Json,
    extract::{Query, Request, State},
};
use cutline_linking::LookupPurpose;
use utoipa_axum::routes;

use super::{
    dto::{FaceFilter, Identification, Illustration, IllustrationRequest, PersonFace, PhotoForm, SearchParams},
    faces,
    identify::identify_faces,
    illustrate::illustrate_text,
    state::SearchState,
};
use crate::{
    http::{ApiResult, JsonBody, Page, Pagination, Problem, Routes, Scope, check_page_size},
    people::{get_current_person_id, search_people},
    stories::read_submission,
};

const DEFAULT_FACES_PER_NAME: i64 = 5;

pub fn create_routes(state: SearchState) -> Routes {
    Routes::default()
        .route(Scope::Read, routes!(list_faces))
        .route(Scope::Read, routes!(identify))
        .route(Scope::Read, routes!(illustrate))
        .with_state(state)
}

/// List a person's faces, highest confidence first
///
/// Requires `name` or `person_id`. If a name matches several people, the faces are grouped by person.
#[utoipa::path(
    get, path = "/v1/faces", tag = "faces", operation_id = "list_faces", params(FaceFilter, SearchParams, Pagination),
    responses((status = 200, description = "A page of faces", body = Page<PersonFace>))
)]
async fn list_faces(
    State(state): State<SearchState>,
    filter: Query<FaceFilter>,
    search_params: Query<SearchParams>,
    pagination: Query<Pagination>,
) -> ApiResult<Json<Page<PersonFace>>> {
    let search = search_params.to_search()?;
    let person_ids = match (&filter.name, filter.person_id) {
        (Some(name), None) => search_people(&state.database, &state.limits, name, LookupPurpose::ListFaces).await?,
        (None, Some(person_id)) => vec![get_current_person_id(&state.database, person_id).await?],
        _ => return Err(Problem::invalid("specify the person with exactly one of `name` and `person_id`")),
    };
    let fetch_rows = |after, limit| faces::list_faces(&state, &person_ids, search, after, limit);
    pagination.fetch_page(fetch_rows, faces::get_sort_key).await
}

/// Identify the faces in a photo that has no caption
#[utoipa::path(
    post, path = "/v1/identify", tag = "queries", operation_id = "identify",
    request_body(content = PhotoForm, content_type = "multipart/form-data"),
    responses((status = 200, description = "The faces, each with its match", body = Identification))
)]
async fn identify(State(state): State<SearchState>, request: Request) -> ApiResult<Json<Identification>> {
    let submission = read_submission(request, &state.memory_budget, &state.fetcher, state.limits).await?;
    Ok(Json(identify_faces(&state, submission.image).await?))
}

/// Find the names in a text, each with its best faces
#[utoipa::path(
    post, path = "/v1/illustrate", tag = "queries", operation_id = "illustrate", request_body = IllustrationRequest,
    responses((status = 200, description = "The names", body = Illustration))
)]
async fn illustrate(
    State(state): State<SearchState>,
    JsonBody(IllustrationRequest { text, limit }): JsonBody<IllustrationRequest>,
) -> ApiResult<Json<Illustration>> {
    let faces_per_name = check_page_size(limit.unwrap_or(DEFAULT_FACES_PER_NAME))?;
    Ok(Json(illustrate_text(&state, text, faces_per_name).await?))
}
