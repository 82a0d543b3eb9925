//! Archives in every released format. `formats/N.tar` is a backup of the sample archive in format N.

use std::{
    env,
    fs::{self, File},
    path::PathBuf,
};

use cutline::db::{open_archive, schema::MIGRATIONS};
use serde_json::{Value, json};

use super::sample::{assert_serves_sample, create_sample_archive};
use crate::support::{CommandOutput, TestApp, TestEnvironment, block_on};

const FORMATS_DIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/backup/formats");
pub const FORMAT_1_BACKUP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/backup/formats/1.tar");

fn list_stored_backups() -> Vec<PathBuf> {
    let paths = fs::read_dir(FORMATS_DIR).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "tar")).collect()
}

fn write_current_format_backup() {
    let (app, environment) = (create_sample_archive(), TestEnvironment::new());
    CommandOutput::capture(&mut environment.build_command_for(&app, &["backup", "sample.tar"])).assert_success();
    let current_version = MIGRATIONS.iter().last().unwrap().version;
    let backup = fs::read(environment.get_path("sample.tar")).unwrap();
    fs::write(format!("{FORMATS_DIR}/{current_version}.tar"), backup).unwrap();
}

#[test]
fn every_stored_archive_restores_with_its_edits() {
    if env::var_os("UPDATE_FORMAT").is_some() {
        write_current_format_backup();
    }
    assert!(list_stored_backups().contains(&FORMAT_1_BACKUP.into()));
    for path in list_stored_backups() {
        let environment = TestEnvironment::new();
        environment.run_command(&["restore", path.to_str().unwrap()]).assert_success();
        assert_serves_sample(&environment.start_server(|command| command));
    }
}

#[test]
fn format_1_backup_restores_into_empty_archive_of_current_format() {
    let environment = TestEnvironment::new();
    drop(environment.start_server(|command| command));
    environment.run_command(&["restore", FORMAT_1_BACKUP]).assert_success();
    assert_serves_sample(&environment.start_server(|command| command));
}

#[test]
fn released_migrations_are_unchanged() {
    let current_migrations: Vec<_> =
        MIGRATIONS.iter().map(|migration| json!([migration.version, hex::encode(&migration.checksum)])).collect();
    for path in list_stored_backups() {
        let mut tar = tar::Archive::new(File::open(&path).unwrap());
        let entry = tar.entries().unwrap().flatten().find(|entry| &*entry.path_bytes() == b"contents.json");
        let contents: Value = serde_json::from_reader(entry.unwrap()).unwrap();
        let released_migrations = contents["migrations"].as_array().unwrap();
        assert!(
            !released_migrations.is_empty() && current_migrations.starts_with(released_migrations),
            "the migrations of {} have changed, so no archive in that format would open. Add a new migration instead; \
             or, if that format has not been released, run UPDATE_FORMAT=1 scripts/test every_stored_archive",
            path.display()
        );
    }
}

#[test]
fn newer_format_is_neither_served_nor_backed_up() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    let expected_text = "format 9999, from a newer version";
    app.execute_sql("insert into _sqlx_migrations values (9999, 'later', now(), true, '', 0)");
    let error = block_on(open_archive(app.config.database.clone(), "any")).map(drop).unwrap_err();
    assert!(error.to_string().contains(expected_text), "{error}");

    let mut backup = environment.build_command_for(&app, &["backup", "newer.tar"]);
    CommandOutput::capture(&mut backup).assert_failure(expected_text);
    assert!(!environment.get_path("newer.tar").exists());
}
