//! The SQL that loads a backup's rows. It needs ownership of the tables, but no superuser.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{
    contents::{Layout, Table},
    queries::list_applied_migrations,
    schema_objects::SchemaObjects,
};
use crate::{
    db::{
        Transaction,
        locks::Maintenance,
        schema::{MIGRATIONS, describe_migration_error},
    },
    learning::{LearnJob, RunId},
    runtime::jobs,
    stories::AnalyzeStoryJob,
};

/// The statements that recreate the foreign keys, which are dropped so that the tables can be loaded in any order.
pub struct DroppedForeignKeys(Vec<String>);

/// Leaves empty tables in the format of `layout`. The database must hold no user data. Returns the photo marker that a
/// service has created for the empty archive, if any.
pub async fn reset_schema(transaction: &mut Transaction<Maintenance>, layout: &Layout) -> Result<Option<String>> {
    let backup_version = layout.migrations.format_version();
    migrate(transaction, Some(backup_version)).await?;
    let query = sqlx::query_scalar("select max(photo_marker) from archive");
    let previous_marker = query.fetch_one(transaction.connection()).await?;

    let applied = list_applied_migrations(transaction.connection()).await?;
    // Migrations cannot be reverted, so a newer schema is dropped and the older one created.
    if applied.format_version() > backup_version {
        let remedy = "cannot reset the database to the backup's format; use a new --data-dir or an empty database";
        applied.check_supported().context(remedy)?;
        let drop_script = SchemaObjects::for_format(applied.format_version()).build_drop_script();
        transaction.execute_script(format!("{drop_script}; delete from _sqlx_migrations")).await.context(remedy)?;
        migrate(transaction, Some(backup_version)).await.context(remedy)?;
    }
    transaction.execute_script(format!("truncate {}", layout.quote_table_names().join(", "))).await?;
    Ok(previous_marker)
}

/// Migrates up to `target_version`, or to the current format.
async fn migrate(transaction: &mut Transaction<Maintenance>, target_version: Option<i64>) -> Result<()> {
    MIGRATIONS.run_direct(target_version, transaction.connection(), false).await.map_err(describe_migration_error)
}

/// Drops the foreign keys and disables the triggers.
pub async fn begin_load(transaction: &mut Transaction<Maintenance>, layout: &Layout) -> Result<DroppedForeignKeys> {
    let query = sqlx::query_as(
        "select format('alter table %s drop constraint %I', conrelid::regclass, conname),
                format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
         from pg_constraint where contype = 'f' and conrelid in (select to_regclass(unnest($1::text[])))",
    );
    let tables = layout.quote_table_names();
    let statements: Vec<(String, String)> = query.bind(&tables).fetch_all(transaction.connection()).await?;
    let (drop_statements, add_statements): (Vec<_>, _) = statements.into_iter().unzip();
    transaction.execute_script(drop_statements.join(";")).await?;
    let script = tables.iter().map(|table| format!("alter table {table} disable trigger user")).join(";");
    transaction.execute_script(script).await?;
    Ok(DroppedForeignKeys(add_statements))
}

/// `rows` is in the text format of `COPY`.
pub async fn insert_rows(transaction: &mut Transaction<Maintenance>, table: &Table, rows: Vec<u8>) -> Result<()> {
    let statement = format!("copy {} from stdin", table.format_copy_target());
    let mut copy = transaction.connection().copy_in_raw(&statement).await?;
    copy.send(rows).await?;
    copy.finish().await?;
    Ok(())
}

/// Restores the sequences, the triggers and the foreign keys, and then migrates to the current format.
pub async fn finish_load(
    transaction: &mut Transaction<Maintenance>,
    layout: &Layout,
    foreign_keys: DroppedForeignKeys,
) -> Result<()> {
    for (table, column, last_value) in &layout.sequences {
        let query = sqlx::query("select setval(pg_get_serial_sequence($1, $2), $3)");
        query.bind(table).bind(column).bind(last_value).execute(transaction.connection()).await?;
    }
    let tables = layout.quote_table_names();
    let script =
        tables.iter().map(|table| format!("alter table {table} enable trigger user; analyze {table}")).join(";");
    transaction.execute_script(script).await?;
    transaction.execute_script(foreign_keys.0.join(";")).await?;
    migrate(transaction, None).await
}

/// Enqueues the queued stories and the unfinished learning runs. A backup omits the job queue, whose format belongs to
/// `graphile_worker`.
pub async fn enqueue_unfinished_jobs(transaction: &mut Transaction<Maintenance>) -> Result<()> {
    let query = sqlx::query_as(
        "select array(select id from stories where status = 'queued' order by key),
                array(select id from learning_runs where status in ('queued', 'running') order by id)",
    );
    let (story_ids, run_ids): (Vec<String>, Vec<RunId>) = query.fetch_one(transaction.connection()).await?;
    for id in story_ids {
        jobs::enqueue(transaction, &AnalyzeStoryJob { id }).await?;
    }
    for run_id in run_ids {
        jobs::enqueue(transaction, &LearnJob { run_id }).await?;
    }
    Ok(())
}
