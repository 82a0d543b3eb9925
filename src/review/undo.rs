//! Undoing one edit, or all decisions about one face.

use cutline_core::{FaceId, StoryKey};

use super::shoots::{MAX_FRAME_COUNT, list_other_frames, relink_frames};
use crate::{
    db::{
        Transaction,
        locks::{PeopleLocked, PeopleShared},
        to_raw_ids, to_typed_ids,
    },
    edits::{EditContext, EditId, EditKind, IfMatch, get_edit, mark_undone, update_story_revisions},
    error::{Error, Result},
    links::{lock_faces, relink_stories},
    people::{PeopleState, finish_people_edit, recount_pairs_of_people, restore_people, withdraw_typed_names},
    stories::{Ingest, undo_caption_correction},
};

/// An earlier decision about a face that the edit decided applies again.
pub async fn undo_edit(
    (state, ingest): (PeopleState, Ingest),
    context: EditContext,
    edit_id: EditId,
) -> Result<EditId> {
    match get_edit(state.database.pool(), edit_id).await?.kind {
        EditKind::Confirm | EditKind::Reject | EditKind::Exclude | EditKind::NameCluster | EditKind::FromFile => {
            undo_decision_edit(&state, &context, edit_id).await?;
        }
        kind @ (EditKind::Update | EditKind::Merge | EditKind::Split) => {
            undo_people_edit(&state, &context, edit_id, kind).await?;
        }
        EditKind::Caption => undo_caption_correction(&ingest, &context, edit_id).await?,
        EditKind::Erase | EditKind::Lift => {
            return Err(Error::Conflict(format!(
                "edit {edit_id} cannot be undone; an erasure is lifted at /v1/erasures, and made by \
                 DELETE /v1/people/{{id}}"
            )));
        }
    }
    Ok(edit_id)
}

async fn undo_decision_edit(state: &PeopleState, context: &EditContext, edit_id: EditId) -> Result<()> {
    let mut transaction = state.database.lock_people_shared().await?;
    mark_undone(&mut transaction, context, edit_id).await?;
    let faces = delete_decisions_of_edit(&mut transaction, edit_id).await?;
    commit_undone_decisions(state, transaction, faces).await
}

/// `faces` must be locked.
async fn commit_undone_decisions(
    state: &PeopleState,
    mut transaction: Transaction<PeopleShared>,
    faces: Vec<(FaceId, StoryKey)>,
) -> Result<()> {
    let (face_ids, story_keys): (Vec<_>, Vec<_>) = faces.into_iter().unzip();
    let query = sqlx::query_scalar("select person_id from faces where id = any($1) and person_id is not null");
    let person_ids = to_typed_ids(query.bind(to_raw_ids(&face_ids)).fetch_all(transaction.connection()).await?);
    relink_stories(&mut transaction, &state.gallery, &story_keys).await?;
    withdraw_typed_names(&mut transaction, &person_ids).await?;
    // After relinking, which removes a name that only a decision had added to the story.
    let mut frame_keys = list_other_frames(transaction.connection(), &face_ids).await?;
    if story_keys.len() > 1 {
        // The gallery still had the other stories' decisions when each was relinked.
        frame_keys.extend(story_keys.iter().take(MAX_FRAME_COUNT as usize));
    }
    transaction.commit_and_refresh(&state.gallery).await?;
    relink_frames(state, &frame_keys).await;
    Ok(())
}

async fn undo_people_edit(state: &PeopleState, context: &EditContext, edit_id: EditId, kind: EditKind) -> Result<()> {
    let mut transaction = state.database.lock_people_exclusive().await?;
    mark_undone(&mut transaction, context, edit_id).await?;
    let mut story_keys = restore_people(&mut transaction, edit_id).await?;
    let faces = delete_decisions_of_edit(&mut transaction, edit_id).await?;
    story_keys.extend(faces.into_iter().map(|(_, story_key)| story_key));
    let person_ids = finish_people_edit(&mut transaction, edit_id).await?;
    relink_stories(&mut transaction, &state.gallery, &story_keys).await?;
    if matches!(kind, EditKind::Merge | EditKind::Split) {
        recount_pairs_of_people(&mut transaction, &person_ids).await?;
    }
    transaction.commit_and_refresh(&state.gallery).await
}

/// Deletes all decisions about the face. An edit that decided only this face, and changed no person, is marked as
/// undone.
pub async fn undecide_face(state: &PeopleState, context: &EditContext, face_id: FaceId) -> Result<()> {
    let mut transaction = state.database.lock_people_shared().await?;
    let face = lock_faces(&mut transaction, &[face_id]).await?.pop();
    let face = face.ok_or_else(|| Error::face_not_found(face_id))?;
    update_story_revisions(&mut transaction, &[face.1], &context.if_match).await?;
    let query = sqlx::query(
        "with undone as (
             update edits set undone_at = now(), undone_by = $2
             where id in (select edit_id from decisions where face_id = $1) and face_id = $1 and kind <> 'split'
             returning id)
         delete from decisions where face_id = $1 or edit_id = any(array(table undone))",
    );
    query.bind(face_id.0).bind(&context.key_name).execute(transaction.connection()).await?;
    commit_undone_decisions(state, transaction, vec![face]).await
}

/// Locks the stories of the decided faces, and returns each face with its story.
async fn delete_decisions_of_edit(
    transaction: &mut Transaction<impl PeopleLocked>,
    edit_id: EditId,
) -> Result<Vec<(FaceId, StoryKey)>> {
    let query = sqlx::query_scalar("select face_id from decisions where edit_id = $1");
    let face_ids: Vec<FaceId> = to_typed_ids(query.bind(edit_id).fetch_all(transaction.connection()).await?);
    let faces = lock_faces(transaction, &face_ids).await?;
    let story_keys: Vec<_> = faces.iter().map(|&(_, story_key)| story_key).collect();
    update_story_revisions(transaction, &story_keys, &IfMatch::default()).await?;
    sqlx::query("delete from decisions where edit_id = $1").bind(edit_id).execute(transaction.connection()).await?;
    Ok(faces)
}
