//! `DELETE /v1/people/{id}` and `/v1/erasures`

use axum::{
    Json,
    extract::{Path, Query, State},
    http::StatusCode,
};
use cutline_core::PersonId;
use utoipa_axum::routes;

use super::{dto::Erasure, erase, lift, queries};
use crate::{
    edits::{EditContext, IfMatchHeader},
    http::{ApiResult, Page, Pagination, Routes, Scope},
    people::PeopleState,
};

pub fn create_routes(state: PeopleState) -> Routes {
    Routes::default()
        .route(Scope::Admin, routes!(erase_person))
        // The list reveals who has been erased.
        .route(Scope::Admin, routes!(list_erasures))
        .route(Scope::Admin, routes!(lift_erasure))
        .with_state(state)
}

/// Erase a person
///
/// Permanently deletes their links, embeddings and crops. No re-post or learning run restores them until the
/// erasure is lifted.
#[utoipa::path(
    delete, path = "/v1/people/{id}", tag = "people", params(("id" = PersonId, Path), IfMatchHeader),
    responses((status = 204, description = "The person is erased"))
)]
async fn erase_person(
    State(state): State<PeopleState>,
    context: EditContext,
    Path(id): Path<PersonId>,
) -> ApiResult<StatusCode> {
    let tasks = state.tasks.clone();
    tasks.spawn_uncancellable(async move { erase::erase_person(&state, &context, id).await }).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the erased people
#[utoipa::path(
    get, path = "/v1/erasures", tag = "people", params(Pagination),
    responses((status = 200, description = "A page of erasures", body = Page<Erasure>))
)]
async fn list_erasures(
    State(state): State<PeopleState>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<Json<Page<Erasure>>> {
    let fetch_rows = |after, limit| queries::list_erasures(state.database.pool(), after, limit);
    pagination.fetch_page(fetch_rows, |row| row.person_id).await
}

/// Lift an erasure
///
/// The stories with an erased face of the person are queued for another analysis.
#[utoipa::path(
    delete, path = "/v1/erasures/{person_id}", tag = "people", params(("person_id" = PersonId, Path)),
    responses((status = 204, description = "The erasure is lifted"))
)]
async fn lift_erasure(
    State(state): State<PeopleState>,
    context: EditContext,
    Path(person_id): Path<PersonId>,
) -> ApiResult<StatusCode> {
    let tasks = state.tasks.clone();
    tasks.spawn_uncancellable(async move { lift::lift_erasure(&state, &context, person_id).await }).await?;
    Ok(StatusCode::NO_CONTENT)
}
