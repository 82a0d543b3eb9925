//! The queries for the files that Superdesk has pushed ahead of their items.

use std::time::Duration;

use bytes::Bytes;
use sqlx::PgExecutor;

use super::formats::Source;
use crate::{db::Database, error::Result};

const UNCLAIMED_FILE_RETENTION: Duration = Duration::from_secs(3600);

pub(super) async fn upsert_pushed_file(
    executor: impl PgExecutor<'_>,
    source: &Source,
    media_id: &str,
    file: &[u8],
) -> Result<()> {
    let query = sqlx::query(
        "insert into pushed_files (source, media_id, file) values ($1, $2, $3)
         on conflict (source, media_id) do update set file = excluded.file, at = now()",
    );
    query.bind(source.as_str()).bind(media_id).bind(file).execute(executor).await?;
    Ok(())
}

pub(super) async fn has_pushed_file(executor: impl PgExecutor<'_>, source: &Source, media_id: &str) -> Result<bool> {
    let query = sqlx::query_scalar("select exists (select from pushed_files where source = $1 and media_id = $2)");
    Ok(query.bind(source.as_str()).bind(media_id).fetch_one(executor).await?)
}

pub(super) async fn find_pushed_file(
    executor: impl PgExecutor<'_>,
    source: &Source,
    media_id: &str,
) -> Result<Option<Bytes>> {
    let query = sqlx::query_scalar("select file from pushed_files where source = $1 and media_id = $2");
    let file: Option<Vec<u8>> = query.bind(source.as_str()).bind(media_id).fetch_optional(executor).await?;
    Ok(file.map(Bytes::from))
}

pub(super) async fn delete_pushed_files(
    executor: impl PgExecutor<'_>,
    source: &Source,
    media_ids: &[String],
) -> Result<()> {
    let query = sqlx::query("delete from pushed_files where source = $1 and media_id = any($2)");
    query.bind(source.as_str()).bind(media_ids).execute(executor).await?;
    Ok(())
}

/// Deletes the pushed files whose item never arrived, or was not a picture. Superdesk resends a missing file.
pub async fn delete_unclaimed_files(database: &Database) -> Result<()> {
    let query = sqlx::query("delete from pushed_files where at < now() - $1");
    query.bind(UNCLAIMED_FILE_RETENTION).execute(database.pool()).await?;
    Ok(())
}
