//! Reads stories with their mentions, faces and links.

use chrono::{DateTime, Utc};
use cutline_core::{ClusterId, FaceId, MentionId, PersonId, Position, Rect, StoryKey};
use cutline_linking::Reason;
use serde::Deserialize;
use sqlx::{FromRow, PgExecutor};

use super::records::StoryStatus;
use crate::error::{Error, Result};

#[derive(FromRow)]
pub struct StoryRow {
    #[sqlx(try_from = "i64")]
    pub key: StoryKey,
    pub id: String,
    pub status: StoryStatus,
    pub error: Option<String>,
    pub revision: i64,
    pub caption: Option<String>,
    pub is_caption_corrected: bool,
    pub file_name: Option<String>,
    pub source: Option<String>,
    pub photo: String,
    pub media_type: String,
    pub width: i32,
    pub height: i32,
    pub faces_left_out: i32,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    #[sqlx(json)]
    pub mentions: Vec<MentionRow>,
    /// Without the erased ones.
    #[sqlx(json)]
    pub faces: Vec<FaceRow>,
}

#[derive(Deserialize)]
pub struct MentionRow {
    pub id: MentionId,
    pub text: String,
    /// `None` for an erased person.
    pub person_id: Option<PersonId>,
    pub spans: Vec<[u32; 2]>,
    pub position: Option<Position>,
    pub picturedness: f32,
}

#[derive(Deserialize)]
pub struct FaceRow {
    pub id: FaceId,
    #[serde(flatten)]
    pub rect: Rect,
    pub score: f32,
    pub namedness: f32,
    pub cluster_id: Option<ClusterId>,
    pub decision: Option<FaceDecision>,
    pub link: Option<LinkRow>,
    pub suggestion: Option<SuggestionRow>,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FaceDecision {
    Confirmed,
    /// The face is none of the story's names.
    Rejected,
    /// The face is not one particular person, and may be linked to another.
    Excluded,
}

#[derive(Deserialize)]
pub struct LinkRow {
    pub mention_id: MentionId,
    pub person_id: PersonId,
    pub name: String,
    pub confidence: f32,
    pub reason: Reason,
    pub similar_story_count: u16,
}

#[derive(Deserialize)]
pub struct SuggestionRow {
    pub person_id: PersonId,
    pub name: String,
    pub confidence: f32,
}

/// One statement reads a whole story, so the result never mixes two learning runs or two photos.
macro_rules! select_stories {
    ($filter:literal) => {
        concat!(
            "select key, id, status, error, caption, photo, media_type, width, height, faces_left_out, created_at, updated_at,
                revision, file_name, source,
                exists (select from caption_corrections as correction join edits on edits.id = edit_id
                        where correction.story_key = key and not is_superseded and undone_at is null
                ) as is_caption_corrected,
                (select coalesce(json_agg(mention order by ordinal), '[]') from (
                     select id, ordinal, text, spans, position, picturedness,
                            (select id from people where id = person_id and erased_at is null) as person_id
                     from mentions where story_key = key) as mention) as mentions,
                (select coalesce(json_agg(face order by ordinal), '[]') from (
                     select id, ordinal, x, y, w, h, score, namedness, cluster_id,
                            (select case when person_id is not null then 'confirmed' when is_exclusion then 'excluded' else 'rejected' end
                             from current_decisions where face_id = id) as decision,
                            (select to_json(link) from (
                                 select mention_id, person_id, name, confidence, reason, similar_story_count
                                 from people where id = person_id) as link) as link,
                            (select to_json(suggestion) from (
                                 select id as person_id, name, suggested_confidence as confidence
                                 from people where id = suggested_person_id) as suggestion) as suggestion
                     from faces where story_key = key and erased_person_id is null) as face) as faces
             from stories ",
            $filter
        )
    };
}

pub async fn get_story(executor: impl PgExecutor<'_>, id: &str) -> Result<StoryRow> {
    let query = sqlx::query_as(select_stories!("where id = $1")).bind(id);
    query.fetch_optional(executor).await?.ok_or_else(|| Error::story_not_found(id))
}

/// Newest first.
pub async fn list_stories(
    executor: impl PgExecutor<'_>,
    status: Option<StoryStatus>,
    before: Option<StoryKey>,
    limit: i64,
) -> Result<Vec<StoryRow>> {
    let sql = match status {
        // The literal condition lets the planner use the partial index.
        Some(StoryStatus::Queued | StoryStatus::Failed) => {
            select_stories!("where status <> 'done' and status = $1 and key < $2 order by key desc limit $3")
        }
        _ => select_stories!("where status = coalesce($1, status) and key < $2 order by key desc limit $3"),
    };
    let query = sqlx::query_as(sql).bind(status).bind(before.map_or(i64::MAX, i64::from)).bind(limit);
    Ok(query.fetch_all(executor).await?)
}

/// The stories that mention a person, newest first.
pub async fn list_stories_of_person(
    executor: impl PgExecutor<'_>,
    person_id: PersonId,
    before: Option<StoryKey>,
    limit: i64,
) -> Result<Vec<StoryRow>> {
    let query = sqlx::query_as(select_stories!(
        "where key = any(array(
             select distinct story_key from mentions where person_id = $1 and story_key < $2
             order by story_key desc limit $3))
         order by key desc"
    ));
    Ok(query.bind(person_id.0).bind(before.map_or(i64::MAX, i64::from)).bind(limit).fetch_all(executor).await?)
}
