//! `/v1/duplicates`

use axum::{
    Json,
    extract::{Path, Query, State},
    http::StatusCode,
};
use cutline_core::PersonId;
use cutline_linking::PersonPair;
use utoipa_axum::routes;

use super::{dto::Duplicate, list, queries};
use crate::{
    db::Database,
    error::{Error, Result},
    gallery::GalleryCache,
    http::{ApiResult, Page, Pagination, Routes, Scope},
    people::get_current_person_id,
    runtime::ThreadPool,
};

#[derive(Clone)]
pub struct DuplicatesState {
    pub database: Database,
    pub gallery: GalleryCache,
    pub thread_pool: ThreadPool,
}

pub fn create_routes(state: DuplicatesState) -> Routes {
    Routes::default()
        .route(Scope::Read, routes!(list_duplicates))
        .route(Scope::Write, routes!(dismiss_duplicate, restore_duplicate))
        .with_state(state)
}

/// List likely duplicate people, most likely first
#[utoipa::path(
    get, path = "/v1/duplicates", tag = "people", params(Pagination),
    responses((status = 200, description = "A page of pairs", body = Page<Duplicate>))
)]
async fn list_duplicates(
    State(state): State<DuplicatesState>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<Json<Page<Duplicate>>> {
    let fetch_rows = |after, limit| list::list_duplicates(&state, after, limit);
    pagination.fetch_page(fetch_rows, |(candidate, _)| list::get_sort_key(candidate)).await
}

/// Record that two people are not duplicates
///
/// The pair stays out of `GET /v1/duplicates`, also after either of them is merged with somebody else.
#[utoipa::path(
    put, path = "/v1/duplicates/{id}/{other_id}/dismissal", tag = "people",
    params(("id" = PersonId, Path), ("other_id" = PersonId, Path)),
    responses((status = 204, description = "The pair is dismissed"))
)]
async fn dismiss_duplicate(
    State(DuplicatesState { database, .. }): State<DuplicatesState>,
    Path((id, other_id)): Path<(PersonId, PersonId)>,
) -> ApiResult<StatusCode> {
    queries::insert_dismissal(database.pool(), resolve_pair(&database, id, other_id).await?).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Undo the dismissal of a pair
#[utoipa::path(
    delete, path = "/v1/duplicates/{id}/{other_id}/dismissal", tag = "people",
    params(("id" = PersonId, Path), ("other_id" = PersonId, Path)),
    responses((status = 204, description = "The pair is not dismissed"))
)]
async fn restore_duplicate(
    State(DuplicatesState { database, .. }): State<DuplicatesState>,
    Path((id, other_id)): Path<(PersonId, PersonId)>,
) -> ApiResult<StatusCode> {
    queries::delete_dismissals(database.pool(), resolve_pair(&database, id, other_id).await?).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Resolves merges. Returns `Error::Conflict` if both ids refer to one person.
async fn resolve_pair(database: &Database, id: PersonId, other_id: PersonId) -> Result<PersonPair> {
    let current_id = get_current_person_id(database, id).await?;
    let other_current_id = get_current_person_id(database, other_id).await?;
    if current_id == other_current_id {
        return Err(Error::Conflict(format!("the ids {id} and {other_id} refer to one person")));
    }
    Ok(PersonPair::new(current_id, other_current_id))
}
