//! `contents.json`, which describes a backup. Its field names are part of the file format.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::FromRow;

use crate::db::schema::MIGRATIONS;

pub struct BackupSummary {
    pub story_count: usize,
    pub photo_count: usize,
    pub snapshot_at: DateTime<Utc>,
}

#[derive(Serialize, Deserialize)]
pub struct Contents {
    #[serde(rename = "at")]
    pub snapshot_at: DateTime<Utc>,
    #[serde(rename = "stories")]
    pub story_count: usize,
    /// The photos in the file whose stories were deleted or replaced while it was being written.
    #[serde(rename = "outdated")]
    pub outdated_photos: HashSet<String>,
    #[serde(flatten)]
    pub layout: Layout,
}

/// The structure of the database that was backed up.
#[derive(Serialize, Deserialize)]
pub struct Layout {
    pub migrations: AppliedMigrations,
    pub tables: Vec<Table>,
    /// For each identity column: its table, its name, and the last value of its sequence.
    pub sequences: Vec<(String, String, i64)>,
}

impl Layout {
    pub fn get_table(&self, name: &str) -> Result<&Table> {
        let table = self.tables.iter().find(|table| table.name == name);
        table.with_context(|| format!("it does not list the table {name}"))
    }

    pub fn quote_table_names(&self) -> Vec<String> {
        self.tables.iter().map(|table| quote_identifier(&table.name)).collect()
    }
}

/// The version and the hexadecimal checksum of each migration, in ascending order.
#[derive(Default, Serialize, Deserialize)]
pub struct AppliedMigrations(pub Vec<(i64, String)>);

impl AppliedMigrations {
    /// 0 for a database that has never been migrated.
    pub fn format_version(&self) -> i64 {
        self.0.last().map_or(0, |(version, _)| *version)
    }

    /// Fails unless this build has every migration, with the same checksum.
    pub fn check_supported(&self) -> Result<()> {
        for (version, checksum) in &self.0 {
            let known = MIGRATIONS.iter().find(|migration| migration.version == *version);
            let known = known.with_context(|| format!("it has format {version}, from a newer version of Cutline"))?;
            ensure!(
                hex::encode(&known.checksum) == *checksum,
                "it is from a build of Cutline whose migration {version} differs from this one's"
            );
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize, FromRow)]
pub struct Table {
    pub name: String,
    columns: Vec<String>,
}

impl Table {
    /// Returns `"table" ("column", ...)`, for a `COPY` statement.
    pub fn format_copy_target(&self) -> String {
        let columns = self.columns.iter().map(|column| quote_identifier(column)).join(", ");
        format!("{} ({columns})", quote_identifier(&self.name))
    }
}

fn quote_identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
