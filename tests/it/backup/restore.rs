//! What a restore rejects, and that a failed restore changes nothing.

use std::fs;

use cutline::backup::Backup;
use cutline_test_support::photos::{create_blank_image, encode_jpeg};
use sqlx::ConnectOptions;

use super::{
    dump::{dump_database, dump_photos},
    upgrade::FORMAT_1_BACKUP,
};
use crate::support::{CommandOutput, TestApp, TestEnvironment, block_on};

fn invert_byte(bytes: &[u8], offset: usize) -> Vec<u8> {
    [&bytes[..offset], &[!bytes[offset]], &bytes[offset + 1..]].concat()
}

/// The zeros that end a tar file are padding, as are those after each entry.
fn find_last_data_offset(backup: &[u8]) -> usize {
    backup.iter().rposition(|&byte| byte != 0).unwrap()
}

#[test]
fn verification_distinguishes_truncation_from_corruption() {
    let (environment, backup) = (TestEnvironment::new(), fs::read(FORMAT_1_BACKUP).unwrap());
    let verify_bytes = |bytes: &[u8]| {
        environment.write_file("backup.tar", bytes);
        block_on(Backup::verify(&environment.get_path("backup.tar"))).map(drop).map_err(|error| error.to_string())
    };
    let assert_rejected = |bytes: &[u8], expected_text: &str, offset: usize| {
        let result = verify_bytes(bytes);
        assert!(result.as_ref().is_err_and(|error| error.contains(expected_text)), "at offset {offset}: {result:?}");
    };
    let last_offset = find_last_data_offset(&backup);
    for offset in (0..last_offset).step_by(512).chain((0..last_offset).step_by(101)).chain([last_offset]) {
        assert_rejected(&backup[..offset], "is truncated", offset);
        if backup[offset] != 0 {
            assert_rejected(&invert_byte(&backup, offset), "is corrupt", offset);
        }
    }
    assert_rejected(&[&backup[..1024], &[0; 1024], &backup[2048..]].concat(), "is corrupt", 1024);
    assert_eq!(verify_bytes(&backup), Ok(()));
}

#[test]
fn invalid_file_restores_nothing() {
    let (environment, backup) = (TestEnvironment::new(), fs::read(FORMAT_1_BACKUP).unwrap());
    let last_offset = find_last_data_offset(&backup);
    for (bytes, expected_text) in [
        (backup[..last_offset].into(), "truncated"),
        (invert_byte(&backup, last_offset), "corrupt"),
        (encode_jpeg(&create_blank_image()), "not a backup"),
    ] {
        environment.write_file("backup.tar", bytes);
        environment.run_command(&["restore", "backup.tar"]).assert_failure(expected_text);
    }
    assert!(!environment.get_path("data").exists());
}

#[test]
fn check_flag_restores_nothing() {
    let environment = TestEnvironment::new();
    assert!(environment.run_command(&["restore", "--check", FORMAT_1_BACKUP]).assert_success().contains("is intact"));
    assert!(!environment.get_path("data").exists());
}

#[test]
fn restore_requires_empty_archive_and_is_atomic() {
    let (source, target, environment) = (TestApp::start(), TestApp::start(), TestEnvironment::new());
    source.add_story("wire-1", &create_blank_image(), "Ana Voss speaks.");
    source.get("/v1/events").json();
    let run_command =
        |app: &TestApp, args: &[&str]| CommandOutput::capture(&mut environment.build_command_for(app, args));
    run_command(&source, &["backup", "backup.tar"]).assert_success();
    let run_restore = |database_owner: &TestApp, photos_owner: &TestApp| {
        let database_url = database_owner.config.database.to_url_lossy();
        run_command(photos_owner, &["restore", "backup.tar", "--database-url", database_url.as_str()])
    };
    let dump_archive = |app: &TestApp| (dump_database(&app.config.database), dump_photos(&app.photos_dir()));
    let initial_dumps = [dump_archive(&source), dump_archive(&target)];

    run_command(&source, &["restore", "backup.tar"]).assert_failure("another Cutline service");
    run_restore(&target, &target).assert_failure("a service runs on this database");
    [&source, &target].iter().for_each(|app| block_on(app.service.shut_down()));
    run_restore(&source, &source).assert_failure("holds an archive with data");
    run_restore(&target, &source).assert_failure("is not empty: it has archive-");
    // A directory at the photo's path fails the restore after the tables are loaded.
    let (relative_path, photo) = initial_dumps[0].1.first_key_value().unwrap();
    let photo_path = target.photos_dir().join(relative_path);
    fs::create_dir_all(&photo_path).unwrap();
    run_restore(&target, &target).assert_failure("cannot store a photo");
    assert!([dump_archive(&source), dump_archive(&target)] == initial_dumps);

    // A partial file from a killed restore is overwritten.
    fs::remove_dir(&photo_path).unwrap();
    fs::write(&photo_path, &photo[..10]).unwrap();
    run_restore(&target, &target).assert_success();
    assert!(dump_archive(&target) == initial_dumps[0]);
    assert_eq!(target.restart().get_story("wire-1")["names"][0]["text"], "Ana Voss");
}

#[test]
fn data_directory_without_usable_cluster_never_becomes_empty_archive() {
    let environment = TestEnvironment::new();
    environment.run_command(&["backup", "backup.tar"]).assert_failure("cannot open an archive");
    assert!(!environment.get_path("data").exists());

    environment.run_command(&["restore", FORMAT_1_BACKUP]).assert_success();
    let expected_photos = dump_photos(&environment.get_path("data/photos"));
    environment.write_file("data/postgres/cluster/PG_VERSION", "99\n");
    for args in [&["serve"][..], &["backup", "backup.tar"], &["restore", FORMAT_1_BACKUP]] {
        environment.run_command(args).assert_failure("install Postgres 99");
    }
    fs::rename(environment.get_path("data/postgres/cluster"), environment.get_path("moved-cluster")).unwrap();
    environment.run_command(&["serve"]).assert_failure("holds the photos of an archive");
    assert!(dump_photos(&environment.get_path("data/photos")) == expected_photos);
}
