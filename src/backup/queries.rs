//! The SQL that reads the structure and the rows of a database of any format.

use bytes::Bytes;
use futures_util::stream::BoxStream;
use itertools::Itertools;
use sqlx::{AssertSqlSafe, FromRow, PgConnection};

use super::{
    contents::{AppliedMigrations, Layout, Table},
    schema_objects::SchemaObjects,
};
use crate::{
    auth::FIRST_KEY_NAME,
    db::{Transaction, locks::Snapshot},
    error::Result,
};

/// The tables that can have rows after a service has run on an empty archive. `feed` is `event_feed` in format 1.
const BOOKKEEPING_TABLES: [&str; 5] = ["archive", "event_feed", "feed", "learning_runs", "sessions"];

#[derive(FromRow)]
pub struct StoryPhoto {
    pub story_id: String,
    pub path: String,
}

/// Also disables the timeouts of `snapshot`, which stays open while the photos are copied.
pub async fn list_story_photos(snapshot: &mut Transaction<Snapshot>) -> Result<Vec<StoryPhoto>> {
    snapshot.disable_timeouts().await?;
    let query = sqlx::query_as("select id as story_id, photo as path from stories order by key");
    Ok(query.fetch_all(snapshot.connection()).await?)
}

pub async fn list_applied_migrations(connection: &mut PgConnection) -> Result<AppliedMigrations> {
    let query = sqlx::query_scalar("select to_regclass('_sqlx_migrations') is not null");
    let is_migrated: bool = query.fetch_one(&mut *connection).await?;
    if !is_migrated {
        return Ok(AppliedMigrations::default());
    }
    let query = sqlx::query_as("select version, encode(checksum, 'hex') from _sqlx_migrations order by version");
    Ok(AppliedMigrations(query.fetch_all(connection).await?))
}

/// Lists Cutline's tables in `format_version`, except the unlogged ones, which are caches.
async fn list_tables(connection: &mut PgConnection, format_version: i64) -> Result<Vec<Table>> {
    let query = sqlx::query_as(
        "select relname::text as name, array(
             select attname::text from pg_attribute
             where attrelid = pg_class.oid and attnum > 0 and not attisdropped and attgenerated = ''
             order by attnum) as columns
         from pg_class
         where oid in (select to_regclass(unnest($1::text[]))) and relkind = 'r' and relpersistence = 'p' order by 1",
    );
    Ok(query.bind(SchemaObjects::for_format(format_version).list_table_names()).fetch_all(connection).await?)
}

pub async fn read_layout(connection: &mut PgConnection) -> Result<Layout> {
    let migrations = list_applied_migrations(connection).await?;
    let tables = list_tables(connection, migrations.format_version()).await?;
    // Sequences are not transactional, so each value is at least as high as every id in a snapshot.
    let query = sqlx::query_as(
        "select name, attname::text, last_value from unnest($1::text[]) as name
         join pg_attribute on attrelid = name::regclass and attidentity <> '' and not attisdropped,
         pg_sequence_last_value(pg_get_serial_sequence(name, attname)::regclass) as last_value
         where last_value is not null",
    );
    let table_names = tables.iter().map(|table| table.name.as_str()).collect_vec();
    let sequences = query.bind(table_names).fetch_all(connection).await?;
    Ok(Layout { migrations, tables, sequences })
}

/// Each item is one row, in the text format of `COPY`.
pub async fn stream_rows<'a>(
    connection: &'a mut PgConnection,
    table: &Table,
) -> Result<BoxStream<'a, sqlx::Result<Bytes>>> {
    Ok(connection.copy_out_raw(&format!("copy {} to stdout", table.format_copy_target())).await?)
}

/// Whether Cutline's tables hold more than bookkeeping and the data directory's key.
pub async fn has_user_data(connection: &mut PgConnection) -> Result<bool> {
    let format_version = list_applied_migrations(connection).await?.format_version();
    for Table { name, .. } in list_tables(connection, format_version).await? {
        if BOOKKEEPING_TABLES.contains(&name.as_str()) {
            continue;
        }
        let filter = if name == "api_keys" { format!("where name <> '{FIRST_KEY_NAME}'") } else { String::new() };
        let query = sqlx::query_scalar(AssertSqlSafe(format!("select exists (select from {name} {filter})")));
        if query.persistent(false).fetch_one(&mut *connection).await? {
            return Ok(true);
        }
    }
    Ok(false)
}
