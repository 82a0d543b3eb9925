//! The steps that editors' changes to people share.
//!
//! The *people of an edit* are its `person_id` and, for a merge or a split, its `other_person_id`.

use cutline_core::{FaceId, NormalizedName, PersonId, StoryKey};

use super::queries::require_person;
use crate::{
    db::{
        Transaction,
        locks::{PeopleExclusive, PeopleLocked},
        to_raw_ids, to_typed_ids,
    },
    edits::{EditContext, EditId, EditKind, IfMatch, check_person_revision, record_edit},
    error::Result,
    links::{emit_link_events_for_people, statistics::recount_pairs},
};

/// Resolves merges, checks `if_match`, and waits for the changes to the person's stories that are in progress. Further
/// ones wait until the transaction ends.
pub async fn lock_person(
    transaction: &mut Transaction<PeopleExclusive>,
    person_id: PersonId,
    if_match: &IfMatch,
) -> Result<PersonId> {
    let person_id = require_person(transaction, person_id).await?;
    check_person_revision(transaction, person_id, if_match).await?;
    let lock = sqlx::query("select from people where id = $1 for update");
    lock.bind(person_id.0).execute(transaction.connection()).await?;
    Ok(person_id)
}

/// Records an edit with a snapshot for undoing it, then marks its people as curated.
pub async fn start_people_edit(
    transaction: &mut Transaction<PeopleExclusive>,
    kind: EditKind,
    context: &EditContext,
    person_id: PersonId,
    other_person_id: Option<PersonId>,
) -> Result<EditId> {
    let edit_id = record_edit(transaction, kind, context, Some(person_id)).await?;
    save_undo_snapshot(transaction, edit_id, other_person_id).await?;
    let person_ids: Vec<_> = other_person_id.into_iter().chain([person_id]).collect();
    mark_curated(transaction, &person_ids).await?;
    Ok(edit_id)
}

/// The snapshot includes the people merged into `other_person_id`, since a merge redirects them too.
async fn save_undo_snapshot(
    transaction: &mut Transaction<PeopleExclusive>,
    edit_id: EditId,
    other_person_id: Option<PersonId>,
) -> Result<()> {
    let query = sqlx::query(
        "update edits set other_person_id = $2, undo_snapshot = jsonb_build_object(
             'people', (select jsonb_agg(people) from people where id in (edits.person_id, $2) or merged_into = $2),
             'aliases', (
                 select coalesce(jsonb_agg(aliases), '[]') from aliases where person_id in (edits.person_id, $2)))
         where id = $1",
    );
    query.bind(edit_id).bind(other_person_id.map(i64::from)).execute(transaction.connection()).await?;
    Ok(())
}

/// Makes learning runs keep the people's display names, default aliases and aliases of several words.
pub async fn mark_curated(transaction: &mut Transaction<impl PeopleLocked>, person_ids: &[PersonId]) -> Result<()> {
    let person_ids = to_raw_ids(person_ids);
    let query = sqlx::query_scalar("select normalized_name from aliases where person_id = any($1)");
    let mut full_names: Vec<String> = query.bind(&person_ids).fetch_all(transaction.connection()).await?;
    full_names.retain(|name| !NormalizedName::new(name).is_single_word());
    let query = sqlx::query(
        "with curated as (update people set is_curated = true where id = any($1))
         update aliases set is_editor_confirmed = true
         where person_id = any($1) and (is_default or normalized_name = any($2))",
    );
    query.bind(&person_ids).bind(full_names).execute(transaction.connection()).await?;
    Ok(())
}

/// Sets the revision of the edit's people and of those merged into them, which changes their `ETag`, and keeps a learning
/// run in progress from overwriting them. Emits their link events, invalidates them in the gallery caches, and returns
/// their ids.
pub async fn finish_people_edit(
    transaction: &mut Transaction<PeopleExclusive>,
    edit_id: EditId,
) -> Result<Vec<PersonId>> {
    let query = sqlx::query_scalar(
        "update people set revision = archive.people_revision from archive, edits
         where edits.id = $1 
             and (people.id = any(array[person_id, other_person_id]) or merged_into = any(array[person_id, other_person_id]))
         returning people.id",
    );
    let person_ids: Vec<PersonId> = to_typed_ids(query.bind(edit_id).fetch_all(transaction.connection()).await?);
    emit_link_events_for_people(transaction, &person_ids).await?;
    transaction.invalidate_people(&person_ids);
    Ok(person_ids)
}

/// Locks the stories that mention or suggest the person, and marks them as pending for the next learning run.
pub async fn lock_stories_of_person(
    transaction: &mut Transaction<PeopleExclusive>,
    person_id: PersonId,
) -> Result<Vec<StoryKey>> {
    let query = sqlx::query_scalar(
        "insert into pending_changes (story_key)
         select key from (
             select key from stories
             where key in (select story_key from mentions where person_id = $1
                           union select story_key from faces where suggested_person_id = $1)
             order by key for no key update) as locked
         returning story_key",
    );
    Ok(to_typed_ids(query.bind(person_id.0).fetch_all(transaction.connection()).await?))
}

/// Locks the stories of `source_id`, and pins that person's mentions to `target_id`, except those linked to
/// `excluded_face_ids` and those that a decision has given to them. Learning runs do not reassign a pinned mention.
pub async fn pin_mentions(
    transaction: &mut Transaction<PeopleExclusive>,
    edit_id: EditId,
    source_id: PersonId,
    target_id: PersonId,
    excluded_face_ids: &[FaceId],
) -> Result<()> {
    lock_stories_of_person(transaction, source_id).await?;
    let query = sqlx::query(
        "insert into pinned_mentions (story_key, text, edit_id, person_id, previous_person_id)
         select distinct story_key, text, $1, $3, $2 from mentions
         where person_id = $2 and displaced_person_id is null
             and id not in (select mention_id from faces where id = any($4) and mention_id is not null)
         on conflict do nothing",
    );
    let query = query.bind(edit_id).bind(source_id.0).bind(target_id.0).bind(to_raw_ids(excluded_face_ids));
    query.execute(transaction.connection()).await?;
    Ok(())
}

/// Updates P(f|n) and P(n|f) after links have moved between the people.
pub async fn recount_pairs_of_people(
    transaction: &mut Transaction<PeopleExclusive>,
    person_ids: &[PersonId],
) -> Result<()> {
    let query = sqlx::query_scalar(
        "select cluster_id from pairs where person_id = any($1)
         union select cluster_id from faces where person_id = any($1) and cluster_id is not null",
    );
    let cluster_ids = to_typed_ids(query.bind(to_raw_ids(person_ids)).fetch_all(transaction.connection()).await?);
    recount_pairs(transaction, &cluster_ids).await
}
