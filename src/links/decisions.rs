//! Stores decisions about faces, which are an input to all linking.

use cutline_core::{FaceId, PersonId, StoryKey};
use itertools::Itertools;

use super::person_locks::share_people_of_stories;
use crate::{
    db::{Transaction, locks::PeopleLocked, to_raw_ids},
    edits::EditId,
    error::Result,
};

/// The number of faces that the edit log shows for one edit.
const MAX_LOGGED_FACES: i32 = 8;

/// What a decision says about a face. `Person` is a stored id, or whatever identifies a person in a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaceAssignment<Person = PersonId> {
    Person(Person),
    /// None of the people whom its story mentions.
    Nobody,
    /// Anybody but this person.
    Not(PersonId),
}

/// Locks the stories of `face_ids`, and their people. Returns the faces that exist and are not erased, each with its story.
pub async fn lock_faces(
    transaction: &mut Transaction<impl PeopleLocked>,
    face_ids: &[FaceId],
) -> Result<Vec<(FaceId, StoryKey)>> {
    let raw_ids = to_raw_ids(face_ids);
    let lock = sqlx::query(
        "select from stories where key in (select story_key from faces where id = any($1)) order by key for no key update",
    );
    lock.bind(&raw_ids).execute(transaction.connection()).await?;
    // A separate statement, since the previous holder of the lock may have replaced the faces.
    let query = sqlx::query_as(
        "select id, story_key from faces where id = any($1) and erased_person_id is null order by story_key",
    );
    let rows: Vec<(i64, i64)> = query.bind(&raw_ids).fetch_all(transaction.connection()).await?;
    let faces: Vec<_> = rows.into_iter().map(|(face_id, story_key)| (FaceId(face_id), StoryKey(story_key))).collect();
    share_people_of_stories(transaction, &faces.iter().map(|&(_, story_key)| story_key).collect_vec()).await?;
    Ok(faces)
}

/// Stores the decisions, and describes them in the edit. The faces must be locked and not yet relinked.
pub async fn insert_decisions(
    transaction: &mut Transaction<impl PeopleLocked>,
    edit_id: EditId,
    face_ids: &[FaceId],
    assignment: FaceAssignment,
) -> Result<()> {
    let (person_id, excluded_id) = match assignment {
        FaceAssignment::Person(person_id) => (Some(person_id.0), None),
        FaceAssignment::Nobody => (None, None),
        FaceAssignment::Not(person_id) => (None, Some(person_id.0)),
    };
    let insert = sqlx::query(
        "with inserted as (
             insert into decisions (face_id, edit_id, person_id, is_exclusion, rejected_person_ids)
             select id, $1, $3, $4::bigint is not null, case when $4 is not null then array[$4] else array(
                 select person_id from mentions where story_key = faces.story_key and $3 is null and person_id is not null) end
             from faces where id = any($2))
         update edits set (face_count, face_id, face_ids, story_key, previous_person_id) = (
             select count(*), case when count(*) = 1 then min(id) end, $2[:$5],
                    case when min(story_key) = max(story_key) then min(story_key) end,
                    case when count(person_id) = count(*) and min(person_id) = max(person_id) then min(person_id) end
             from faces where id = any($2))
         where id = $1",
    );
    let insert = insert.bind(edit_id).bind(to_raw_ids(face_ids)).bind(person_id).bind(excluded_id);
    insert.bind(MAX_LOGGED_FACES).execute(transaction.connection()).await?;
    Ok(())
}
