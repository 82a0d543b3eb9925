//! Extends the effect of a decision to the other frames of its shoot, so that one answer resolves them all.

use cutline_core::{FaceId, StoryKey};
use sqlx::PgConnection;

use crate::{
    db::{to_raw_ids, to_typed_ids},
    error::Result,
    links::relink_changed_stories,
    people::PeopleState,
};

/// Bounds the time that a decision takes. Further frames are relinked by the next full run.
pub const MAX_FRAME_COUNT: i64 = 500;

/// Lists the stories that have the same names as the story of one of `face_ids`, and another face of its cluster.
pub async fn list_other_frames(connection: &mut PgConnection, face_ids: &[FaceId]) -> Result<Vec<StoryKey>> {
    let query = sqlx::query_scalar(
        "with shoots as (
             select distinct cluster_id, name_set_hash from faces join stories on key = story_key where faces.id = any($1))
         select story_key from shoots join faces using (cluster_id)
         where id <> all($1) and name_set_hash = (select name_set_hash from stories where key = story_key)
         order by review_priority desc limit $2",
    );
    Ok(to_typed_ids(query.bind(to_raw_ids(face_ids)).bind(MAX_FRAME_COUNT).fetch_all(connection).await?))
}

/// Must follow the commit of the decision, because only then does the gallery have it. A failure is only logged: the
/// decision is stored, and the next run has the same effect.
pub async fn relink_frames(state: &PeopleState, story_keys: &[StoryKey]) {
    let relink = async {
        let mut transaction = state.database.lock_people_shared().await?;
        relink_changed_stories(&mut transaction, &state.gallery, story_keys).await?;
        transaction.commit_and_refresh(&state.gallery).await
    };
    if !story_keys.is_empty()
        && let Err(error) = relink.await
    {
        tracing::warn!(error = format!("{error:#}"), "relinking the other frames of a decided face failed");
    }
}
