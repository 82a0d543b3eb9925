//! The story that each session is reviewing.

use std::time::Duration;

use cutline_core::{FaceId, StoryKey};
use sqlx::PgConnection;

use crate::{db::to_typed_ids, error::Result};

const RESERVATION_DURATION: Duration = Duration::from_secs(5 * 60);

/// Lists the faces of the stories that sessions other than `session` have reserved.
pub async fn list_reserved_faces(connection: &mut PgConnection, session: &str) -> Result<Vec<FaceId>> {
    let query = sqlx::query_scalar(
        "select id from faces where story_key = any(array(
             select story_key from review_reservations where session <> $1 and expires_at > now()))",
    );
    Ok(to_typed_ids(query.bind(session).fetch_all(connection).await?))
}

/// Makes `story_key` the only reservation of `session`, and deletes the expired ones of all sessions.
pub async fn replace_reservation(
    connection: &mut PgConnection,
    session: &str,
    story_key: Option<StoryKey>,
) -> Result<()> {
    let story_key = story_key.map(i64::from);
    // Like the deletion of a story, this locks the story before any reservation. A deleted story yields no row.
    let insert = sqlx::query(
        "insert into review_reservations (story_key, session, expires_at)
         select key, $2, now() + $3 from stories where key = $1 for key share
         on conflict (story_key) do update set session = excluded.session, expires_at = excluded.expires_at",
    );
    insert.bind(story_key).bind(session).bind(RESERVATION_DURATION).execute(&mut *connection).await?;
    // A locked row is being deleted with its story.
    let delete = sqlx::query(
        "delete from review_reservations where story_key in (
             select story_key from review_reservations
             where story_key is distinct from $1 and (session = $2 or expires_at <= now()) for update skip locked)",
    );
    delete.bind(story_key).bind(session).execute(connection).await?;
    Ok(())
}
