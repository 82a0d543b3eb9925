//! The `stories` table: what a client has submitted, and the status of its analysis.

use cutline_core::StoryKey;
use serde::{Deserialize, Serialize};
use sqlx::{FromRow, PgExecutor};
use utoipa::ToSchema;

use crate::{
    analysis::StoryText,
    db::{Transaction, locks::PeopleLocked},
    error::{Error, Result},
    links::record_story_change,
    runtime::jobs::Job,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
#[schema(as = Status)]
pub enum StoryStatus {
    Queued,
    Done,
    Failed,
}

/// Every story with the status `queued` has one of these in the job queue.
#[derive(Serialize, Deserialize)]
pub struct AnalyzeStoryJob {
    pub id: String,
}

impl Job for AnalyzeStoryJob {
    const QUEUE_NAME: &'static str = "analyse_story";
}

/// A validated submission, without the photo's bytes.
#[derive(Clone, Debug, FromRow)]
pub struct StoryInput {
    pub id: String,
    #[sqlx(flatten)]
    pub text: StoryText,
    /// A hash of the file and all text as submitted. A submission with the stored fingerprint is not analysed again.
    pub fingerprint: Vec<u8>,
    /// A hash of the image data alone, which a change of metadata leaves the same.
    pub photo_hash: Vec<u8>,
    pub media_type: String,
    pub width: i32,
    pub height: i32,
    pub file_name: Option<String>,
    pub source: Option<String>,
}

#[derive(Debug, FromRow)]
pub struct StoryRecord {
    #[sqlx(try_from = "i64")]
    pub key: StoryKey,
    pub status: StoryStatus,
    pub revision: i64,
    #[sqlx(rename = "photo")]
    pub photo_path: String,
    #[sqlx(flatten)]
    pub input: StoryInput,
}

pub async fn find_story_record(executor: impl PgExecutor<'_>, id: &str) -> Result<Option<StoryRecord>> {
    Ok(sqlx::query_as("select * from stories where id = $1").bind(id).fetch_optional(executor).await?)
}

pub async fn get_story_record(executor: impl PgExecutor<'_>, id: &str) -> Result<StoryRecord> {
    find_story_record(executor, id).await?.ok_or_else(|| Error::story_not_found(id))
}

pub async fn lock_story_record(
    transaction: &mut Transaction<impl PeopleLocked>,
    id: &str,
) -> Result<Option<StoryRecord>> {
    let query = sqlx::query_as("select * from stories where id = $1 for no key update");
    Ok(query.bind(id).fetch_optional(transaction.connection()).await?)
}

/// Counts up to `max_count`, which bounds the cost.
pub async fn count_queued_stories(executor: impl PgExecutor<'_>, max_count: i64) -> Result<i64> {
    let query =
        sqlx::query_scalar("select count(*) from (select from stories where status = 'queued' limit $1) as queued");
    Ok(query.bind(max_count).fetch_one(executor).await?)
}

/// Deletes a story's mentions and links, and sets its status to `queued`. Its faces stay, and with them the people
/// of its names, so that a namesake keeps their story. The caller must save an
/// analysis or enqueue an [`AnalyzeStoryJob`].
pub async fn requeue_story(transaction: &mut Transaction<impl PeopleLocked>, story_key: StoryKey) -> Result<()> {
    let update = sqlx::query(
        "with deleted_mentions as (delete from mentions where story_key = $1),
         cleared_links as (
             update faces
             set mention_id = null, person_id = null, confidence = null, reason = null, prior_probability = null,
                 similar_story_count = null, exemplar_weight = 0, review_priority = 0
             where story_key = $1)
         update stories set status = 'queued', error = null, links_digest = null, crash_count = 0, previous_people = (
             select coalesce(jsonb_object_agg(text, coalesce(displaced_person_id, person_id)), previous_people)
             from mentions where story_key = $1 and not is_from_decision and exists (select from faces where story_key = $1))
         where key = $1",
    );
    update.bind(story_key.0).execute(transaction.connection()).await?;
    record_story_change(transaction, story_key).await
}
