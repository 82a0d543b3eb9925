//! Turns the named face regions that other software has written into a file into decisions.

use cutline_core::{Face, FaceId, NormalizedName, PersonId, Rect, StoryKey};
use cutline_linking::{
    RawEmbedding, RawStory, StoryFace, StoryMention, has_contradicted_region, is_same_face, resolve_region_name,
};
use itertools::Itertools;
use sqlx::FromRow;

use crate::{
    analysis::{Analysis, RegionStatus},
    db::{RectRow, Transaction, locks::PeopleShared},
    edits::{EditContext, EditKind, record_edit},
    error::Result,
    gallery::GalleryCache,
    links::{FaceAssignment, erase_faces, get_resolved_or_new_person, insert_decisions, resolve_person, share_people},
};

/// The key name under which the edit log shows these decisions.
const FILE_KEY_NAME: &str = "file";

/// An editor's decision in another story with the same image data.
#[derive(FromRow)]
struct CopyDecision {
    #[sqlx(flatten, try_from = "RectRow")]
    rect: Rect,
    /// `None` for a rejection or an exclusion.
    person_id: Option<i64>,
    is_exclusion: bool,
    rejected_person_ids: Vec<i64>,
}

/// Marks all fitting regions as stale if the archive or the caption contradicts one. Nothing else reveals that a
/// symmetric group has been mirrored.
pub async fn demote_contradicted_regions(
    gallery: &GalleryCache,
    story_key: StoryKey,
    Analysis { mentions, detection, regions }: &mut Analysis,
) -> Result<()> {
    let fitting_regions = regions.iter_mut().filter(|region| region.status == RegionStatus::Fitting).collect_vec();
    if fitting_regions.is_empty() {
        return Ok(());
    }
    let named_faces = (fitting_regions.iter())
        .filter_map(|region| Some((region.face_index?, NormalizedName::new(&region.name))))
        .collect_vec();
    // The faces are not stored yet, so their ids are placeholders.
    let faces = detection.faces.iter().map(|face| StoryFace::new(FaceId(0), face)).collect();
    let story = RawStory { key: story_key, mentions: mentions.iter().map(StoryMention::new).collect(), faces };
    let is_contradicted = gallery
        .read_with(move |gallery| has_contradicted_region(&gallery.center.apply_to_story(story), &named_faces, gallery))
        .await?;
    if is_contradicted {
        fitting_regions.into_iter().for_each(|region| region.status = RegionStatus::Stale);
    }
    Ok(())
}

/// Deletes what an earlier version of the file has decided. The face must have no decision by an editor.
pub async fn delete_file_decisions(transaction: &mut Transaction<PeopleShared>, face_id: FaceId) -> Result<()> {
    sqlx::query("delete from decisions where face_id = $1").bind(face_id.0).execute(transaction.connection()).await?;
    Ok(())
}

/// Confirms the face as `name`, unless an editor has decided about the same face in a copy of the photo.
pub async fn confirm_named_region(
    transaction: &mut Transaction<PeopleShared>,
    gallery: &GalleryCache,
    face_id: FaceId,
    face: &Face,
    name: &str,
) -> Result<()> {
    let copy_decisions = list_copy_decisions(transaction, face_id).await?;
    let copy_decision = copy_decisions.into_iter().find(|decision| is_same_face(&decision.rect, &face.rect));
    let excluded_ids = match copy_decision {
        Some(CopyDecision { is_exclusion: false, person_id, .. }) => {
            return replace_decisions(transaction, face_id, person_id.map(PersonId)).await;
        }
        exclusion => exclusion.map(|decision| decision.rejected_person_ids).unwrap_or_default(),
    };
    let (normalized, embedding) = (NormalizedName::new(name), face.embedding.clone().map(RawEmbedding::from));
    let resolved_id = gallery.read_with(move |gallery| resolve_region_name(&normalized, embedding.as_ref(), gallery));
    let person_id = get_resolved_or_new_person(transaction, resolved_id.await?, name).await?;
    match resolve_person(transaction.connection(), person_id).await? {
        Some(id) => replace_decisions(transaction, face_id, Some(id).filter(|id| !excluded_ids.contains(&id.0))).await,
        None => erase_faces(transaction, &[face_id], person_id).await,
    }
}

/// Newest first.
async fn list_copy_decisions(
    transaction: &mut Transaction<PeopleShared>,
    face_id: FaceId,
) -> Result<Vec<CopyDecision>> {
    let query = sqlx::query_as(
        "select copy_face.x, copy_face.y, copy_face.w, copy_face.h, decision.*
         from faces join stories on stories.key = faces.story_key
         join stories as copies using (photo_hash)
         join faces as copy_face on copy_face.story_key = copies.key
         cross join lateral (select * from current_decisions where face_id = copy_face.id) as decision
         join edits on edits.id = decision.edit_id and kind <> 'from_file'
         where faces.id = $1 and copies.key <> stories.key order by edits.id desc",
    );
    Ok(query.bind(face_id.0).fetch_all(transaction.connection()).await?)
}

/// Deletes the face's other decisions, since the file may have been corrected since they were read from it.
async fn replace_decisions(
    transaction: &mut Transaction<PeopleShared>,
    face_id: FaceId,
    person_id: Option<PersonId>,
) -> Result<()> {
    let delete = sqlx::query_scalar(
        "with outdated as (delete from decisions where face_id = $1 and current_person(person_id) is distinct from $2)
         select exists (select from decisions where face_id = $1 and current_person(person_id) is not distinct from $2)",
    );
    let is_stored: bool =
        delete.bind(face_id.0).bind(person_id.map(i64::from)).fetch_one(transaction.connection()).await?;
    if !is_stored {
        share_people(transaction, person_id.as_slice()).await?;
        let edit_id =
            record_edit(transaction, EditKind::FromFile, &EditContext::from_key_name(FILE_KEY_NAME), person_id).await?;
        insert_decisions(
            transaction,
            edit_id,
            &[face_id],
            person_id.map_or(FaceAssignment::Nobody, FaceAssignment::Person),
        )
        .await?;
    }
    Ok(())
}
