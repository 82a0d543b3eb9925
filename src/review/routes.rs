//! `/v1/clusters`, `/v1/faces/{id}/person` and `/v1/edits/{id}/undo`

use axum::{
    Json,
    extract::{Path, Query, State},
    http::StatusCode,
};
use cutline_core::{ClusterId, FaceId};
use utoipa_axum::routes;

use super::{
    decide,
    dto::{BulkDecisionRequest, Cluster, DecisionRequest},
    queries, undo,
};
use crate::{
    db::locks::retry_while_person_locked,
    edits::{Edit, EditContext, EditId, IdempotencyKeyHeader, IfMatchHeader, execute_edit},
    http::{ApiResult, JsonBody, Page, Pagination, Problem, Routes, Scope},
    links::FaceAssignment,
    people::PeopleState,
    stories::Ingest,
};

pub fn create_routes(state: PeopleState, ingest: Ingest) -> Routes {
    let undo_routes = Routes::default().route(Scope::Write, routes!(undo_edit)).with_state((state.clone(), ingest));
    Routes::default()
        .route(Scope::Read, routes!(list_clusters))
        .route(Scope::Write, routes!(decide_face, undecide_face))
        .route(Scope::Write, routes!(decide_faces))
        .route(Scope::Write, routes!(name_cluster))
        .with_state(state)
        .merge(undo_routes)
}

/// List clusters of unnamed faces, largest first
#[utoipa::path(
    get, path = "/v1/clusters", tag = "review", params(Pagination),
    responses((status = 200, description = "A page of clusters", body = Page<Cluster>))
)]
async fn list_clusters(
    State(state): State<PeopleState>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<Json<Page<Cluster>>> {
    let fetch_rows = |after, limit| queries::list_unnamed_clusters(state.database.pool(), after, limit);
    pagination.fetch_page(fetch_rows, |row| (row.face_count, row.id)).await
}

/// Confirm, reassign, name or reject a face
///
/// The decision takes effect at once, constrains every later learning run, and survives a re-post of the same photo.
#[utoipa::path(
    put, path = "/v1/faces/{id}/person", tag = "review", params(("id" = FaceId, Path), IfMatchHeader, IdempotencyKeyHeader),
    request_body = DecisionRequest,
    responses((status = 200, description = "The edit", body = Edit))
)]
async fn decide_face(
    State(state): State<PeopleState>,
    context: EditContext,
    Path(id): Path<FaceId>,
    JsonBody(request): JsonBody<DecisionRequest>,
) -> ApiResult<Json<Edit>> {
    state.execute_edit(context, request.into_decisions(id)?, decide::decide_faces).await
}

/// Confirm several faces as one person, or say that they are not that person
///
/// All of the faces are decided in one edit, or none is. `If-Match` takes the `ETag` of each of their stories.
#[utoipa::path(
    post, path = "/v1/decisions", tag = "review", params(IfMatchHeader, IdempotencyKeyHeader),
    request_body = BulkDecisionRequest, responses((status = 200, description = "The edit", body = Edit))
)]
async fn decide_faces(
    State(state): State<PeopleState>,
    context: EditContext,
    JsonBody(request): JsonBody<BulkDecisionRequest>,
) -> ApiResult<Json<Edit>> {
    state.execute_edit(context, request.into_decisions()?, decide::decide_faces).await
}

/// Delete all decisions about a face
#[utoipa::path(
    delete, path = "/v1/faces/{id}/person", tag = "review", params(("id" = FaceId, Path), IfMatchHeader),
    responses((status = 204, description = "The face is linked automatically again"))
)]
async fn undecide_face(
    State(state): State<PeopleState>,
    context: EditContext,
    Path(id): Path<FaceId>,
) -> ApiResult<StatusCode> {
    let tasks = state.tasks.clone();
    let task = async move { retry_while_person_locked(|| undo::undecide_face(&state, &context, id)).await };
    tasks.spawn_uncancellable(task).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Name all faces of a cluster that have no decision and no sure link
#[utoipa::path(
    put, path = "/v1/clusters/{id}/person", tag = "review", params(("id" = ClusterId, Path), IdempotencyKeyHeader),
    request_body = DecisionRequest, responses((status = 200, description = "The edit", body = Edit))
)]
async fn name_cluster(
    State(state): State<PeopleState>,
    context: EditContext,
    Path(id): Path<ClusterId>,
    JsonBody(request): JsonBody<DecisionRequest>,
) -> ApiResult<Json<Edit>> {
    let FaceAssignment::Person(identity) = request.into_assignment()? else {
        return Err(Problem::invalid("a cluster needs a `name` or a `person_id`; faces are rejected one by one"));
    };
    state.execute_edit(context, (id, identity), decide::name_cluster).await
}

/// Undo an edit
///
/// An earlier decision about the same face applies again. Changes to one person must be undone newest first.
#[utoipa::path(
    post, path = "/v1/edits/{id}/undo", tag = "review", params(("id" = EditId, Path), IdempotencyKeyHeader),
    responses((status = 200, description = "The undone edit", body = Edit))
)]
async fn undo_edit(
    State((state, ingest)): State<(PeopleState, Ingest)>,
    context: EditContext,
    Path(id): Path<EditId>,
) -> ApiResult<Json<Edit>> {
    let executor = (&state.database, &state.tasks);
    Ok(Json(execute_edit(executor, (state.clone(), ingest), context, id, undo::undo_edit).await?))
}
