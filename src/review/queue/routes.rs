//! `/v1/review` and `/v1/sources`

use axum::{
    Json,
    extract::{Query, State},
};
use chrono::Datelike;
use utoipa_axum::routes;

use super::{
    dto::{NextQuestion, NextQuestionRequest, Question, QuestionFilter, SourceList},
    next::reserve_next_question,
    queries,
};
use crate::{
    db::Database,
    error::{Error, Result},
    http::{ApiResult, JsonBody, Page, Pagination, Routes, Scope},
    people::get_current_person_id,
};

pub fn create_routes(database: Database) -> Routes {
    Routes::default()
        .route(Scope::Read, routes!(list_review))
        .route(Scope::Read, routes!(list_sources))
        .route(Scope::Write, routes!(reserve_question))
        .with_state(database)
}

/// List the review queue
///
/// Conflicts between a caption and the known faces come first, then the faces whose decision would resolve the most
/// others. The list includes reserved questions.
#[utoipa::path(
    get, path = "/v1/review", tag = "review", params(QuestionFilter, Pagination),
    responses((status = 200, description = "A page of questions", body = Page<Question>))
)]
async fn list_review(
    State(database): State<Database>,
    Query(filter): Query<QuestionFilter>,
    Query(pagination): Query<Pagination>,
) -> ApiResult<Json<Page<Question>>> {
    let filter = resolve_filter(&database, filter).await?;
    let fetch_rows = |after, limit| queries::list_questions(database.pool(), &filter, &[], after, limit);
    pagination.fetch_page(fetch_rows, |row| (row.review_priority, row.face_id)).await
}

/// Reserve the next question for one editor
///
/// For five minutes, or until this session's next call, no other session gets a question about the same story, nor
/// about the same faces in other frames of its shoot. A reservation blocks no decision.
#[utoipa::path(
    post, path = "/v1/review/next", tag = "review", request_body = NextQuestionRequest,
    responses((status = 200, description = "The question, and those after it", body = NextQuestion))
)]
async fn reserve_question(
    State(database): State<Database>,
    JsonBody(request): JsonBody<NextQuestionRequest>,
) -> ApiResult<Json<NextQuestion>> {
    let NextQuestionRequest { session, face_id, skipped_face_ids, person_id, added_after, added_before, source } =
        request;
    let filter = resolve_filter(&database, QuestionFilter { person_id, added_after, added_before, source }).await?;
    Ok(Json(reserve_next_question(&database, &session, &filter, face_id, &skipped_face_ids).await?))
}

/// List the sources of stories, for the filter of the review queue
#[utoipa::path(
    get, path = "/v1/sources", tag = "review",
    responses((status = 200, description = "Up to 1,000 sources, in alphabetical order", body = SourceList))
)]
async fn list_sources(State(database): State<Database>) -> ApiResult<Json<SourceList>> {
    Ok(Json(SourceList { items: queries::list_sources(database.pool()).await? }))
}

/// Validates `filter`, and resolves a merged person.
async fn resolve_filter(database: &Database, mut filter: QuestionFilter) -> Result<QuestionFilter> {
    // chrono parses years that neither RFC 3339 nor Postgres has.
    if filter.added_after.iter().chain(&filter.added_before).any(|time| time.year() < -1) {
        return Err(Error::Invalid("`added_after` or `added_before` has a negative year; use RFC 3339".into()));
    }
    if let Some(person_id) = filter.person_id {
        filter.person_id = Some(get_current_person_id(database, person_id).await?);
    }
    Ok(filter)
}
