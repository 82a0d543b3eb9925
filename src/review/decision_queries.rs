//! What a decision needs to know about its faces.

use cutline_core::{ClusterId, FaceId, PersonId};
use cutline_linking::{RawEmbedding, SURE_CONFIDENCE};
use sqlx::PgConnection;

use crate::{
    db::{decode_embedding, to_raw_ids, to_typed_ids},
    edits::{EditContext, EditId, EditKind},
    error::Result,
};

/// Lists the faces of the cluster that have neither a decision nor a sure link.
pub async fn list_unnamed_faces(connection: &mut PgConnection, cluster_id: ClusterId) -> Result<Vec<FaceId>> {
    let query = sqlx::query_scalar(
        "select id from faces
         where cluster_id = $1 and coalesce(confidence, 0) < $2
             and not exists (select from decisions where face_id = id)",
    );
    Ok(to_typed_ids(query.bind(cluster_id.0).bind(SURE_CONFIDENCE).fetch_all(connection).await?))
}

/// Returns the face's embedding, and the people whom its story mentions, with the one that it is linked to first.
pub async fn load_name_context(
    connection: &mut PgConnection,
    face_id: FaceId,
) -> Result<(Option<RawEmbedding>, Vec<PersonId>)> {
    let query = sqlx::query_as(
        "select vector, array(
             select person_id from mentions where story_key = faces.story_key and person_id is not null
             order by id is distinct from mention_id, ordinal)
         from faces join face_vectors on face_id = id where id = $1",
    );
    let (vector, person_ids): (Option<Vec<u8>>, _) = query.bind(face_id.0).fetch_one(connection).await?;
    Ok((vector.map(|vector| decode_embedding(&vector).into()), to_typed_ids(person_ids)))
}

/// Lists the faces that are confirmed as the person, share a photo with one of `face_ids`, and are not among them.
pub async fn list_other_confirmed_faces(
    connection: &mut PgConnection,
    face_ids: &[FaceId],
    person_id: PersonId,
) -> Result<Vec<FaceId>> {
    let query = sqlx::query_scalar(
        "select id from faces
         where story_key = any(array(select story_key from faces where id = any($1))) and id <> all($1)
             and (select person_id from current_decisions where face_id = faces.id) = $2
         order by id",
    );
    Ok(to_typed_ids(query.bind(to_raw_ids(face_ids)).bind(person_id.0).fetch_all(connection).await?))
}

/// Leaves out the faces that are rejected or confirmed as somebody else, since an exclusion would replace that decision.
pub async fn filter_excludable_faces(
    connection: &mut PgConnection,
    face_ids: &[FaceId],
    person_id: PersonId,
) -> Result<Vec<FaceId>> {
    let query = sqlx::query_scalar(
        "select id from unnest($1) as id where not exists (
             select from current_decisions where face_id = id and not is_exclusion and person_id is distinct from $2)",
    );
    Ok(to_typed_ids(query.bind(to_raw_ids(face_ids)).bind(person_id.0).fetch_all(connection).await?))
}

/// Returns the edit in which the same key has made the current decisions about exactly these faces, if they are equal.
pub async fn find_identical_edit(
    connection: &mut PgConnection,
    context: &EditContext,
    kind: EditKind,
    person_id: Option<PersonId>,
    face_ids: &[FaceId],
) -> Result<Option<EditId>> {
    let query = sqlx::query_scalar(
        "select id from edits
         where id = (select max(edit_id) from decisions where face_id = any($1))
             and key_name = $2 and kind = $3 and person_id is not distinct from $4 and face_count = cardinality($1)
             and $1 <@ array(select face_id from decisions where edit_id = edits.id
                             and (decisions.person_id is not null) = (kind = 'confirm'))",
    );
    let query = query.bind(to_raw_ids(face_ids)).bind(&context.key_name).bind(kind).bind(person_id.map(i64::from));
    Ok(query.fetch_optional(connection).await?)
}
