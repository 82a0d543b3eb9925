//! Migrations. The format version of an archive is the number of its last migration.

use anyhow::{Error, Result, anyhow, ensure};
use sqlx::migrate::{MigrateError, Migrator};

use super::pool::Database;

pub static MIGRATIONS: Migrator = sqlx::migrate!();

pub(super) async fn run_migrations(database: &Database) -> Result<()> {
    MIGRATIONS.run(database.pool()).await.map_err(describe_migration_error)
}

/// For commands that run beside a service, and so must not migrate its database.
pub async fn require_current_format(database: &Database) -> Result<()> {
    let query = sqlx::query_scalar("select max(version) from _sqlx_migrations");
    let stored_version: i64 = query.fetch_one(database.pool()).await?;
    let current_version = MIGRATIONS.iter().last().map_or(0, |migration| migration.version);
    ensure!(
        stored_version == current_version,
        "the database has format {stored_version}, and this version of Cutline uses format {current_version}; run the \
         version that serves it, or upgrade it by starting the newer version's `cutline serve`"
    );
    Ok(())
}

/// For commands that must not treat a mistyped database name as an empty archive.
pub async fn require_archive(database: &Database) -> Result<()> {
    let query = sqlx::query_scalar("select to_regclass('archive') is not null");
    let has_archive: bool = query.fetch_one(database.pool()).await?;
    ensure!(has_archive, "the database holds no archive; check its URL, or run `cutline serve` on it first");
    Ok(())
}

pub fn describe_migration_error(error: MigrateError) -> Error {
    match error {
        MigrateError::VersionMissing(version) => anyhow!(
            "the database has format {version}, from a newer version of Cutline. Nothing was changed. \
             Run that version, or restore a backup from before the upgrade"
        ),
        MigrateError::VersionMismatch(version) => anyhow!(
            "the database was created by a build whose migration {version} differs from this one's. Nothing was changed"
        ),
        other => Error::new(other).context("cannot migrate the database"),
    }
}
