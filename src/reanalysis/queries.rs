//! The SQL of `next_vectors`, which stages another model's embeddings until they replace the archive's.

use cutline_core::{FaceId, PersonId, Rect, StoryKey};
use cutline_linking::{RawEmbedding, SURE_CONFIDENCE};
use sqlx::FromRow;

use crate::{
    db::{Database, Transaction, decode_embedding, encode_embedding, locks::Maintenance, to_raw_ids},
    error::Result,
};

/// A story with faces that the new model has not processed.
#[derive(FromRow)]
pub struct PendingStory {
    #[sqlx(try_from = "i64")]
    pub key: StoryKey,
    pub id: String,
    pub photo_path: String,
    #[sqlx(json)]
    pub faces: Vec<(FaceId, Rect)>,
}

/// The faces that the embedder `$1` has not processed. `embedding_norm` is 0 for a face that was too poor to embed.
macro_rules! pending_faces {
    () => {
        " faces join face_vectors on face_id = faces.id
          where embedding_norm > 0 and erased_person_id is null
                and not exists (select from next_vectors where next_vectors.face_id = faces.id and embedder = $1) "
    };
}

pub async fn count_pending_faces(database: &Database, embedder_id: &str) -> Result<i64> {
    let query = sqlx::query_scalar(concat!("select count(*) from", pending_faces!()));
    Ok(query.bind(embedder_id).fetch_one(database.pool()).await?)
}

/// Ordered by key.
pub async fn list_pending_stories(
    database: &Database,
    embedder_id: &str,
    after: StoryKey,
    limit: i64,
) -> Result<Vec<PendingStory>> {
    let query = sqlx::query_as(concat!(
        "select key, id, photo as photo_path, faces from stories, lateral (
             select json_agg(json_build_array(faces.id, json_build_object('x', x, 'y', y, 'w', w, 'h', h))) as faces
             from",
        pending_faces!(),
        "and story_key = key) as pending
         where key > $2 and faces is not null order by key limit $3"
    ));
    Ok(query.bind(embedder_id).bind(after.0).bind(limit).fetch_all(database.pool()).await?)
}

/// Skips the faces that have been deleted or erased since they were listed.
pub async fn insert_next_embeddings(
    database: &Database,
    embedder_id: &str,
    face_ids: &[FaceId],
    embeddings: &[Option<Vec<f32>>],
) -> Result<()> {
    let encoded: Vec<_> = embeddings.iter().map(|embedding| embedding.as_deref().map(encode_embedding)).collect();
    let insert = sqlx::query(
        "insert into next_vectors select id, $1, vector from unnest($2, $3) as next (id, vector) join faces using (id)
         where erased_person_id is null order by id for key share of faces on conflict do nothing",
    );
    insert.bind(embedder_id).bind(to_raw_ids(face_ids)).bind(encoded).execute(database.pool()).await?;
    Ok(())
}

/// Returns the new embeddings of a deterministic pseudo-random sample of the faces that have a sure link.
pub async fn sample_next_embeddings(
    database: &Database,
    embedder_id: &str,
    limit: i64,
) -> Result<Vec<(PersonId, RawEmbedding)>> {
    let query = sqlx::query_as(
        "select person_id, vector from next_vectors join faces on id = face_id
         where embedder = $1 and vector is not null and confidence >= $2 order by hashint8(id) limit $3",
    );
    let rows: Vec<(i64, Vec<u8>)> =
        query.bind(embedder_id).bind(SURE_CONFIDENCE).bind(limit).fetch_all(database.pool()).await?;
    Ok(rows.into_iter().map(|(person_id, bytes)| (PersonId(person_id), decode_embedding(&bytes).into())).collect())
}

/// Returns the id of each embedder that has staged embeddings, with the number of faces that it has processed.
pub async fn list_unfinished_reanalyses(database: &Database) -> Result<Vec<(String, i64)>> {
    let query = sqlx::query_as("select embedder, count(*) from next_vectors group by embedder order by embedder");
    Ok(query.fetch_all(database.pool()).await?)
}

/// Returns the number of deleted rows.
pub async fn delete_next_embeddings(database: &Database) -> Result<u64> {
    Ok(sqlx::query("delete from next_vectors").execute(database.pool()).await?.rows_affected())
}

/// Replaces every embedding with the staged one, or with null. Returns the number of faces that got null.
pub async fn replace_embeddings(transaction: &mut Transaction<Maintenance>, embedder_id: &str) -> Result<i64> {
    let update = sqlx::query_scalar(
        "with updated_archive as (update archive set embedder = $1, mean_embedding = null),
              deleted_staging as (delete from next_vectors),
              replaced as (
                  update face_vectors as stored
                  set vector = (select vector from next_vectors where face_id = stored.face_id and embedder = $1)
                  from faces
                  where id = face_id and (vector is not null or embedding_norm > 0 and erased_person_id is null)
                  returning vector is null as is_lost)
         select count(*) from replaced where is_lost",
    );
    Ok(update.bind(embedder_id).fetch_one(transaction.connection()).await?)
}
