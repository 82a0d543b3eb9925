//! Removes the biometric data of erased people's faces. `privacy/` decides whom to erase; linking keeps them erased.

use cutline_core::{FaceId, PersonId, Rect, StoryKey};
use cutline_linking::SURE_CONFIDENCE;
use sqlx::FromRow;

use crate::{
    db::{RectRow, Transaction, locks::LinkWriter, to_raw_ids, to_typed_ids},
    error::Result,
};

/// Below this picturedness, a mention of an erased person is no reason to erase the story's unsure faces.
const MIN_PICTUREDNESS: f32 = 0.3;

#[derive(FromRow)]
struct FaceBox {
    id: i64,
    #[sqlx(flatten, try_from = "RectRow")]
    rect: Rect,
}

/// Deletes the faces' embeddings, crops, links and decisions. Their boxes stay, since position cues count them, and
/// their centres are recorded by photo hash, so that the faces are erased again if the photo returns.
pub async fn erase_faces(
    transaction: &mut Transaction<impl LinkWriter>,
    face_ids: &[FaceId],
    person_id: PersonId,
) -> Result<()> {
    // Locking first ensures that a crop which is being stored concurrently is either deleted here or never stored.
    let lock = sqlx::query_as("select id, x, y, w, h from faces where id = any($1) order by id for update");
    let faces: Vec<FaceBox> = lock.bind(to_raw_ids(face_ids)).fetch_all(transaction.connection()).await?;
    let raw_ids: Vec<_> = faces.iter().map(|face| face.id).collect();
    let (center_xs, center_ys): (Vec<_>, Vec<_>) = faces.iter().map(|face| face.rect.center()).unzip();
    let erase = sqlx::query(
        "with positions as (
             insert into erased_faces (photo_hash, x, y, person_id)
             select photo_hash, center.x, center.y, $2 from unnest($1, $3, $4) as center (id, x, y)
             join faces using (id) join stories on key = story_key on conflict do nothing),
         embeddings as (update face_vectors set vector = null, embedding_norm = 0 where face_id = any($1)),
         next_embeddings as (delete from next_vectors where face_id = any($1)),
         crops as (delete from face_crops where face_id = any($1)),
         face_decisions as (delete from decisions where face_id = any($1))
         update faces
         set erased_person_id = $2, exemplar_weight = 0, review_priority = 0, cluster_id = null,
             suggested_person_id = null, suggested_confidence = null, mention_id = null, person_id = null,
             confidence = null, prior_probability = null, reason = null, similar_story_count = null
         where id = any($1)",
    );
    erase.bind(raw_ids).bind(person_id.0).bind(center_xs).bind(center_ys).execute(transaction.connection()).await?;
    Ok(())
}

/// Erases the faces that may belong to an erased person whom the story mentions. The person has no exemplar left, so
/// these are the face linked to the mention and, unless that link is sure, all faces without a sure link.
pub async fn erase_faces_of_mentioned_people(
    transaction: &mut Transaction<impl LinkWriter>,
    story_key: StoryKey,
) -> Result<()> {
    let query = sqlx::query_as(
        "select people.id, array(
             select id from faces where story_key = $1 and erased_person_id is null and (
                 person_id = people.id
                 or (mentions.picturedness >= $3 and coalesce(confidence, 0) < $2 and not exists (
                     select from faces where story_key = $1
                         and (erased_person_id = people.id or (person_id = people.id and confidence >= $2))))))
         from mentions join people on people.id = person_id where story_key = $1 and erased_at is not null",
    );
    let query = query.bind(story_key.0).bind(SURE_CONFIDENCE).bind(MIN_PICTUREDNESS);
    let rows: Vec<(i64, Vec<i64>)> = query.fetch_all(transaction.connection()).await?;
    for (person_id, face_ids) in rows {
        erase_faces(transaction, &to_typed_ids(face_ids), PersonId(person_id)).await?;
    }
    Ok(())
}
