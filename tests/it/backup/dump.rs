//! Reads the whole state of an archive independently of the backup code, for comparison.

use std::{collections::BTreeMap, fs, path::Path};

use cutline::runtime::build_http_client;
use cutline_postgres::LocalPostgres;
use sqlx::{AssertSqlSafe, ConnectOptions, postgres::PgConnectOptions};
use walkdir::WalkDir;

use crate::support::{TestEnvironment, block_on};

/// The rows of each table or catalogue query, as JSON.
pub type DatabaseDump = BTreeMap<String, Vec<String>>;

/// Dumps all rows, sequences, constraints and triggers, except the photo marker, which a restore replaces.
pub fn dump_database(options: &PgConnectOptions) -> DatabaseDump {
    let mut connection = block_on(options.connect()).unwrap();
    let mut fetch_strings =
        |sql: String| block_on(sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(&mut connection)).unwrap();
    let mut sources: Vec<String> =
        fetch_strings("select tablename::text from pg_tables where schemaname = 'public'".into());
    sources.retain(|table| table != "_sqlx_migrations");
    sources.extend([
        "(select sequencename, last_value from pg_sequences where schemaname = 'public')".into(),
        "(select conname, pg_get_constraintdef(oid) from pg_constraint where connamespace = 'public'::regnamespace)"
            .into(),
        "(select tgname, tgenabled from pg_trigger where tgname = 'deleted')".into(),
    ]);
    let build_query =
        |source| format!("select (to_jsonb(item) - 'photo_marker')::text from {source} as item order by 1");
    sources.into_iter().map(|source| (source.clone(), fetch_strings(build_query(source)))).collect()
}

/// Starts the local Postgres of `environment` for the duration of the dump.
pub fn dump_local_database(environment: &TestEnvironment) -> DatabaseDump {
    let postgres = block_on(LocalPostgres::start(&environment.get_path("data"), build_http_client())).unwrap();
    let dump = dump_database(&postgres.connect_options());
    block_on(postgres.stop());
    dump
}

/// Returns the contents of each photo by its relative path. The marker, at depth 1, is omitted.
pub fn dump_photos(photos_dir: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = WalkDir::new(photos_dir).min_depth(2).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let to_relative = |path: &Path| path.strip_prefix(photos_dir).unwrap().display().to_string();
    files.map(|file| (to_relative(file.path()), fs::read(file.path()).unwrap())).collect()
}
