//! Reading the edit log.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use cutline_core::{FaceId, PersonId};
use serde::Deserialize;
use sqlx::{FromRow, PgExecutor};
use utoipa::IntoParams;

use super::queries::{EditId, EditKind};
use crate::error::{Error, Result};

/// The value of each changed field, before and after.
pub type FieldChanges = BTreeMap<String, [Option<String>; 2]>;

#[derive(FromRow)]
pub struct EditRow {
    pub id: EditId,
    pub kind: EditKind,
    pub key_name: String,
    pub at: DateTime<Utc>,
    pub person_id: Option<i64>,
    pub is_person_erased: Option<bool>,
    /// The three names are null for an erased or deleted person.
    pub person_name: Option<String>,
    pub other_person_name: Option<String>,
    pub previous_person_name: Option<String>,
    pub other_person_id: Option<i64>,
    pub face_id: Option<i64>,
    pub face_ids: Vec<i64>,
    pub story_id: Option<String>,
    pub face_count: i32,
    #[sqlx(json)]
    pub changes: FieldChanges,
    /// Whether one of the edit's decisions, caption or fields is in force; null if none of them is stored.
    pub is_in_force: Option<bool>,
    pub undone_at: Option<DateTime<Utc>>,
    pub undone_by: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EditFilter {
    face_id: Option<FaceId>,
    /// Includes the people who are merged with this one.
    person_id: Option<PersonId>,
    story_id: Option<String>,
    /// The name of the API key that made the edit.
    key: Option<String>,
    #[param(inline)]
    kind: Option<EditKind>,
    after: Option<DateTime<Utc>>,
    before: Option<DateTime<Utc>>,
}

macro_rules! select_edits {
    ($filter:literal) => {
        concat!(
            "with names as not materialized (select id, name from people where erased_at is null and name <> '')
             select id, kind, key_name, at, person_id, other_person_id, face_id, face_count, undone_at, undone_by,
                 (select erased_at is not null from people where id = edits.person_id) as is_person_erased,
                 (select name from names where id = edits.person_id) as person_name,
                 (select name from names where id = edits.other_person_id) as other_person_name,
                 (select name from names where id = edits.previous_person_id) as previous_person_name,
                 array(select id from faces where id = any(face_ids) and erased_person_id is null order by id) as face_ids,
                 (select id from stories where key = story_key) as story_id,
                 coalesce(changes, (
                     select jsonb_build_object('caption', array[previous_caption, caption])
                     from caption_corrections where edit_id = edits.id), '{}') as changes,
                 coalesce(
                     (select bool_or(not exists (
                          select from decisions as later
                          where later.face_id = own.face_id and later.edit_id > own.edit_id
                              and not (later.is_exclusion and own.is_exclusion)))
                      from decisions as own where edit_id = edits.id),
                     (select not is_superseded and not exists (
                          select from edits as later
                          where later.story_key = edits.story_key and later.id > edits.id and later.kind = 'caption'
                              and later.undone_at is null)
                      from caption_corrections where edit_id = edits.id),
                     (select bool_or(not exists (
                          select from edits as later
                          where later.person_id = edits.person_id and later.id > edits.id and later.undone_at is null
                              and later.changes ? field))
                      from jsonb_object_keys(changes) as field)) as is_in_force
             from edits ",
            $filter
        )
    };
}

pub async fn get_edit(executor: impl PgExecutor<'_>, id: EditId) -> Result<EditRow> {
    let not_found = || Error::NotFound(format!("there is no edit with the id {id}; GET /v1/edits lists them"));
    sqlx::query_as(select_edits!("where id = $1")).bind(id).fetch_optional(executor).await?.ok_or_else(not_found)
}

/// Newest first.
pub async fn list_edits(
    executor: impl PgExecutor<'_>,
    filter: &EditFilter,
    before_id: Option<EditId>,
    limit: i64,
) -> Result<Vec<EditRow>> {
    let query = sqlx::query_as(select_edits!(
        ", (select array(select id from people where current_person($2) in (id, merged_into)) as ids) as person
         where ($1 is null or face_id = $1 or id = any(array(select edit_id from decisions where face_id = $1)))
             and ($2 is null or person_id = any(person.ids) or other_person_id = any(person.ids))
             and ($3 is null or story_key = (select key from stories where id = $3) or id = any(array(
                 select edit_id from stories join faces on story_key = key join decisions on face_id = faces.id
                 where stories.id = $3)))
             and ($4 is null or key_name = $4) and ($5 is null or kind = $5)
             and ($6 is null or at >= $6) and ($7 is null or at < $7) and id < $8
         order by id desc limit $9"
    ));
    let EditFilter { face_id, person_id, story_id, key, kind, after, before } = filter;
    // Not prepared, since the best index depends on which filters are null.
    let query = query.persistent(false).bind(face_id.map(i64::from)).bind(person_id.map(i64::from));
    let query = query.bind(story_id).bind(key).bind(kind).bind(after).bind(before);
    Ok(query.bind(before_id.unwrap_or(EditId(i64::MAX))).bind(limit).fetch_all(executor).await?)
}
