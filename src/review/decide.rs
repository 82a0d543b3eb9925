//! Editors' decisions about faces. A decision takes effect at once, and constrains every later learning run.

use cutline_core::{ClusterId, FaceId, NormalizedName, PersonId, StoryKey};
use cutline_linking::resolve_typed_name;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    decision_queries::{
        filter_excludable_faces, find_identical_edit, list_other_confirmed_faces, list_unnamed_faces, load_name_context,
    },
    shoots::{list_other_frames, relink_frames},
};
use crate::{
    db::{Transaction, locks::PeopleShared},
    edits::{EditContext, EditId, EditKind, IfMatch, record_edit, update_story_revisions},
    error::{ConflictCode, Error, Result},
    links::{FaceAssignment, get_resolved_or_new_person, insert_decisions, lock_faces, relink_stories, resolve_person},
    people::{PeopleState, mark_curated, require_person},
};

/// The person that an editor assigns to a face.
#[derive(Clone, Debug)]
pub enum Identity {
    PersonId(PersonId),
    /// The name of a known person, or of one to create.
    Name(String),
}

/// What happens to another face of the photo that is confirmed as the same person.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OtherFaces {
    /// It is not the person.
    Move,
    /// It stays confirmed, as in a mirror or a collage.
    Keep,
}

#[derive(Clone, Debug)]
pub struct FaceDecisions {
    /// Must not be empty.
    pub face_ids: Vec<FaceId>,
    pub assignment: FaceAssignment<Identity>,
    pub other_faces: Option<OtherFaces>,
}

/// Decides about all of the faces in one edit, or about none.
pub async fn decide_faces(state: PeopleState, context: EditContext, request: FaceDecisions) -> Result<EditId> {
    let mut transaction = state.database.lock_people_shared().await?;
    let (mut face_ids, story_keys): (Vec<_>, Vec<_>) =
        lock_faces(&mut transaction, &request.face_ids).await?.into_iter().unzip();
    if let Some(&missing_id) = request.face_ids.iter().find(|face_id| !face_ids.contains(face_id)) {
        return Err(Error::face_not_found(missing_id));
    }
    update_story_revisions(&mut transaction, &story_keys, &context.if_match).await?;

    let mut moved_ids = Vec::new();
    let (kind, person_id, assignment) = match request.assignment {
        FaceAssignment::Person(identity) => {
            let person_id = resolve_identity(&state, &mut transaction, identity, face_ids[0]).await?;
            moved_ids = select_moved_faces(&mut transaction, &face_ids, person_id, request.other_faces).await?;
            (EditKind::Confirm, Some(person_id), FaceAssignment::Person(person_id))
        }
        FaceAssignment::Nobody => (EditKind::Reject, None, FaceAssignment::Nobody),
        FaceAssignment::Not(person_id) => {
            let person_id = require_person(&mut transaction, person_id).await?;
            face_ids = filter_excludable_faces(transaction.connection(), &face_ids, person_id).await?;
            (EditKind::Exclude, Some(person_id), FaceAssignment::Not(person_id))
        }
    };
    if face_ids.is_empty() {
        return Err(Error::Conflict("an editor has already decided that none of these faces is this person".into()));
    }
    let identical_edit = find_identical_edit(transaction.connection(), &context, kind, person_id, &face_ids).await?;
    if let Some(edit_id) = identical_edit.filter(|_| moved_ids.is_empty()) {
        // A repeated request. The transaction rolls back.
        return Ok(edit_id);
    }

    let edit_id = record_edit(&mut transaction, kind, &context, person_id).await?;
    if let Some(person_id) = person_id.filter(|_| !moved_ids.is_empty()) {
        insert_decisions(&mut transaction, edit_id, &moved_ids, FaceAssignment::Not(person_id)).await?;
    }
    insert_decisions(&mut transaction, edit_id, &face_ids, assignment).await?;
    commit_decisions(&state, transaction, &face_ids, &story_keys).await?;
    Ok(edit_id)
}

