//! `/v1/learning-runs`, `/v1/pairs` and `/v1/stories/{id}/alignment`

use axum::{
    Json,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use cutline_linking::{Method, MethodOptions};
use utoipa_axum::routes;

use super::{
    alignment::align_story,
    dto::{Alignment, AlignmentParams, Pair, PairParams, Run},
    pairs::{self, PairFilter, PairRow},
    queries::{self, RunId, RunTrigger},
    schedule::{request_run, wait_for_run},
    state::LearningState,
};
use crate::{
    http::{ApiResult, JsonBody, Page, Pagination, Routes, Scope, headers::prefers_async},
    people::get_current_person_id,
};

pub fn create_routes(state: LearningState) -> Routes {
    Routes::default()
        .route(Scope::Read, routes!(list_runs))
        .route(Scope::Read, routes!(get_run))
        .route(Scope::Read, routes!(list_pairs))
        .route(Scope::Read, routes!(get_alignment))
        .route(Scope::Write, routes!(start_full_run))
        .route(Scope::Write, routes!(start_incremental_run))
        .with_state(state)
}

/// Start a full learning run
///
/// Runs execute one at a time, in a queue. Ingest and queries continue during a run.
/// The method applies to this run only; periodic runs use the setting `learn_method`.
#[utoipa::path(
    post, path = "/v1/learning-runs", tag = "learning", operation_id = "post_learning_run",
    request_body = MethodOptions,
    params(("Prefer" = Option<String>, Header, description = "`respond-async`: respond as soon as the run is queued")),
    responses(
        (status = 200, description = "The finished run", body = Run),
        (status = 202, description = "The queued run; `Location` is its URL", body = Run),
    )
)]
async fn start_full_run(
    State(state): State<LearningState>,
    headers: HeaderMap,
    JsonBody(method): JsonBody<Method>,
) -> ApiResult<Response> {
    start_run(&state, &headers, &method, RunTrigger::FullRequest).await
}

/// Learn from the latest changes
///
/// Starts what a periodic run would do. In a large archive that is an incremental run, which relinks only the changed
/// stories and those that they affect.
#[utoipa::path(
    post, path = "/v1/learning-runs/catch-up", tag = "learning", operation_id = "post_catch_up",
    params(("Prefer" = Option<String>, Header, description = "`respond-async`: respond as soon as the run is queued")),
    responses(
        (status = 200, description = "The finished run", body = Run),
        (status = 202, description = "The queued run; `Location` is its URL", body = Run),
    )
)]
async fn start_incremental_run(State(state): State<LearningState>, headers: HeaderMap) -> ApiResult<Response> {
    start_run(&state, &headers, &state.periodic_method, RunTrigger::IncrementalRequest).await
}

async fn start_run(
    state: &LearningState,
    headers: &HeaderMap,
    method: &Method,
    trigger: RunTrigger,
) -> ApiResult<Response> {
    let run_id = request_run(&state.database, method, trigger).await?;
    let (status, run) = if prefers_async(headers) {
        (StatusCode::ACCEPTED, queries::get_run(state.database.pool(), run_id).await?)
    } else {
        (StatusCode::OK, wait_for_run(&state.database, &state.gallery, run_id).await?)
    };
    Ok((status, [(header::LOCATION, format!("/v1/learning-runs/{run_id}"))], Json(Run::from(run))).into_response())
}

/// List learning runs, newest first
#[utoipa::path(
    get, path = "/v1/learning-runs", tag = "learning", operation_id = "list_learning_runs", params(Pagination),
    responses((status = 200, description = "A page of runs", body = Page<Run>))
)]
async fn list_runs(State(state): State<LearningState>, pagination: Query<Pagination>) -> ApiResult<Json<Page<Run>>> {
    pagination.fetch_page(|before, limit| queries::list_runs(state.database.pool(), before, limit), |run| run.id).await
}

/// Get a learning run
#[utoipa::path(
    get, path = "/v1/learning-runs/{id}", tag = "learning", operation_id = "get_learning_run",
    params(("id" = RunId, Path)),
    responses((status = 200, description = "The run", body = Run))
)]
async fn get_run(State(state): State<LearningState>, Path(id): Path<RunId>) -> ApiResult<Json<Run>> {
    Ok(Json(queries::get_run(state.database.pool(), id).await?.into()))
}

/// List the learned pairs of a person and a face cluster, highest support first
#[utoipa::path(
    get, path = "/v1/pairs", tag = "queries", operation_id = "list_pairs", params(PairParams, Pagination),
    responses((status = 200, description = "A page of pairs", body = Page<Pair>))
)]
async fn list_pairs(
    State(state): State<LearningState>,
    Query(params): Query<PairParams>,
    pagination: Query<Pagination>,
) -> ApiResult<Json<Page<Pair>>> {
    let filter = PairFilter {
        person_id: match params.person_id {
            Some(person_id) => Some(get_current_person_id(&state.database, person_id).await?),
            None => None,
        },
        cluster_id: params.cluster_id,
        min_probability: params.min_probability.unwrap_or(0.0),
        min_support: params.min_support.unwrap_or(0.0),
    };
    let fetch_rows = |after, limit| pairs::list_pairs(state.database.pool(), &filter, after, limit);
    pagination.fetch_page(fetch_rows, PairRow::get_sort_key).await
}

/// Align a story's names and faces by one scheme of Pham et al.
///
/// The alignment uses only the learned tables, so it may differ from the story's links, which use more evidence.
#[utoipa::path(
    get, path = "/v1/stories/{id}/alignment", tag = "stories", operation_id = "get_story_alignment",
    params(AlignmentParams),
    responses((status = 200, description = "The most probable alignment", body = Alignment))
)]
async fn get_alignment(
    State(state): State<LearningState>,
    Path(id): Path<String>,
    params: Query<AlignmentParams>,
) -> ApiResult<Json<Alignment>> {
    Ok(Json(align_story(&state.database, id, params.scheme.unwrap_or_default()).await?))
}
