//! Erasing a person.

use cutline_core::{FaceId, PersonId};
use cutline_linking::SURE_CONFIDENCE;

use crate::{
    db::{
        Transaction,
        locks::{ModelWriter, PeopleExclusive},
        to_raw_ids, to_typed_ids,
    },
    edits::{EditContext, EditKind, record_edit},
    error::Result,
    gallery::GalleryCache,
    links::{emit_link_events, erase_faces, list_pending_stories, load_corpus},
    people::{PeopleState, finish_people_edit, lock_person, lock_stories_of_person},
};

/// Deletes the person's links, embeddings and crops. None is stored again until the erasure is lifted.
pub async fn erase_person(state: &PeopleState, context: &EditContext, person_id: PersonId) -> Result<()> {
    let mut transaction = state.database.lock_people_exclusive().await?;
    let person_id = lock_person(&mut transaction, person_id, &context.if_match).await?;
    let edit_id = record_edit(&mut transaction, EditKind::Erase, context, Some(person_id)).await?;
    let similar_face_ids = find_similar_pending_faces(&mut transaction, &state.gallery, person_id).await?;
    let story_keys = lock_stories_of_person(&mut transaction, person_id).await?;
    let face_ids = list_faces_to_erase(&mut transaction, person_id, &similar_face_ids).await?;
    erase_faces(&mut transaction, &face_ids, person_id).await?;
    emit_link_events(&mut transaction, &story_keys).await?;
    mark_erased(&mut transaction, person_id).await?;
    finish_people_edit(&mut transaction, edit_id).await?;
    // A face that is erased for its similarity may be an exemplar of another person.
    transaction.invalidate_all();
    transaction.commit_and_refresh(&state.gallery).await
}

/// Erases the faces that a learning run has linked to an erased person, by an alias that it found to be theirs.
pub async fn erase_linked_faces(transaction: &mut Transaction<impl ModelWriter>) -> Result<()> {
    let query = sqlx::query_as(
        "select people.id, array_agg(faces.id) from people join faces on person_id = people.id
         where erased_at is not null group by people.id",
    );
    let faces_by_person: Vec<(i64, Vec<i64>)> = query.fetch_all(transaction.connection()).await?;
    for (person_id, face_ids) in faces_by_person {
        erase_faces(transaction, &to_typed_ids(face_ids), PersonId(person_id)).await?;
    }
    Ok(())
}

/// Searches the stories that no learning run has seen. A face that was stored before the person was known has no
/// suggestion until a run sees it.
async fn find_similar_pending_faces(
    transaction: &mut Transaction<PeopleExclusive>,
    gallery: &GalleryCache,
    person_id: PersonId,
) -> Result<Vec<FaceId>> {
    let story_keys = list_pending_stories(transaction.connection()).await?;
    let stories = load_corpus(transaction.connection(), &story_keys).await?.stories;
    gallery.read_with(move |gallery| gallery.find_faces_of_person(person_id, &stories)).await
}

/// Lists the faces linked to the person, and the faces without a sure link that suggest the person, are in
/// `similar_face_ids`, or are in a cluster where most linked faces are the person's.
async fn list_faces_to_erase(
    transaction: &mut Transaction<PeopleExclusive>,
    person_id: PersonId,
    similar_face_ids: &[FaceId],
) -> Result<Vec<FaceId>> {
    let query = sqlx::query_scalar(
        "with majority_clusters as (
             select cluster_id from faces where cluster_id in (select cluster_id from faces where person_id = $1)
             group by cluster_id
             having count(*) filter (where person_id = $1) > count(*) filter (where person_id <> $1))
         select id from faces where person_id = $1
         union select id from faces
         where (suggested_person_id = $1 or id = any($2) or cluster_id in (table majority_clusters))
             and coalesce(confidence, 0) < $3",
    );
    let query = query.bind(person_id.0).bind(to_raw_ids(similar_face_ids)).bind(SURE_CONFIDENCE);
    Ok(to_typed_ids(query.fetch_all(transaction.connection()).await?))
}

/// Marks the person, and those merged into them, as erased. Deletes their undo snapshots, pairs, external ids and the
/// mentions that decisions added. Confirms their aliases, so that learning runs keep them.
async fn mark_erased(transaction: &mut Transaction<PeopleExclusive>, person_id: PersonId) -> Result<()> {
    let query = sqlx::query(
        "with cleared_snapshots as (
             update edits set undo_snapshot = null, changes = null from people
             where $1 in (people.id, merged_into) and people.id in (person_id, other_person_id)
                 and undo_snapshot is not null),
         deleted_pairs as (delete from pairs where person_id = $1),
         deleted_mentions as (delete from mentions where person_id = $1 and is_from_decision),
         confirmed_aliases as (update aliases set is_editor_confirmed = true where person_id = $1)
         update people set erased_at = now(), is_curated = true, external_ids = '{}' where $1 in (id, merged_into)",
    );
    query.bind(person_id.0).execute(transaction.connection()).await?;
    Ok(())
}
