//! The import result of each file in a hot folder.

use chrono::{DateTime, Utc};
use sqlx::{FromRow, PgExecutor};

use crate::error::Result;

#[derive(Debug, FromRow)]
pub(super) struct WatchedFileRow {
    /// Identifies the path, which need not be valid Unicode.
    pub id: String,
    pub path: String,
    /// The sizes and modification times of the file and its sidecar.
    pub fingerprint: String,
    pub story_id: Option<String>,
    pub error: Option<String>,
    /// The file has been removed from the directory.
    pub is_missing: bool,
    pub read_at: DateTime<Utc>,
}

/// Returns the ids of the files that `directory` contained at its last scan.
pub(super) async fn list_file_ids(executor: impl PgExecutor<'_>, directory: &str) -> Result<Vec<String>> {
    let query = sqlx::query_scalar("select id from watched_files where directory = $1 and not is_missing");
    Ok(query.bind(directory).fetch_all(executor).await?)
}

pub(super) async fn find_files(executor: impl PgExecutor<'_>, file_ids: &[String]) -> Result<Vec<WatchedFileRow>> {
    Ok(sqlx::query_as("select * from watched_files where id = any($1)").bind(file_ids).fetch_all(executor).await?)
}

pub(super) async fn upsert_file(executor: impl PgExecutor<'_>, directory: &str, file: &WatchedFileRow) -> Result<()> {
    let query = sqlx::query(
        "insert into watched_files (directory, id, path, fingerprint, story_id, error, is_missing, read_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8)
         on conflict (id) do update set (fingerprint, story_id, error, is_missing, read_at) = ($4, $5, $6, $7, $8)",
    );
    let query = query.bind(directory).bind(&file.id).bind(&file.path).bind(&file.fingerprint).bind(&file.story_id);
    query.bind(&file.error).bind(file.is_missing).bind(file.read_at).execute(executor).await?;
    Ok(())
}

pub(super) async fn mark_files_missing(executor: impl PgExecutor<'_>, file_ids: &[String]) -> Result<()> {
    sqlx::query("update watched_files set is_missing = true where id = any($1)")
        .bind(file_ids)
        .execute(executor)
        .await?;
    Ok(())
}

/// Lists the files that are not missing, by descending `(read_at, id)`, starting after the sort key `after`.
pub(super) async fn list_files(
    executor: impl PgExecutor<'_>,
    has_error: Option<bool>,
    after: Option<(DateTime<Utc>, String)>,
    limit: i64,
) -> Result<Vec<WatchedFileRow>> {
    let (after_read_at, after_id) = after.unzip();
    let query = sqlx::query_as(
        "select * from watched_files
         where not is_missing and coalesce((error is not null) = $1, true)
               and (read_at, id) < (coalesce($2, 'infinity'::timestamptz), coalesce($3, ''))
         order by read_at desc, id desc limit $4",
    );
    Ok(query.bind(has_error).bind(after_read_at).bind(after_id).bind(limit).fetch_all(executor).await?)
}
