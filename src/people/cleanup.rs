//! The cleanup of people after a learning run has published.

use cutline_core::{PersonId, StoryKey};

use crate::{
    db::{Database, Transaction, locks::PeopleExclusive, to_typed_ids},
    error::Result,
    gallery::GalleryCache,
    links::relink_stories,
};

/// Relinks the stories that the run's merges have missed, or else deletes the people that no story mentions.
/// Does nothing if another run has started, since that run ends with its own cleanup.
pub async fn clean_up_people(database: &Database, gallery: &GalleryCache) -> Result<()> {
    let Some(mut transaction) = database.try_lock_for_cleanup().await? else { return Ok(()) };
    let story_keys = lock_stories_with_merged_people(&mut transaction).await?;
    if story_keys.is_empty() {
        let person_ids = delete_unmentioned_people(&mut transaction).await?;
        transaction.invalidate_people(&person_ids);
    } else {
        // The merge targets may appear unmentioned until these stories are relinked. The relinking triggers another
        // run, whose cleanup deletes people.
        relink_stories(&mut transaction, gallery, &story_keys).await?;
    }
    transaction.commit_and_refresh(gallery).await
}

/// Locks the stories that still mention a merged person, because they were being stored while the run published.
async fn lock_stories_with_merged_people(transaction: &mut Transaction<PeopleExclusive>) -> Result<Vec<StoryKey>> {
    let query = sqlx::query_scalar(
        "select key from stories where key = any(array(
             select story_key from mentions
             where story_key = any(array(select story_key from pending_changes))
                 and (select merged_into from people where id = person_id) is not null))
         order by key for no key update",
    );
    Ok(to_typed_ids(query.fetch_all(transaction.connection()).await?))
}

/// Soft-deletes the people that no story mentions, and those merged into them: clears their names, aliases, external
/// ids and undo snapshots. Their rows remain, since the edit log refers to them. Returns their ids.
///
/// Keeps the people that a decision, an update, or a pinned or displaced mention refers to. Deletes nobody while a story is queued,
/// since a re-posted story has no mentions until it is analysed.
async fn delete_unmentioned_people(transaction: &mut Transaction<PeopleExclusive>) -> Result<Vec<PersonId>> {
    let query = sqlx::query_scalar(
        "with unmentioned as materialized (
             select id from people
             where mention_count = 0 and merged_into is null and erased_at is null and name <> ''
                 and not exists (select from mentions where person_id = people.id)
                 and not exists (select from stories where status = 'queued')),
         candidates as materialized (
             select id, id as current_id from unmentioned
             union all select id, merged_into from people where merged_into = any(array(table unmentioned))),
         retained as (
             select current_id from candidates
             where exists (select from decisions where person_id = candidates.id)
                 or exists (select from edits where person_id = candidates.id and kind = 'update' and undone_at is null)
                 or exists (select from mentions where displaced_person_id = candidates.id)
                 or id in (select unnest(array[person_id, previous_person_id]) from pinned_mentions)),
         deleted as materialized (
             select array(select id from candidates where current_id not in (table retained)) as ids),
         deleted_aliases as (delete from aliases using deleted where person_id = any(ids)),
         cleared_suggestions as (
             update faces set suggested_person_id = null, suggested_confidence = null from deleted
             where suggested_person_id = any(ids)),
         cleared_snapshots as (
             update edits set undo_snapshot = null, changes = null from deleted
             where undo_snapshot is not null and (person_id = any(ids) or other_person_id = any(ids)))
         update people set name = '', external_ids = '{}', is_curated = false from deleted
         where id = any(ids) returning id",
    );
    // Not cached, so that the plan suits the current table sizes.
    Ok(to_typed_ids(query.persistent(false).fetch_all(transaction.connection()).await?))
}
