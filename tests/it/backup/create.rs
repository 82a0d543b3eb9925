//! A backup is complete and consistent, or leaves no file.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    process::{Child, Command, Stdio},
    thread,
};

use cutline_test_support::photos::create_blank_image;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use sqlx::{ConnectOptions, Executor};

use super::{
    dump::{dump_database, dump_local_database, dump_photos},
    sample::{assert_serves_sample, create_sample_archive},
};
use crate::support::{
    CommandOutput, TestApp, TestDatabase, TestEnvironment, block_on,
    seaweed::{BUCKET, SeaweedServer},
    wait_until,
};

fn spawn_piped(mut command: Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn count_files(environment: &TestEnvironment) -> usize {
    fs::read_dir(environment.get_path("")).unwrap().count()
}

#[test]
fn round_trip_through_hosted_database_and_bucket_keeps_everything() {
    let (app, seaweed, environment) = (create_sample_archive(), SeaweedServer::start(), TestEnvironment::new());
    let stdout =
        CommandOutput::capture(&mut environment.build_command_for(&app, &["backup", "first.tar"])).assert_success();
    assert!(stdout.contains("10 stories and 10 photos"), "{stdout}");
    assert_eq!(environment.get_path("first.tar").metadata().unwrap().mode() & 0o777, 0o600);
    let expected_dump = dump_database(&app.config.database);

    // As with a hosted database: the owner is not a superuser, idle transactions time out, and other tables exist.
    app.execute_sql("create role tenant login; alter role tenant set idle_in_transaction_session_timeout = '500ms'");
    app.execute_sql("create database hosted owner tenant");
    let hosted = TestDatabase(app.config.database.clone().username("tenant").database("hosted"));
    hosted.execute_sql("create table invoices as select 1");
    for args in [["restore", "first.tar"], ["backup", "second.tar"]] {
        let mut command = environment.build_command(&args);
        command.env("CUTLINE_DATABASE_URL", hosted.0.to_url_lossy().as_str());
        seaweed.configure_command(&mut command).env("CUTLINE_PHOTO_STORE", format!("s3://{BUCKET}/copy"));
        CommandOutput::capture(&mut command).assert_success();
    }
    hosted.execute_sql("drop table invoices");
    assert_eq!(dump_database(&hosted.0), expected_dump);

    environment.run_command(&["restore", "second.tar"]).assert_success();
    assert_eq!(dump_local_database(&environment), expected_dump);
    assert!(dump_photos(&environment.get_path("data/photos")) == dump_photos(&app.photos_dir()));
    assert_eq!(environment.get_path("data").metadata().unwrap().mode() & 0o777, 0o700);
    assert_serves_sample(&environment.start_server(|command| command));

    // Without a running service, the command starts and stops the local Postgres itself.
    environment.run_command(&["backup", "third.tar"]).assert_success();
    assert!(!environment.get_path("data/postgres/cluster/postmaster.pid").exists());
}

/// Locks pause the backup after each of its snapshots, while the test makes the changes that a service could make.
#[test]
fn backup_is_consistent_despite_concurrent_changes() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    for id in ["kept", "deleted"] {
        app.add_story(id, &create_blank_image(), "Ana Voss speaks.");
    }
    block_on(app.service.shut_down());
    let mut first_lock = app.execute_sql("begin; lock table stories");
    let mut last_lock = app.execute_sql("begin; lock table event_feed");
    let backup = spawn_piped(environment.build_command_for(&app, &["backup", "backup.tar"]));
    app.wait_until_blocked(1);

    // A story gets a new photo after the first snapshot, and is deleted with it after the second.
    let mut second_lock = thread::scope(|scope| {
        let second_lock = scope.spawn(|| app.execute_sql("begin; lock table stories"));
        app.wait_until_blocked(2);
        block_on(first_lock.execute("update stories set photo = 'no/such/file' where id = 'deleted'; commit")).unwrap();
        second_lock.join().unwrap()
    });
    app.wait_until_blocked(1);
    block_on(second_lock.execute("delete from stories where id = 'deleted'; commit")).unwrap();

    // All tables change after the third snapshot, when only some of them have been written.
    wait_until("the backup is copying tables", || {
        app.count_rows("pg_locks where not granted and relation = 'event_feed'::regclass") == 1
    });
    block_on(last_lock.execute("delete from stories; commit")).unwrap();
    let output = backup.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");

    assert!(environment.run_command(&["restore", "backup.tar"]).assert_success().contains("1 stories and 1 photos"));
    let dump = dump_local_database(&environment);
    assert_eq!([dump["stories"].len(), dump["mentions"].len()], [1, 1]);
    let photos = dump_photos(&environment.get_path("data/photos"));
    assert!(photos.len() == 1 && photos.keys().all(|path| dump["stories"][0].contains(path)), "{dump:?}");
}

#[test]
fn interrupted_backup_leaves_no_file() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    app.add_story("wire-1", &create_blank_image(), "A speech.");
    let _lock = app.execute_sql("begin; lock table face_crops");
    let backup = spawn_piped(environment.build_command_for(&app, &["backup", "backup.tar"]));
    app.wait_until_blocked(1);
    assert!(count_files(&environment) == 1 && !environment.get_path("backup.tar").exists());

    kill(Pid::from_raw(backup.id().cast_signed()), Signal::SIGTERM).unwrap();
    assert!(!backup.wait_with_output().unwrap().status.success());
    assert_eq!(count_files(&environment), 0);
}

#[test]
fn lost_photo_fails_backup_unless_skipped() {
    let (app, environment) = (TestApp::start(), TestEnvironment::new());
    app.add_story("wire-1", &create_blank_image(), "A speech.");
    dump_photos(&app.photos_dir()).keys().for_each(|path| fs::remove_file(app.photos_dir().join(path)).unwrap());
    let run_backup = |flags: &[&str]| {
        CommandOutput::capture(environment.build_command_for(&app, &["backup", "backup.tar"]).args(flags))
    };

    run_backup(&[]).assert_failure("wire-1: the photo store has no file");
    assert_eq!(count_files(&environment), 0);
    assert!(run_backup(&["--skip-lost-photos"]).assert_success().contains("1 stories and 0 photos"));
    run_backup(&["--skip-lost-photos"]).assert_failure("exists, and is never replaced");
}
