//! Stores the mentions and faces of an analysis, and links the story.

use cutline_core::{Face, FaceId, Mention, NormalizedName, PersonId, Rect, StoryKey};
use cutline_linking::{is_same_face, is_same_face_at};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;
use sqlx::{FromRow, types::Json};

use super::{
    file_decisions::{confirm_named_region, delete_file_decisions, demote_contradicted_regions},
    records::AnalyzeStoryJob,
};
use crate::{
    analysis::{Analysis, RegionStatus, append_stale_names},
    db::{Transaction, encode_embedding, locks::PeopleShared},
    error::Result,
    gallery::GalleryCache,
    links::{link_story, share_people},
    runtime::jobs,
};

/// An analysis, with the file and the caption for which it is valid.
#[derive(Clone)]
pub struct StoryAnalysis {
    pub photo_path: String,
    pub caption: Option<String>,
    pub analysis: Analysis,
}

/// A queued story, with what earlier analyses of its photo have left.
#[derive(FromRow)]
struct QueuedStory {
    #[sqlx(try_from = "i64")]
    key: StoryKey,
    /// In the order of their ids.
    #[sqlx(json)]
    existing_faces: Vec<ExistingFace>,
    #[sqlx(json)]
    erased_positions: Vec<ErasedPosition>,
}

#[derive(Deserialize)]
struct ExistingFace {
    id: FaceId,
    #[serde(flatten)]
    rect: Rect,
    /// The face is not erased, and no editor has made or undone a decision about it.
    accepts_file_decision: bool,
}

#[derive(Deserialize)]
struct ErasedPosition {
    x: f32,
    y: f32,
    person_id: PersonId,
}

struct NewFace<'a> {
    /// The 1-based position among the detected faces.
    ordinal: usize,
    face: &'a Face,
    erased_person_id: Option<PersonId>,
}

/// Finishes a queued story with `analysis`, or leaves it to a worker if that is missing or outdated.
pub async fn save_or_enqueue_analysis(
    transaction: &mut Transaction<PeopleShared>,
    gallery: &GalleryCache,
    story_id: &str,
    analysis: Option<StoryAnalysis>,
) -> Result<()> {
    if let Some(analysis) = analysis
        && save_analysis(transaction, gallery, analysis).await?
    {
        return Ok(());
    }
    jobs::enqueue(transaction, &AnalyzeStoryJob { id: story_id.into() }).await
}

/// Marks the story as done. Returns `false`, and does nothing, if it was finished, replaced, corrected or deleted in the
/// meantime.
pub async fn save_analysis(
    transaction: &mut Transaction<PeopleShared>,
    gallery: &GalleryCache,
    StoryAnalysis { photo_path, caption, mut analysis }: StoryAnalysis,
) -> Result<bool> {
    let Some(story) = lock_queued_story(transaction, &photo_path, caption.as_deref()).await? else { return Ok(false) };
    demote_contradicted_regions(gallery, story.key, &mut analysis).await?;
    let Analysis { mut mentions, detection, regions } = analysis;
    append_stale_names(&mut mentions, &regions);
    let erased_ids = story.erased_positions.iter().map(|position| position.person_id).collect_vec();
    if !erased_ids.is_empty() {
        share_people(transaction, &erased_ids).await?;
    }
    let new_faces = story.select_new_faces(&detection.faces);
    let inserted = insert_analysis(transaction, story.key, &mentions, &new_faces, detection.omitted_count).await?;
    // In the lock order of `aliases`.
    for region in regions.into_iter().sorted_by_cached_key(|region| NormalizedName::new(&region.name)) {
        let Some(index) = region.face_index else { continue };
        let face = &detection.faces[index];
        let inserted_id = inserted.iter().find(|(ordinal, _)| *ordinal == index as i32 + 1).map(|&(_, id)| FaceId(id));
        let Some(face_id) = inserted_id.or_else(|| story.find_undecided_face(face)) else { continue };
        match region.status {
            RegionStatus::Stale => delete_file_decisions(transaction, face_id).await?,
            _ => confirm_named_region(transaction, gallery, face_id, face, &region.name).await?,
        }
    }
    link_story(transaction, gallery, story.key).await.map(|()| true)
}

