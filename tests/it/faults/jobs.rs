//! A job that always fails is marked as failed with its cause, and does not block the queue.

use std::{fmt::Debug, fs, os::unix::fs::symlink};

use cutline::{
    config::Role,
    learning::{RunTrigger, request_run},
};
use cutline_test_support::photos::{create_blank_image, load_ana, load_bo};
use serde_json::{Value, json};
use sqlx::ConnectOptions;
use tracing::{Event, Level, Subscriber, field::Field};
use tracing_subscriber::{Layer, filter::Targets, layer::Context, prelude::*};

use super::{
    backlog::Backlog,
    large_images::{Interlacing, JpegKind, build_black_png, encode_largest_jpeg},
    photo_files::list_photo_files,
};
use crate::support::{
    TestApp, TestEnvironment, block_on, build_form, build_story_form, get_names_from_left, wait_until,
};

/// Panics when the service logs the start of the analysis of `story_id`.
struct PanicInjector {
    story_id: &'static str,
}

impl<S: Subscriber> Layer<S> for PanicInjector {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut |_: &Field, value: &dyn Debug| {
            assert!(format!("{value:?}") != format!("{:?}", self.story_id), "injected panic");
        });
    }
}

#[track_caller]
fn assert_failed(resource: &Value, expected_text: &str) {
    assert!(
        resource["status"] == "failed" && resource["error"].as_str().unwrap().contains(expected_text),
        "{resource}"
    );
}

#[test]
fn panic_or_unreadable_file_fails_only_its_story() {
    let filter = Targets::new().with_target("cutline::stories::ingest", Level::DEBUG);
    tracing_subscriber::registry().with(PanicInjector { story_id: "panics" }).with(filter).init();
    let backlog = Backlog::new(&[("unreadable", create_blank_image(), "")]);
    let app = &backlog.worker;
    // A symlink loop is unreadable even for root.
    let photo_path = list_photo_files(&app.photos_dir()).remove(0);
    fs::remove_file(&photo_path).and_then(|()| symlink(&photo_path, &photo_path)).unwrap();
    backlog.release_jobs();

    let build_panicking_story = || build_story_form("panics", &load_bo(0), "");
    app.post_form("/v1/stories", build_panicking_story()).assert_problem(500, "log has the cause");
    assert_eq!(app.get("/v1/stories/panics").status, 404);
    app.enqueue_story(build_panicking_story()).json();
    app.enqueue_story(build_story_form("next", &load_ana(0), "Ana Voss speaks.")).json();
    assert_failed(&app.wait_until_finished("/v1/stories/panics"), "panicked");
    assert_eq!(get_names_from_left(&app.wait_until_finished("/v1/stories/next")), ["Ana Voss"]);
    assert_failed(&app.wait_until_finished("/v1/stories/unreadable"), "cannot read this story's file");
    wait_until("the queue is empty", || app.count_rows("graphile_worker.jobs") == 0);
}

#[test]
fn learning_run_fails_after_repeated_crashes() {
    let mut api = TestApp::start_with(|config| config.role = Role::Api);
    for _ in 0..2 {
        block_on(request_run(api.service.database(), &api.config.periodic_method, RunTrigger::IncrementalRequest))
            .unwrap();
    }
    // The state in which the queue leaves the jobs of a dead worker. Only run 2 exceeds the maximum crash count.
    api.execute_sql("update learning_runs set status = 'running', crash_count = id + 1");
    api.execute_sql("update graphile_worker._private_jobs set last_error = 'the worker exited'");
    api.config.role = Role::All;
    let app = api.start_replica();
    assert_eq!(app.wait_until_finished("/v1/learning-runs/1")["status"], "done");
    assert_failed(&app.wait_until_finished("/v1/learning-runs/2"), "more memory");
}

#[test]
#[ignore = "long: scripts/test-long"]
fn out_of_memory_fails_only_the_story_that_causes_it() {
    let (api, environment) = (TestApp::start_with(|config| config.role = Role::Api), TestEnvironment::new());
    fs::create_dir(environment.get_path("data")).unwrap();
    symlink(api.photos_dir(), environment.get_path("data/photos")).unwrap();
    let database_url = api.config.database.to_url_lossy();
    let start_worker = || {
        let args = ["--role", "worker", "--workers", "2", "--database-url", database_url.as_str()];
        let worker = environment.start_server(|command| command.args(args));
        worker.limit_memory_growth(200);
        worker
    };
    let (mut worker, mut crash_count) = (start_worker(), 0);
    api.enqueue_story(build_form(build_black_png(12_000, 10_000, Interlacing::Adam7, 400), &[("id", "huge")])).json();
    api.enqueue_story(build_story_form("concurrent", &load_ana(0), "Ana Voss speaks.")).json();
    wait_until("both stories are finished", || {
        if worker.child.try_wait().unwrap().is_some() {
            (worker, crash_count) = (start_worker(), crash_count + 1);
        }
        api.database().expire_dead_workers();
        api.list_items("/v1/stories?status=queued") == json!([])
    });
    assert_failed(&api.get_story("huge"), "give it more memory");
    assert_eq!((get_names_from_left(&api.get_story("concurrent")), crash_count), (vec!["Ana Voss"], 4));

    // The JPEG decoder reports a failed allocation instead of aborting.
    api.enqueue_story(build_form(encode_largest_jpeg(JpegKind::MultiScanCmyk), &[("id", "jpeg")])).json();
    assert_failed(&api.wait_until_finished("/v1/stories/jpeg"), "ran out of memory");
}
