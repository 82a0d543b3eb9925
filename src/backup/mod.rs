//! Backing up an archive while it is in use, and restoring it.
//!
//! A backup holds plain rows, which are portable between versions of Postgres, and no schema. A restore creates the
//! schema from the migrations that the backup lists, loads the rows, and then runs the later migrations. A database is
//! backed up without being migrated, so the SQL in this module must work on every format.

mod contents;
mod create;
mod file;
mod load;
mod queries;
mod restore;
mod schema_objects;

pub use contents::BackupSummary;
pub use create::create_backup;
pub use restore::Backup;