/// Confirms every face of the cluster that has neither a decision nor a sure link.
pub async fn name_cluster(
    state: PeopleState,
    context: EditContext,
    (cluster_id, identity): (ClusterId, Identity),
) -> Result<EditId> {
    let mut transaction = state.database.lock_people_shared().await?;
    let candidate_ids = list_unnamed_faces(transaction.connection(), cluster_id).await?;
    let faces = lock_faces(&mut transaction, &candidate_ids).await?;
    // Another editor may have named them before the lock was granted.
    let unnamed_ids = list_unnamed_faces(transaction.connection(), cluster_id).await?;
    let (face_ids, story_keys): (Vec<_>, Vec<_>) = faces.into_iter().filter(|(id, _)| unnamed_ids.contains(id)).unzip();
    let Some(&first_id) = face_ids.first() else {
        return Err(Error::NotFound(format!(
            "no cluster with the id {cluster_id} has unnamed faces; GET /v1/clusters lists them"
        )));
    };
    update_story_revisions(&mut transaction, &story_keys, &IfMatch::default()).await?;
    let person_id = resolve_identity(&state, &mut transaction, identity, first_id).await?;
    let edit_id = record_edit(&mut transaction, EditKind::NameCluster, &context, Some(person_id)).await?;
    insert_decisions(&mut transaction, edit_id, &face_ids, FaceAssignment::Person(person_id)).await?;
    commit_decisions(&state, transaction, &face_ids, &story_keys).await?;
    Ok(edit_id)
}

async fn commit_decisions(
    state: &PeopleState,
    mut transaction: Transaction<PeopleShared>,
    face_ids: &[FaceId],
    story_keys: &[StoryKey],
) -> Result<()> {
    // Before relinking, which can add the confirmed name to the story.
    let frame_keys = list_other_frames(transaction.connection(), face_ids).await?;
    relink_stories(&mut transaction, &state.gallery, story_keys).await?;
    transaction.commit_and_refresh(&state.gallery).await?;
    relink_frames(state, &frame_keys).await;
    Ok(())
}

/// Returns the other faces of the photos that are confirmed as the person and must give way, or
/// `Error::PersonConflict` if there are some and the editor has not chosen.
async fn select_moved_faces(
    transaction: &mut Transaction<PeopleShared>,
    face_ids: &[FaceId],
    person_id: PersonId,
    choice: Option<OtherFaces>,
) -> Result<Vec<FaceId>> {
    let other_ids = list_other_confirmed_faces(transaction.connection(), face_ids, person_id).await?;
    match (choice, other_ids.first()) {
        (None, Some(other_id)) => Err(Error::PersonConflict {
            code: ConflictCode::PersonOnOtherFace,
            person_id,
            detail: format!(
                "the face {other_id} of the same photo is already confirmed as this person; set `other_faces` to \
                 \"move\" or \"keep\""
            ),
        }),
        (Some(OtherFaces::Move), _) => Ok(other_ids),
        _ => Ok(Vec::new()),
    }
}

/// A name is resolved for the face `face_id`. A new person is curated, so that no run replaces the editor's spelling.
async fn resolve_identity(
    state: &PeopleState,
    transaction: &mut Transaction<PeopleShared>,
    identity: Identity,
    face_id: FaceId,
) -> Result<PersonId> {
    let name = match identity {
        Identity::PersonId(person_id) => return require_person(transaction, person_id).await,
        Identity::Name(name) => name,
    };
    state.limits.check_name(&name)?;
    let (embedding, mentioned_ids) = load_name_context(transaction.connection(), face_id).await?;
    let normalized = NormalizedName::new(&name);
    let resolve = move |gallery: &_| resolve_typed_name(&normalized, embedding.as_ref(), &mentioned_ids, gallery);
    let known_id = state.gallery.read_with(resolve).await?;
    let person_id = get_resolved_or_new_person(transaction, known_id, &name).await?;
    if known_id.is_none() {
        mark_curated(transaction, &[person_id]).await?;
    }
    resolve_person(transaction.connection(), person_id).await?.ok_or_else(|| {
        Error::Conflict("a person with this name has been erased; an admin can lift the erasure at /v1/erasures".into())
    })
}
