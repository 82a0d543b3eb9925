//! `/healthz`, `/readyz`, `/metrics` and `/v1/status`.

use axum::{Json, extract::State, http::header, response::IntoResponse};
use prometheus_client::encoding::prometheus_text;
use utoipa_axum::routes;

use super::{dto::ArchiveStatus, queries, scrape::scrape_metrics};
use crate::{
    db::Database,
    http::{Access, ApiResult, Routes, Scope},
    photos::PhotoStore,
};

#[derive(Clone)]
struct ProbeState {
    database: Database,
    photo_store: PhotoStore,
}

/// The routes that processes of every role serve.
pub fn create_probe_routes(database: Database, photo_store: PhotoStore) -> Routes {
    Routes::default()
        .route(Access::Public, routes!(check_liveness))
        .route(Access::Public, routes!(check_readiness))
        .route(Scope::Read, routes!(get_metrics))
        .with_state(ProbeState { database, photo_store })
}

pub fn create_routes(database: Database) -> Routes {
    Routes::default().route(Scope::Read, routes!(get_status)).with_state(database)
}

/// Check that the process is running
#[utoipa::path(
    get, path = "/healthz", tag = "health", operation_id = "alive",
    responses((status = 200, description = "The process is running", body = str))
)]
async fn check_liveness() -> &'static str {
    "ok"
}

/// Check that the models are loaded, and that the database and the photo store are reachable
#[utoipa::path(
    get, path = "/readyz", tag = "health", operation_id = "ready",
    responses((status = 200, description = "The process is ready", body = str))
)]
async fn check_readiness(State(state): State<ProbeState>) -> ApiResult<&'static str> {
    state.database.ping().await?;
    state.photo_store.ping().await?;
    Ok("ready")
}

/// Get the metrics of this process and of the archive's queues
#[utoipa::path(
    get, path = "/metrics", tag = "health",
    responses((status = 200, description = "The metrics, in the Prometheus text format", body = str))
)]
async fn get_metrics(State(state): State<ProbeState>) -> ApiResult<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], scrape_metrics(&state.database).await?))
}

/// Count the archive's stories, people and backlog
#[utoipa::path(
    get, path = "/v1/status", tag = "health",
    responses((status = 200, description = "The counts", body = ArchiveStatus))
)]
async fn get_status(State(database): State<Database>) -> ApiResult<Json<ArchiveStatus>> {
    Ok(Json(queries::get_archive_counts(database.pool()).await?.into()))
}
