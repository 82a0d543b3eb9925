//! The `pending_changes` table: the changes to stories that no run has learned yet.

use std::collections::HashSet;

use cutline_core::{ClusterId, PersonId, StoryKey};
use sqlx::{FromRow, PgConnection, PgExecutor};

use crate::{
    db::{Transaction, locks::ModelWriter, to_raw_ids, to_typed_ids},
    error::Result,
};

/// For a person with at most this many mentions, one mention more or fewer can change the links of the others.
const MAX_RARE_PERSON_MENTIONS: i32 = 12;

/// The changes that a run's snapshot includes.
pub struct SnapshotChanges {
    rows: Vec<PendingChangeRow>,
    /// The value of `archive.people_revision` in the snapshot.
    pub people_revision: i64,
}

#[derive(FromRow)]
struct PendingChangeRow {
    id: i64,
    #[sqlx(try_from = "i64")]
    story_key: StoryKey,
    person_id: Option<i64>,
    cluster_id: Option<i64>,
}

impl SnapshotChanges {
    pub async fn load(connection: &mut PgConnection) -> Result<Self> {
        let query = sqlx::query_as("select id, story_key, person_id, cluster_id from pending_changes");
        let rows = query.fetch_all(&mut *connection).await?;
        let people_revision = sqlx::query_scalar("select people_revision from archive").fetch_one(connection).await?;
        Ok(Self { rows, people_revision })
    }

    pub fn iter_story_keys(&self) -> impl Iterator<Item = StoryKey> {
        self.rows.iter().map(|row| row.story_key)
    }

    /// The people who have lost a mention.
    pub fn iter_person_ids(&self) -> impl Iterator<Item = PersonId> {
        self.rows.iter().filter_map(|row| row.person_id.map(PersonId))
    }

    /// The clusters that have lost a face.
    pub fn iter_cluster_ids(&self) -> impl Iterator<Item = ClusterId> {
        self.rows.iter().filter_map(|row| row.cluster_id.map(ClusterId))
    }
}

/// Deletes `changes`, and records a new change for each of `deferred_keys`, which the next run must learn again.
pub async fn mark_changes_learned(
    transaction: &mut Transaction<impl ModelWriter>,
    changes: &SnapshotChanges,
    deferred_keys: &[StoryKey],
) -> Result<()> {
    let change_ids: Vec<i64> = changes.rows.iter().map(|row| row.id).collect();
    let query = sqlx::query(
        "with learned as (delete from pending_changes where id = any($1))
         insert into pending_changes (story_key) select unnest($2)",
    );
    query.bind(change_ids).bind(to_raw_ids(deferred_keys)).execute(transaction.connection()).await?;
    Ok(())
}

/// Returns those of `story_keys` that have a pending change.
pub async fn filter_pending_stories(
    executor: impl PgExecutor<'_>,
    story_keys: &[StoryKey],
) -> Result<HashSet<StoryKey>> {
    let query = sqlx::query_scalar("select story_key from pending_changes where story_key = any($1)");
    Ok(query.bind(to_raw_ids(story_keys)).fetch_all(executor).await?.into_iter().map(StoryKey).collect())
}

#[derive(Clone, Copy, FromRow)]
pub struct ChangeAges {
    pub oldest_seconds: f64,
    pub newest_seconds: f64,
}

/// Returns `None` if no change is pending.
pub async fn find_change_ages(executor: impl PgExecutor<'_>) -> Result<Option<ChangeAges>> {
    let query = sqlx::query_as(
        "select date_part('epoch', now() - oldest.at) as oldest_seconds,
                date_part('epoch', now() - newest.at) as newest_seconds
         from (select at from pending_changes order by id limit 1) as oldest,
              (select at from pending_changes order by id desc limit 1) as newest",
    );
    Ok(query.fetch_optional(executor).await?)
}

/// Lists the stories that mention or suggest a rare person who has gained or lost a mention since the last run.
pub async fn list_stories_of_changed_rare_people(executor: impl PgExecutor<'_>) -> Result<Vec<StoryKey>> {
    let query = sqlx::query_scalar(
        "with rare_people as (
             select array_agg(id) as ids from people where mention_count <= $1 and id = any(array(
                 select person_id from pending_changes
                 union
                 select person_id from mentions where story_key = any(array(select story_key from pending_changes)))))
         select story_key from rare_people, mentions where person_id = any(ids)
         union select story_key from rare_people, faces where suggested_person_id = any(ids)",
    );
    Ok(to_typed_ids(query.bind(MAX_RARE_PERSON_MENTIONS).fetch_all(executor).await?))
}
