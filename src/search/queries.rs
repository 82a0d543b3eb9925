//! The queries of searches.

use std::collections::HashMap;

use cutline_core::{FaceId, PersonId, Rect, StoryKey};
use cutline_linking::Reason;
use sqlx::{FromRow, PgExecutor};

use crate::{
    db::{RectRow, to_raw_ids, to_typed_ids},
    error::Result,
};

/// The confidence and id of a face. A person's faces are listed in descending order of it.
pub type FaceRank = (f32, FaceId);

/// A face that is attributed to a person.
#[derive(FromRow)]
pub struct FaceRow {
    #[sqlx(try_from = "i64")]
    pub id: FaceId,
    #[sqlx(try_from = "i64")]
    pub story_key: StoryKey,
    pub story_id: String,
    pub story_revision: i64,
    #[sqlx(flatten, try_from = "RectRow")]
    pub rect: Rect,
    #[sqlx(try_from = "i64")]
    pub person_id: PersonId,
    pub name: String,
    pub confidence: f32,
    #[sqlx(try_from = "String")]
    pub reason: Reason,
}

/// A face that a search has selected, with the values that replace those of its link.
pub struct ScoredFace {
    pub id: FaceId,
    pub confidence: f32,
    pub reason: Reason,
}

pub async fn list_linked_faces(
    executor: impl PgExecutor<'_>,
    person_id: PersonId,
    after: Option<FaceRank>,
    limit: i64,
) -> Result<Vec<FaceRow>> {
    let (after_confidence, after_id) = after.unwrap_or((f32::INFINITY, FaceId(0)));
    let query = sqlx::query_as(
        "select id, story_key, (select id from stories where key = story_key) as story_id,
                (select revision from stories where key = story_key) as story_revision, x, y, w, h,
                person_id, (select name from people where id = $1), confidence, reason
         from faces where person_id = $1 and (confidence, id) < ($2, $3)
         order by confidence desc, id desc limit $4",
    );
    Ok(query.bind(person_id.0).bind(after_confidence).bind(after_id.0).bind(limit).fetch_all(executor).await?)
}

/// Loads those of `faces` that still exist, as faces of `person_id`.
pub async fn load_scored_faces(
    executor: impl PgExecutor<'_>,
    person_id: PersonId,
    faces: &[ScoredFace],
) -> Result<Vec<FaceRow>> {
    let query = sqlx::query_as(
        "select id, story_key, (select id from stories where key = story_key) as story_id,
                (select revision from stories where key = story_key) as story_revision, x, y, w, h,
                $1 as person_id, (select name from people where id = $1), scored.confidence, scored.reason
         from unnest($2, $3, $4) as scored (id, confidence, reason) join faces using (id)
         order by scored.confidence desc, id desc",
    );
    let (ids, confidences, reasons): (Vec<i64>, Vec<f32>, Vec<&str>) =
        faces.iter().map(|face| (face.id.0, face.confidence, face.reason.as_str())).collect();
    Ok(query.bind(person_id.0).bind(ids).bind(confidences).bind(reasons).fetch_all(executor).await?)
}

/// Lists the stories of the `max_faces` newest faces among the stories that mention a person, in order of key.
pub async fn list_newest_stories_mentioning(
    executor: impl PgExecutor<'_>,
    person_id: PersonId,
    max_faces: usize,
) -> Result<Vec<StoryKey>> {
    let query = sqlx::query_scalar(
        "select distinct story_key from (
             select story_key from faces where story_key in (select story_key from mentions where person_id = $1)
             order by story_key desc limit $2) as newest
         order by story_key",
    );
    Ok(to_typed_ids(query.bind(person_id.0).bind(max_faces as i64).fetch_all(executor).await?))
}

pub async fn get_display_names(
    executor: impl PgExecutor<'_>,
    person_ids: &[PersonId],
) -> Result<HashMap<PersonId, String>> {
    let query = sqlx::query_as("select id, name from people where id = any($1)").bind(to_raw_ids(person_ids));
    Ok(query.fetch_all(executor).await?.into_iter().map(|(id, name)| (PersonId(id), name)).collect())
}
