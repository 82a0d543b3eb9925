//! A sweep deletes the files that a crash has left in the photo store, and no others.

use std::{fs, thread};

use cutline_test_support::photos::{create_blank_image, encode_jpeg, load_ana};

use super::photo_files::{backdate_photo_files, list_photo_files, open_photo_store, sweep_photos};
use crate::support::{TestApp, block_on, build_story_form};

/// Simulates a process that crashes between writing a photo and storing its story.
fn upload_orphan(app: &TestApp) -> String {
    block_on(open_photo_store(app).upload(encode_jpeg(&create_blank_image()).into())).unwrap()
}

fn switch_database(mut app: TestApp, database_name: &str) -> TestApp {
    app.config.database = app.config.database.clone().database(database_name);
    app.restart()
}

#[test]
fn sweep_keeps_only_referenced_photos_after_crash_at_any_point() {
    let app = TestApp::start();
    let (replica, photos_dir) = (app.start_replica(), app.photos_dir());
    app.add_story("unacknowledged", &create_blank_image(), "");
    app.add_story("deleted", &create_blank_image(), "");
    let [_complete_path, partial_path, unwritten_path, committed_path] = [(); 4].map(|()| upload_orphan(&app));
    fs::rename(photos_dir.join(&partial_path), photos_dir.join(partial_path + "#1")).unwrap();
    fs::remove_file(photos_dir.join(unwritten_path)).unwrap();
    app.execute_sql(&format!("update stories set photo = '{committed_path}' where id = 'unacknowledged'"));
    app.execute_sql("delete from stories where id = 'deleted'");
    app.execute_sql("insert into discarded_photos select 'already/deleted/' || generate_series(1, 150)");
    backdate_photo_files(&photos_dir);
    let recent_path = upload_orphan(&app);

    thread::scope(|scope| {
        scope.spawn(|| sweep_photos(&replica));
        sweep_photos(&app);
    });
    assert!(photos_dir.join(recent_path).exists());
    backdate_photo_files(&photos_dir);
    sweep_photos(&app);
    assert_eq!(list_photo_files(&photos_dir), [photos_dir.join(committed_path)]);
    assert_eq!(app.count_rows("discarded_photos"), 0);
}

#[test]
fn reposting_story_restores_lost_photo() {
    let app = TestApp::start();
    app.add_story("wire-1", &create_blank_image(), "");
    fs::remove_file(&list_photo_files(&app.photos_dir())[0]).unwrap();
    app.get("/v1/stories/wire-1/image").assert_problem(404, "post it again");
    app.add_story("wire-1", &create_blank_image(), "");
    assert_eq!(app.get("/v1/stories/wire-1/image").body, encode_jpeg(&create_blank_image()));
}

#[test]
fn sweep_with_wrong_or_outdated_database_deletes_nothing() {
    let app = TestApp::start();
    // A new database is rejected once the store has photos, so this one is initialised first.
    app.execute_sql("create database wrong");
    let app = switch_database(switch_database(app, "wrong"), "cutline");
    app.add_story("early", &create_blank_image(), "");
    let app = switch_database(app, "wrong");
    app.execute_sql("create database outdated template cutline");
    let mut app = switch_database(app, "cutline");
    app.add_story("early", &load_ana(0), "");
    app.add_story("late", &load_ana(1), "");
    let photos_dir = app.photos_dir();
    let expected_files = list_photo_files(&photos_dir);
    backdate_photo_files(&photos_dir);

    for database_name in ["wrong", "outdated", "cutline"] {
        app = switch_database(app, database_name);
        sweep_photos(&app);
        assert_eq!(list_photo_files(&photos_dir), expected_files, "{database_name}");
    }
    assert_eq!(app.get("/v1/stories/late/image").body, encode_jpeg(&load_ana(1)));
}

#[test]
fn sweep_during_slow_post_leaves_no_story_without_photo() {
    let app = TestApp::start();
    let post_during_sweep = |lock_statement: &str, is_sweep_blocked: bool| {
        thread::scope(|scope| {
            let lock = app.execute_sql(lock_statement);
            let post =
                scope.spawn(|| app.post_form("/v1/stories", build_story_form("slow", &create_blank_image(), "")));
            app.wait_until_blocked(1);
            backdate_photo_files(&app.photos_dir());
            let sweep = scope.spawn(|| sweep_photos(&app));
            if is_sweep_blocked {
                app.wait_until_blocked(2)
            } else {
                sweep.join().unwrap()
            }
            drop(lock);
            post.join().unwrap()
        })
    };
    // The post is paused before it locks its photo.
    post_during_sweep("select pg_advisory_lock(hashtext('cutline people'))", false).assert_problem(503, "try again");
    assert_eq!((app.count_rows("stories"), app.count_photo_files()), (0, 0));

    // The post is paused after it has locked its photo.
    assert_eq!(post_during_sweep("begin; lock table stories in share mode", true).status, 200);
    assert_eq!(app.get("/v1/stories/slow/image").body, encode_jpeg(&create_blank_image()));
    assert_eq!(app.count_photo_files(), 1);
}
