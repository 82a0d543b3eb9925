//! The latest version of each feed item, and the stories that each item references.

use sqlx::PgConnection;

use super::formats::ItemVersion;
use crate::{db::Transaction, error::Result};

/// Returns the latest recorded version of an item, and blocks other version checks until `transaction` ends.
pub(super) async fn lock_and_find_version<Lock>(
    transaction: &mut Transaction<Lock>,
    item_id: &str,
) -> Result<Option<ItemVersion>> {
    transaction.lock_feed_versions().await?;
    let query = sqlx::query_as("select id, number, created, withdrawn from feed_item_versions where id = $1");
    Ok(query.bind(item_id).fetch_optional(transaction.connection()).await?)
}

/// Keeps the stored number and time where `version` has none. A withdrawal without a time gets the current one.
pub(super) async fn upsert_version(connection: &mut PgConnection, version: &ItemVersion) -> Result<()> {
    let query = sqlx::query(
        "insert into feed_item_versions as stored (id, number, created, withdrawn)
         values ($1, $2, coalesce($3, case when $4 then now() end), $4)
         on conflict (id) do update
         set number = coalesce(excluded.number, stored.number), created = coalesce(excluded.created, stored.created),
             withdrawn = excluded.withdrawn",
    );
    let query = query.bind(&version.id).bind(version.number).bind(version.created_at).bind(version.is_withdrawn);
    query.execute(connection).await?;
    Ok(())
}

pub(super) async fn insert_story_reference(connection: &mut PgConnection, item_id: &str, story_id: &str) -> Result<()> {
    let query = sqlx::query("insert into feed_item_stories (item_id, story_id) values ($1, $2) on conflict do nothing");
    query.bind(item_id).bind(story_id).execute(connection).await?;
    Ok(())
}

/// Deletes an item's references. Returns the ids of the stories among them that no other item references.
pub(super) async fn delete_story_references(connection: &mut PgConnection, item_id: &str) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "with deleted as (delete from feed_item_stories where item_id = $1 returning story_id)
         select story_id from deleted
         where not exists (select from feed_item_stories where story_id = deleted.story_id and item_id <> $1)
         order by story_id",
    );
    Ok(query.bind(item_id).fetch_all(connection).await?)
}
