//! `/v1/watched-files`

use axum::{
    Json,
    extract::{Query, State},
};
use utoipa_axum::routes;

use super::{
    dto::{WatchedFile, WatchedFileFilter},
    queries::{self, WatchedFileRow},
};
use crate::{
    db::Database,
    http::{ApiResult, Page, Pagination, Routes, Scope},
};

pub fn create_routes(database: Database) -> Routes {
    Routes::default().route(Scope::Read, routes!(list_watched_files)).with_state(database)
}

/// List the files in hot folders, most recently read first
#[utoipa::path(
    get, path = "/v1/watched-files", tag = "newsroom", params(WatchedFileFilter, Pagination),
    responses((status = 200, description = "A page of files with their stories or errors", body = Page<WatchedFile>))
)]
async fn list_watched_files(
    State(database): State<Database>,
    Query(filter): Query<WatchedFileFilter>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<Json<Page<WatchedFile>>> {
    let fetch_rows = |after, limit| queries::list_files(database.pool(), filter.failed, after, limit);
    pagination.fetch_page(fetch_rows, |row: &WatchedFileRow| (row.read_at, row.id.clone())).await
}
