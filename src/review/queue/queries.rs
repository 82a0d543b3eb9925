//! Reading the review queue.

use cutline_core::{FaceId, PersonId, StoryKey};
use sqlx::{
    FromRow, PgExecutor, Postgres,
    postgres::{PgArguments, PgRow},
    query::QueryAs,
};

use super::dto::QuestionFilter;
use crate::{db::to_raw_ids, error::Result};

const MAX_SOURCES: i64 = 1_000;

#[derive(FromRow)]
pub struct QuestionRow {
    #[sqlx(try_from = "i64")]
    pub face_id: FaceId,
    #[sqlx(try_from = "i64")]
    pub story_key: StoryKey,
    pub story_id: String,
    pub story_revision: i64,
    #[sqlx(try_from = "i64")]
    pub person_id: PersonId,
    pub name: String,
    pub confidence: f32,
    pub reason: Option<String>,
    pub review_priority: f32,
}

/// Defines `questions`, the links and suggestions that pass the filter in `$1` to `$4`, and `available`, those of them
/// that are neither one of the faces in `$5` nor another frame of one. A shoot is the stories with the same names.
macro_rules! with_questions {
    ($statement:literal) => {
        concat!(
            "with questions as not materialized (
                 select faces.id as face_id, story_key, stories.id as story_id, revision as story_revision,
                     coalesce(person_id, suggested_person_id) as person_id,
                     (select name from people where id = coalesce(person_id, suggested_person_id)),
                     coalesce(confidence, suggested_confidence) as confidence, reason, review_priority,
                     cluster_id, name_set_hash
                 from faces join stories on key = story_key
                 where review_priority > 0 and coalesce(person_id, suggested_person_id) is not null
                     and ($1 is null or person_id = $1 or (person_id is null and suggested_person_id = $1))
                     and ($2 is null or created_at >= $2) and ($3 is null or created_at < $3)
                     and ($4 is null or source = $4)),
             available as not materialized (
                 select * from questions
                 where face_id <> all($5) and (cluster_id is null or (cluster_id, name_set_hash) not in (
                     select cluster_id, name_set_hash from faces join stories on key = story_key
                     where faces.id = any($5) and cluster_id is not null))) ",
            $statement
        )
    };
}

/// Binds the parameters of `with_questions`.
fn build_query<Row: for<'row> FromRow<'row, PgRow>>(
    statement: &'static str,
    filter: &QuestionFilter,
    excluded_face_ids: &[FaceId],
) -> QueryAs<'static, Postgres, Row, PgArguments> {
    // The best index depends on the filters, so the plan must not be cached.
    let query = sqlx::query_as(statement).persistent(false).bind(filter.person_id.map(i64::from));
    let query = query.bind(filter.added_after).bind(filter.added_before).bind(filter.source.clone());
    query.bind(to_raw_ids(excluded_face_ids))
}

/// Lists questions in descending order of `(review_priority, face_id)`, starting below `after`. Of the frames of a
/// shoot that show one face and pass `filter`, only the first is listed.
pub async fn list_questions(
    executor: impl PgExecutor<'_>,
    filter: &QuestionFilter,
    excluded_face_ids: &[FaceId],
    after: Option<(f32, FaceId)>,
    limit: i64,
) -> Result<Vec<QuestionRow>> {
    // `offset 0` makes Postgres look for earlier frames by index, and only until it reaches the limit.
    let statement = with_questions!(
        "select * from available as question
         where (review_priority, face_id) < ($6, $7) and not exists (
             select from questions as frame
             where frame.cluster_id = question.cluster_id and frame.name_set_hash = question.name_set_hash
                 and (frame.review_priority, frame.face_id) > (question.review_priority, question.face_id) offset 0)
         order by review_priority desc, face_id desc limit $8"
    );
    let (review_priority, face_id) = after.unwrap_or((f32::INFINITY, FaceId(0)));
    let query = build_query(statement, filter, excluded_face_ids).bind(review_priority).bind(face_id.0);
    Ok(query.bind(limit).fetch_all(executor).await?)
}

pub async fn find_question(
    executor: impl PgExecutor<'_>,
    face_id: FaceId,
    excluded_face_ids: &[FaceId],
) -> Result<Option<QuestionRow>> {
    let statement = with_questions!("select * from available where face_id = $6");
    let query = build_query(statement, &QuestionFilter::default(), excluded_face_ids);
    Ok(query.bind(face_id.0).fetch_optional(executor).await?)
}

/// Counts the stories in which one of `face_ids` is a question that passes `filter`.
pub async fn count_stories_with_questions(
    executor: impl PgExecutor<'_>,
    filter: &QuestionFilter,
    face_ids: &[FaceId],
) -> Result<i64> {
    let statement = with_questions!("select count(distinct story_key) from questions where face_id = any($5)");
    let (story_count,) = build_query(statement, filter, face_ids).fetch_one(executor).await?;
    Ok(story_count)
}

/// Lists the distinct sources of stories in alphabetical order, with one index lookup for each.
pub async fn list_sources(executor: impl PgExecutor<'_>) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "with recursive sources (name) as (
             select min(source) from stories
             union all select (select min(source) from stories where source > name) from sources where name is not null)
         select name from sources where name is not null limit $1",
    );
    Ok(query.bind(MAX_SOURCES).fetch_all(executor).await?)
}