impl QueuedStory {
    fn select_new_faces<'a>(&self, detected: &'a [Face]) -> Vec<NewFace<'a>> {
        let is_new = |face: &Face| !self.existing_faces.iter().any(|existing| is_same_face(&existing.rect, &face.rect));
        let find_erased_person = |face: &Face| {
            let positions = self.erased_positions.iter();
            positions
                .filter(|erased| is_same_face_at((erased.x, erased.y), &face.rect))
                .map(|erased| erased.person_id)
                .min()
        };
        (detected.iter().zip(1..))
            .filter(|(face, _)| is_new(face))
            .map(|(face, ordinal)| NewFace { ordinal, face, erased_person_id: find_erased_person(face) })
            .collect()
    }

    fn find_undecided_face(&self, detected: &Face) -> Option<FaceId> {
        let mut candidates = self.existing_faces.iter().filter(|existing| existing.accepts_file_decision);
        candidates.find(|existing| is_same_face(&existing.rect, &detected.rect)).map(|existing| existing.id)
    }
}

async fn lock_queued_story(
    transaction: &mut Transaction<PeopleShared>,
    photo_path: &str,
    caption: Option<&str>,
) -> Result<Option<QueuedStory>> {
    let query = sqlx::query_as(
        "select key,
                (select coalesce(json_agg(face order by id), '[]') from (
                     select id, x, y, w, h, erased_person_id is null and not exists (
                         select from edits
                         where id = any(array(select edit_id from decisions where face_id = faces.id
                                              union select id from edits where face_id = faces.id))
                               and (kind <> 'from_file' or undone_at is not null or person_id is null)
                     ) as accepts_file_decision
                     from faces where story_key = key) as face) as existing_faces,
                (select coalesce(json_agg(erased_faces), '[]') from erased_faces
                 where photo_hash = stories.photo_hash) as erased_positions
         from stories where photo = $1 and caption is not distinct from $2 and status = 'queued' for no key update",
    );
    Ok(query.bind(photo_path).bind(caption).fetch_optional(transaction.connection()).await?)
}

/// Returns the ordinal and the id of each inserted face that is not erased.
async fn insert_analysis(
    transaction: &mut Transaction<PeopleShared>,
    story_key: StoryKey,
    mentions: &[Mention],
    new_faces: &[NewFace<'_>],
    omitted_count: usize,
) -> Result<Vec<(i32, i64)>> {
    let (faces, embeddings): (Vec<_>, Vec<_>) = (new_faces.iter())
        .map(|&NewFace { ordinal, face, erased_person_id }| {
            let columns = json!({
                "ordinal": ordinal, "rect": face.rect, "score": face.score, "quality": face.quality,
                "erased_person_id": erased_person_id,
            });
            (columns, face.embedding.as_deref().filter(|_| erased_person_id.is_none()).map(encode_embedding))
        })
        .unzip();
    let insert = sqlx::query_as(
        "with story as (update stories set status = 'done', faces_left_out = $5, previous_people = null where key = $1),
         new_mentions as (
             insert into mentions (story_key, ordinal, text, spans, position, \"row\", picturedness, person_id)
             select $1, list.ordinal, text, spans, position, \"row\", picturedness, (
                 select id from people where name <> ''
                     and id = (select current_person((previous_people->>text)::bigint) from stories where key = $1))
             from jsonb_array_elements($2) with ordinality as list (mention, ordinal),
                  jsonb_populate_record(null::mentions, mention)
             order by list.ordinal),
         detected as (
             select detection.*, ($4::bytea[])[list.index] as vector
             from jsonb_array_elements($3) with ordinality as list (face, index), jsonb_to_record(face)
                  as detection (ordinal integer, rect jsonb, score real, quality jsonb, erased_person_id bigint)),
         new_faces as (
             insert into faces (story_key, ordinal, x, y, w, h, score, erased_person_id)
             select $1, ordinal, x, y, w, h, score, erased_person_id
             from detected, jsonb_to_record(rect) as box (x real, y real, w real, h real)
             order by ordinal returning id, ordinal, erased_person_id),
         new_vectors as (
             insert into face_vectors (face_id, height_px, sharpness, yaw, embedding_norm, roll_degrees, vector)
             select id, height_px, sharpness, yaw, embedding_norm, roll_degrees, vector
             from new_faces join detected using (ordinal),
                  jsonb_to_record(quality)
                  as measures (height_px real, sharpness real, yaw real, embedding_norm real, roll_degrees real))
         select ordinal, id from new_faces where erased_person_id is null",
    );
    let insert = insert.bind(story_key.0).bind(Json(mentions)).bind(Json(faces)).bind(embeddings);
    Ok(insert.bind(omitted_count as i32).fetch_all(transaction.connection()).await?)
}
