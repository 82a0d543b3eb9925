//! The SQL of API keys and sessions. Only the hashes of keys and session tokens are stored.

use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::FromRow;

use crate::{db::Database, error::Result, http::Scope};

#[derive(Debug, FromRow)]
pub struct KeyRecord {
    pub name: String,
    pub scope: Scope,
    /// `None` selects the setting `max_calls_per_minute`.
    pub calls_per_minute: Option<i32>,
    pub created_at: DateTime<Utc>,
    pub revoked_at: Option<DateTime<Utc>>,
}

/// Returns `false` without inserting if an active key has `name`, or any key, even a revoked one, has `key_hash`.
pub async fn insert_key(
    database: &Database,
    name: &str,
    key_hash: &[u8],
    scope: Scope,
    calls_per_minute: Option<i32>,
) -> Result<bool> {
    let insert = sqlx::query(
        "insert into api_keys (name, hash, scope, calls_per_minute) values ($1, $2, $3, $4) on conflict do nothing",
    );
    let insert = insert.bind(name).bind(key_hash).bind(scope).bind(calls_per_minute);
    Ok(insert.execute(database.pool()).await?.rows_affected() == 1)
}

/// Lists active and revoked keys, oldest first.
pub async fn list_keys(database: &Database) -> Result<Vec<KeyRecord>> {
    Ok(sqlx::query_as("select * from api_keys order by id").fetch_all(database.pool()).await?)
}

pub async fn find_active_key(database: &Database, key_hash: &[u8]) -> Result<Option<KeyRecord>> {
    let query = sqlx::query_as("select * from api_keys where hash = $1 and revoked_at is null");
    Ok(query.bind(key_hash).fetch_optional(database.pool()).await?)
}

/// Revokes the active key that has either `name` or `key_hash`.
pub async fn revoke_matching_key(database: &Database, name: &str, key_hash: &[u8]) -> Result<Option<KeyRecord>> {
    let update = sqlx::query_as(
        "update api_keys set revoked_at = now() where (name = $1 or hash = $2) and revoked_at is null returning *",
    );
    Ok(update.bind(name).bind(key_hash).fetch_optional(database.pool()).await?)
}

/// Revokes the active key called `name`, unless its hash is `current_hash`.
pub async fn revoke_superseded_key(database: &Database, name: &str, current_hash: &[u8]) -> Result<()> {
    let update =
        sqlx::query("update api_keys set revoked_at = now() where name = $1 and hash <> $2 and revoked_at is null");
    update.bind(name).bind(current_hash).execute(database.pool()).await?;
    Ok(())
}

/// Records `key_hash` as the archive's first key, if there is none or `may_replace` is set. Returns whether it is the
/// first key afterwards.
pub async fn try_set_first_key(database: &Database, key_hash: &[u8], may_replace: bool) -> Result<bool> {
    let update = sqlx::query("update archive set first_key_hash = $1 where $2 or coalesce(first_key_hash, $1) = $1");
    Ok(update.bind(key_hash).bind(may_replace).execute(database.pool()).await?.rows_affected() == 1)
}

/// Also deletes the expired sessions.
pub async fn insert_session(
    database: &Database,
    token_hash: &[u8],
    masked_key_hash: &[u8],
    lifetime: Duration,
) -> Result<()> {
    let insert = sqlx::query(
        "with expired as (delete from sessions where expires_at <= now())
         insert into sessions (hash, masked_key, expires_at) values ($1, $2, now() + $3)",
    );
    insert.bind(token_hash).bind(masked_key_hash).bind(lifetime).execute(database.pool()).await?;
    Ok(())
}

/// Returns `None` if the session does not exist or has expired.
pub async fn find_masked_key_hash(database: &Database, token_hash: &[u8]) -> Result<Option<Vec<u8>>> {
    let query = sqlx::query_scalar("select masked_key from sessions where hash = $1 and expires_at > now()");
    Ok(query.bind(token_hash).fetch_optional(database.pool()).await?)
}

pub async fn delete_session(database: &Database, token_hash: &[u8]) -> Result<()> {
    sqlx::query("delete from sessions where hash = $1").bind(token_hash).execute(database.pool()).await?;
    Ok(())
}
