//! Concurrent posts and load shedding.

use std::thread;

use cutline_test_support::photos::{create_blank_image, encode_jpeg, load_ana, load_bo};
use serde_json::json;

use crate::support::{TestApp, build_form, build_story_form, pluck_field};

/// Blocks `caller_count` calls on a table lock, and releases them together.
fn call_concurrently(app: &TestApp, caller_count: usize, call: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        let _lock = app.execute_sql("begin; lock table stories in share mode");
        for caller_index in 0..caller_count {
            let call = &call;
            scope.spawn(move || call(caller_index));
        }
        app.wait_until_blocked(caller_count as i64);
    });
}

#[test]
fn overloaded_service_sheds_posts_but_answers_queries() {
    let app = TestApp::start_with(|config| (config.worker_count, config.limits.max_waiting) = (1, 1));
    let post_third = || app.post_form("/v1/stories", build_story_form("third", &create_blank_image(), ""));
    thread::scope(|scope| {
        let _lock = app.execute_sql("begin; lock table stories in share mode");
        scope.spawn(|| app.add_story("first", &load_ana(0), "Ana Voss speaks."));
        scope.spawn(|| app.add_story("second", &load_bo(0), "Bo Lind speaks."));
        app.wait_until_blocked(2);

        let rejection = post_third();
        rejection.assert_problem(503, "try again");
        assert_eq!(rejection.get_header("retry-after"), "1");
        assert_eq!(app.list_items("/v1/stories"), json!([]));
        assert_eq!(app.identify_faces(&load_ana(1))["faces"].as_array().unwrap().len(), 1);
    });
    assert_eq!((app.count_rows("stories"), app.count_photo_files()), (2, 2));
    assert_eq!(post_third().status, 200);
}

#[test]
fn full_queue_sheds_posts() {
    let app = TestApp::start_with(|config| config.limits.max_queued = 1);
    let lock = app.execute_sql("begin; lock table mentions in share mode");
    assert_eq!(app.enqueue_story(build_story_form("first", &create_blank_image(), "")).status, 202);
    let rejection = app.enqueue_story(build_story_form("second", &create_blank_image(), ""));
    rejection.assert_problem(503, "try again");
    assert_eq!((rejection.get_header("retry-after"), app.count_photo_files()), ("1", 1));

    drop(lock);
    app.wait_until_finished("/v1/stories/first");
    assert_eq!(app.enqueue_story(build_story_form("second", &create_blank_image(), "")).status, 202);
}

#[test]
fn concurrent_stories_with_the_same_new_names_share_people() {
    let app = TestApp::start();
    call_concurrently(&app, 8, |index| {
        let mut fields = [("name", "Ana Voss"), ("name", "Bo Lind"), ("name", "Mia Holm"), ("id", &index.to_string())];
        fields[..3].rotate_left(index % 3);
        app.post_form("/v1/stories", build_form(encode_jpeg(&create_blank_image()), &fields)).json();
    });
    assert_eq!(
        (pluck_field(&app.list_items("/v1/people"), "stories"), app.count_rows("people")),
        (json!([8, 8, 8]), 3)
    );
}

#[test]
fn concurrent_posts_of_one_id_leave_one_consistent_story() {
    let app = TestApp::start();
    let versions = [(load_ana(0), "Ana Voss"), (load_bo(0), "Bo Lind")];
    call_concurrently(&app, 8, |index| {
        let (photo, name) = &versions[index % 2];
        let body = build_story_form("wire-1", photo, &format!("{name} speaks on day {index}."));
        (if index < 4 { app.enqueue_story(body) } else { app.post_form("/v1/stories", body) }).json();
    });
    let story = app.wait_until_finished("/v1/stories/wire-1");
    let (photo, name) = versions.iter().find(|(_, name)| story["links"][0]["name"] == *name).unwrap();
    assert!(story["caption"].as_str().unwrap().starts_with(name));
    assert_eq!(app.get("/v1/stories/wire-1/image").body, encode_jpeg(photo));
    assert_eq!(
        (["stories", "mentions", "faces"].map(|table| app.count_rows(table)), app.count_photo_files()),
        ([1; 3], 1)
    );
}
