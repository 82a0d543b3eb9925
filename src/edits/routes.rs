//! `GET /v1/edits`

use axum::{
    Json,
    extract::{Query, State},
};
use utoipa_axum::routes;

use super::{
    dto::Edit,
    log::{self, EditFilter},
};
use crate::{
    db::Database,
    http::{ApiResult, Page, Pagination, Routes, Scope},
};

pub fn create_routes(database: Database) -> Routes {
    Routes::default().route(Scope::Read, routes!(list_edits)).with_state(database)
}

/// List edits, newest first
#[utoipa::path(
    get, path = "/v1/edits", tag = "review", params(EditFilter, Pagination),
    responses((status = 200, description = "A page of edits", body = Page<Edit>))
)]
async fn list_edits(
    database: State<Database>,
    filter: Query<EditFilter>,
    pagination: Query<Pagination>,
) -> ApiResult<Json<Page<Edit>>> {
    let fetch = |before, limit| log::list_edits(database.pool(), &filter, before, limit);
    pagination.fetch_page(fetch, |row| row.id).await
}
