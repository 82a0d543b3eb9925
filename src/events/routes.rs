//! `/v1/events` and `/v1/webhooks`.

use axum::{
    Json,
    extract::{Path, Query, State},
    http::{StatusCode, header},
    response::IntoResponse,
};
use utoipa_axum::routes;

use super::{
    dto::{AddedWebhook, EventPage, FeedParams, NewWebhook, Webhook, WebhookFailure},
    feed::read_feed,
    types::WebhookId,
    webhook_queries, webhooks,
};
use crate::{
    db::Database,
    http::{ApiResult, DEFAULT_PAGE_SIZE, JsonBody, Page, Pagination, Routes, Scope, check_page_size},
};

pub fn create_routes(database: Database) -> Routes {
    Routes::default()
        .route(Scope::Read, routes!(list_events))
        // Even reading a webhook needs the admin scope, since its URL may contain a token.
        .route(Scope::Admin, routes!(add_webhook, list_webhooks))
        .route(Scope::Admin, routes!(get_webhook, delete_webhook))
        .route(Scope::Admin, routes!(list_webhook_failures))
        .route(Scope::Admin, routes!(retry_webhook))
        .with_state(database)
}

/// Read the event feed, oldest first
///
/// The feed never skips an event. If the events after the cursor have expired, the response is 410.
#[utoipa::path(
    get, path = "/v1/events", tag = "events", params(FeedParams),
    responses((status = 200, description = "The events after the cursor", body = EventPage))
)]
async fn list_events(State(database): State<Database>, Query(params): Query<FeedParams>) -> ApiResult<Json<EventPage>> {
    let limit = check_page_size(params.limit.unwrap_or(DEFAULT_PAGE_SIZE))?;
    Ok(Json(read_feed(&database, params.cursor.as_deref(), limit).await?.into()))
}

/// Add a webhook
///
/// Each `Event` is posted to its URL, signed as Standard Webhooks specifies.
#[utoipa::path(
    post, path = "/v1/webhooks", tag = "events", request_body = NewWebhook,
    responses((status = 201, description = "The webhook, with its secret", body = AddedWebhook))
)]
async fn add_webhook(
    State(database): State<Database>,
    JsonBody(body): JsonBody<NewWebhook>,
) -> ApiResult<impl IntoResponse> {
    let (webhook, secret) = webhooks::add_webhook(&database, &body.url, body.cursor.as_deref()).await?;
    let location = format!("/v1/webhooks/{}", webhook.id);
    let headers = [(header::LOCATION, location), (header::CACHE_CONTROL, "no-store".into())];
    Ok((StatusCode::CREATED, headers, Json(AddedWebhook { webhook: webhook.into(), secret })))
}

/// List webhooks
#[utoipa::path(
    get, path = "/v1/webhooks", tag = "events", params(Pagination),
    responses((status = 200, description = "A page of webhooks", body = Page<Webhook>))
)]
async fn list_webhooks(
    State(database): State<Database>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<Json<Page<Webhook>>> {
    let fetch_rows = |after, limit| webhook_queries::list_webhooks(database.pool(), after, limit);
    pagination.fetch_page(fetch_rows, |webhook| webhook.id).await
}

/// Get a webhook and its backlog
#[utoipa::path(
    get, path = "/v1/webhooks/{id}", tag = "events", params(("id" = WebhookId, Path)),
    responses((status = 200, description = "The webhook", body = Webhook))
)]
async fn get_webhook(State(database): State<Database>, Path(id): Path<WebhookId>) -> ApiResult<Json<Webhook>> {
    Ok(Json(webhooks::get_webhook(&database, id).await?.into()))
}

/// Delete a webhook
#[utoipa::path(
    delete, path = "/v1/webhooks/{id}", tag = "events", params(("id" = WebhookId, Path)),
    responses((status = 204, description = "The webhook has been deleted"))
)]
async fn delete_webhook(State(database): State<Database>, Path(id): Path<WebhookId>) -> ApiResult<StatusCode> {
    webhooks::delete_webhook(&database, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List a webhook's failed deliveries, oldest first
#[utoipa::path(
    get, path = "/v1/webhooks/{id}/failures", tag = "events", params(("id" = WebhookId, Path), Pagination),
    responses((status = 200, description = "A page of failures", body = Page<WebhookFailure>))
)]
async fn list_webhook_failures(
    State(database): State<Database>,
    Path(id): Path<WebhookId>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<Json<Page<WebhookFailure>>> {
    webhooks::get_webhook(&database, id).await?;
    let fetch_rows = |after, limit| webhook_queries::list_failures(database.pool(), id, after, limit);
    pagination.fetch_page(fetch_rows, |failure| failure.event_id).await
}

/// Retry a webhook now
///
/// Ends the webhook's pause and the retry delays of its events, and enables it if it was disabled.
#[utoipa::path(
    post, path = "/v1/webhooks/{id}/retry", tag = "events", params(("id" = WebhookId, Path)),
    responses((status = 200, description = "The webhook", body = Webhook))
)]
async fn retry_webhook(State(database): State<Database>, Path(id): Path<WebhookId>) -> ApiResult<Json<Webhook>> {
    Ok(Json(webhooks::retry_webhook(&database, id).await?.into()))
}
