//! Optimistic concurrency. The `ETag` of a story or a person has its revision, which no learning run changes.

use axum::http::{HeaderMap, header};
use cutline_core::{PersonId, StoryKey, decode_text};

use crate::{
    db::{Transaction, locks::PeopleLocked, to_raw_ids},
    error::{Error, Result},
};

/// The entity tags in a request's `If-Match`. If there are none, every revision matches.
#[derive(Clone, Debug, Default)]
pub struct IfMatch(Vec<String>);

impl IfMatch {
    /// Ignores the prefix of a weak tag, which a compressing proxy adds.
    pub fn from_headers(headers: &HeaderMap) -> Self {
        let values: Vec<_> =
            headers.get_all(header::IF_MATCH).iter().map(|value| decode_text(value.as_bytes())).collect();
        let etags = values.iter().flat_map(|value| value.split(','));
        Self(etags.map(|etag| etag.trim().trim_start_matches("W/").to_owned()).collect())
    }

    pub fn is_absent(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns `Error::PreconditionFailed` unless this matches `revision` of the story.
    pub fn check_story(&self, story_key: StoryKey, story_id: &str, revision: i64) -> Result<()> {
        if self.matches(&format_story_etag(story_key, revision)) {
            return Ok(());
        }
        Err(Error::PreconditionFailed(format!(
            "the story {story_id:?} has been changed since `If-Match` was read; GET /v1/edits with its `story_id` \
             shows how"
        )))
    }

    fn matches(&self, etag: &str) -> bool {
        self.is_absent() || self.0.iter().any(|expected| expected == etag || expected == "*")
    }
}

/// Includes the key, so that a story which is deleted and posted again has other tags.
pub fn format_story_etag(story_key: StoryKey, revision: i64) -> String {
    format!("\"s{story_key}-{revision}\"")
}

pub fn format_person_etag(person_id: PersonId, revision: i64) -> String {
    format!("\"p{person_id}-{revision}\"")
}

/// Increments the revisions of the stories, whose rows the caller must have locked if there are several. Returns
/// `Error::PreconditionFailed` unless `if_match` has the previous tag of each.
pub async fn update_story_revisions(
    transaction: &mut Transaction<impl PeopleLocked>,
    story_keys: &[StoryKey],
    if_match: &IfMatch,
) -> Result<()> {
    let query = sqlx::query_as(
        "update stories set revision = revision + 1 where key = any($1) returning key, id, revision - 1",
    );
    let rows: Vec<(i64, String, i64)> = query.bind(to_raw_ids(story_keys)).fetch_all(transaction.connection()).await?;
    rows.iter().try_for_each(|(key, id, revision)| if_match.check_story(StoryKey(*key), id, *revision))
}

/// Returns `Error::PreconditionFailed` unless `if_match` has the person's tag, or that of somebody whom a learning run
/// has merged into them. An editor's change sets the revisions of them all.
pub async fn check_person_revision(
    transaction: &mut Transaction<impl PeopleLocked>,
    person_id: PersonId,
    if_match: &IfMatch,
) -> Result<()> {
    let query = sqlx::query_as("select id, revision from people where $1 in (id, merged_into)");
    let rows: Vec<(i64, i64)> = query.bind(person_id.0).fetch_all(transaction.connection()).await?;
    if rows.into_iter().any(|(id, revision)| if_match.matches(&format_person_etag(PersonId(id), revision))) {
        return Ok(());
    }
    Err(Error::PreconditionFailed(format!(
        "the person has been changed since `If-Match` was read; GET /v1/edits?person_id={person_id} shows how"
    )))
}
