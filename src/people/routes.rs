//! `/v1/people`

use axum::{
    Json,
    extract::{Path, Query, State},
    http::header,
    response::IntoResponse,
};
use cutline_core::PersonId;
use cutline_linking::LookupPurpose;
use utoipa_axum::routes;

use super::{
    dto::{MergeRequest, PeopleFilter, Person, PersonUpdate, SplitRequest},
    merge, queries,
    search::search_people,
    split,
    state::PeopleState,
    update,
};
use crate::{
    edits::{Edit, EditContext, IdempotencyKeyHeader, IfMatchHeader},
    http::{ApiResult, JsonBody, Page, Pagination, Routes, Scope},
    stories::{self, Story},
};

pub fn create_routes(state: PeopleState) -> Routes {
    Routes::default()
        .route(Scope::Read, routes!(list_people))
        .route(Scope::Read, routes!(get_person))
        .route(Scope::Read, routes!(list_stories_of_person))
        .route(Scope::Write, routes!(update_person))
        .route(Scope::Write, routes!(merge_person))
        .route(Scope::Write, routes!(split_person))
        .with_state(state)
}

/// List people, most mentioned first
#[utoipa::path(
    get, path = "/v1/people", tag = "people", params(PeopleFilter, Pagination),
    responses((status = 200, description = "A page of people", body = Page<Person>))
)]
async fn list_people(
    State(state): State<PeopleState>,
    Query(filter): Query<PeopleFilter>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<Json<Page<Person>>> {
    let pool = state.database.pool();
    let Some(name) = filter.name else {
        let fetch_rows = |after, limit| queries::list_people(pool, after, limit);
        return pagination.fetch_page(fetch_rows, |row| (row.mention_count, row.id)).await;
    };
    let person_ids = search_people(&state.database, &state.limits, &name, LookupPurpose::ListPeople).await?;
    let fetch_people = |after: Option<PersonId>, limit: i64| {
        let start = person_ids.iter().position(|&id| Some(id) == after).map_or(0, |index| index + 1);
        queries::get_people(pool, &person_ids[start..person_ids.len().min(start + limit as usize)])
    };
    pagination.fetch_page(fetch_people, |person| person.id).await
}

/// Get a person
///
/// The id of a merged person resolves to the target of the merge.
#[utoipa::path(
    get, path = "/v1/people/{id}", tag = "people", params(("id" = PersonId, Path)),
    responses((status = 200, description = "The person", body = Person))
)]
async fn get_person(State(state): State<PeopleState>, Path(id): Path<PersonId>) -> ApiResult<impl IntoResponse> {
    let person_id = queries::get_current_person_id(&state.database, id).await?;
    let person = queries::get_person(state.database.pool(), person_id).await?;
    Ok(([(header::ETAG, person.etag.clone())], Json(person)))
}

/// List the stories that mention a person, newest first
#[utoipa::path(
    get, path = "/v1/people/{id}/stories", tag = "people", params(("id" = PersonId, Path), Pagination),
    responses((status = 200, description = "A page of stories", body = Page<Story>))
)]
async fn list_stories_of_person(
    State(state): State<PeopleState>,
    Path(id): Path<PersonId>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<Json<Page<Story>>> {
    let person_id = queries::get_current_person_id(&state.database, id).await?;
    let fetch_rows = |before, limit| stories::list_stories_of_person(state.database.pool(), person_id, before, limit);
    pagination.fetch_page(fetch_rows, |story| story.key).await
}

/// Set a person's name, aliases or external ids
#[utoipa::path(
    patch, path = "/v1/people/{id}", tag = "people", params(("id" = PersonId, Path), IfMatchHeader, IdempotencyKeyHeader),
    request_body = PersonUpdate,
    responses((status = 200, description = "The edit", body = Edit))
)]
async fn update_person(
    State(state): State<PeopleState>,
    context: EditContext,
    Path(id): Path<PersonId>,
    JsonBody(request): JsonBody<PersonUpdate>,
) -> ApiResult<Json<Edit>> {
    state.execute_edit(context, (id, request), update::update_person).await
}

/// Merge a person into another
///
/// Afterwards, the merged person's id resolves to the other person.
#[utoipa::path(
    post, path = "/v1/people/{id}/merge", tag = "people", params(("id" = PersonId, Path), IfMatchHeader, IdempotencyKeyHeader),
    request_body = MergeRequest,
    responses((status = 200, description = "The edit", body = Edit))
)]
async fn merge_person(
    State(state): State<PeopleState>,
    context: EditContext,
    Path(id): Path<PersonId>,
    JsonBody(request): JsonBody<MergeRequest>,
) -> ApiResult<Json<Edit>> {
    state.execute_edit(context, (id, request), merge::merge_people).await
}

/// Move some of a person's faces to a new person
///
/// The names in their captions follow them if the new person is a namesake.
#[utoipa::path(
    post, path = "/v1/people/{id}/split", tag = "people", params(("id" = PersonId, Path), IfMatchHeader, IdempotencyKeyHeader),
    request_body = SplitRequest,
    responses((status = 200, description = "The edit, whose `person_id` is the new person", body = Edit))
)]
async fn split_person(
    State(state): State<PeopleState>,
    context: EditContext,
    Path(id): Path<PersonId>,
    JsonBody(request): JsonBody<SplitRequest>,
) -> ApiResult<Json<Edit>> {
    state.execute_edit(context, (id, request), split::split_person).await
}
