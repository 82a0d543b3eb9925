//! Outages of the database and of the photo store. `crashes.rs` tests a database that exits.

use std::{env, fs, process::Command, thread, time::Duration};

use cutline::config::PhotoLocation;
use cutline_test_support::photos::{create_blank_image, encode_jpeg, load_ana, load_bo};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use super::{
    backlog::Backlog,
    photo_files::{list_photo_files, open_photo_store, sweep_photos},
};
use crate::support::{
    Client, CommandOutput, Response, TestApp, block_on, build_story_form, get_names_from_left,
    process::signal_postgres,
    seaweed::{BUCKET, SeaweedServer},
    wait_until,
};

/// Concurrently requests liveness, readiness, a download and an upload.
fn probe_service(client: &Client) -> [Response; 4] {
    thread::scope(|scope| {
        let requests = ["/healthz", "/readyz", "/v1/stories/before/image"].map(|path| scope.spawn(|| client.get(path)));
        let upload = client.post_form("/v1/stories", build_story_form("during", &create_blank_image(), ""));
        let [liveness, readiness, download] = requests.map(|request| request.join().unwrap());
        [liveness, readiness, download, upload]
    })
}

#[track_caller]
fn assert_unavailable([liveness, other_responses @ ..]: [Response; 4], dependency: &str) {
    assert_eq!(liveness.status, 200);
    for response in other_responses {
        response.assert_problem(503, &format!("the {dependency} is not available"));
        assert_eq!(response.get_header("retry-after"), "1");
    }
}

fn assert_recovers(client: &Client) {
    wait_until("the service is ready again", || client.get("/readyz").status == 200);
    assert_eq!(probe_service(client).map(|response| response.status), [200; 4]);
}

#[test]
fn unresponsive_database_returns_503_until_it_resumes() {
    let app = TestApp::start();
    app.add_story("before", &load_ana(0), "Ana Voss speaks.");
    signal_postgres(app.data_dir(), Signal::SIGSTOP);
    let responses = probe_service(&app);
    signal_postgres(app.data_dir(), Signal::SIGCONT);
    assert_unavailable(responses, "database");
    assert_recovers(&app);
}

#[test]
fn unmounted_photo_directory_returns_503_and_delays_queued_stories() {
    let backlog = Backlog::new(&[("queued", load_bo(0), "Bo Lind speaks.")]);
    let (app, photos_dir) = (&backlog.worker, backlog.worker.photos_dir());
    app.add_story("before", &load_ana(0), "Ana Voss speaks.");
    app.add_story("deleted", &create_blank_image(), "");
    let unmounted_dir = photos_dir.with_extension("unmounted");
    fs::rename(&photos_dir, &unmounted_dir).unwrap();
    fs::create_dir(&photos_dir).unwrap();

    backlog.release_jobs();
    assert_unavailable(probe_service(app), "photo store");
    assert_eq!(app.delete("/v1/stories/deleted").status, 204);
    assert_eq!(app.list_items("/v1/faces?name=Ana Voss")[0]["story_id"], "before");
    assert_eq!(app.get_story("queued")["status"], "queued");

    fs::remove_dir(&photos_dir).expect("the mount point must stay empty");
    fs::rename(&unmounted_dir, &photos_dir).unwrap();
    assert_recovers(app);
    assert_eq!(get_names_from_left(&app.wait_until_finished("/v1/stories/queued")), ["Bo Lind"]);
    sweep_photos(app);
    assert_eq!(list_photo_files(&photos_dir).len(), 3);
}

/// Runs itself in a child process, since a bucket is configured by environment variables.
#[test]
#[ignore = "long: scripts/test-long"]
fn unresponsive_bucket_returns_503_until_it_resumes() {
    const PID_VARIABLE: &str = "SEAWEED_PID";
    let Ok(seaweed_pid) = env::var(PID_VARIABLE) else {
        let (seaweed, mut command) = (SeaweedServer::start(), Command::new(env::current_exe().unwrap()));
        command.args(["--ignored", "--exact", thread::current().name().unwrap()]);
        seaweed.configure_command(&mut command).env(PID_VARIABLE, seaweed.pid().to_string());
        return assert!(CommandOutput::capture(&mut command).assert_success().contains("1 passed"));
    };
    let location = PhotoLocation::Bucket(format!("s3://{BUCKET}/photos"));
    let app = TestApp::start_with(|config| config.photo_location = location);
    app.add_story("before", &load_ana(0), "Ana Voss speaks.");
    let store = open_photo_store(&app);
    let orphan_path = block_on(store.upload(encode_jpeg(&create_blank_image()).into())).unwrap();
    assert_eq!(block_on(store.list_pending_uploads(Duration::ZERO)).unwrap(), [orphan_path]);

    let seaweed_pid = Pid::from_raw(seaweed_pid.parse().unwrap());
    kill(seaweed_pid, Signal::SIGSTOP).unwrap();
    let responses = probe_service(&app);
    kill(seaweed_pid, Signal::SIGCONT).unwrap();
    assert_unavailable(responses, "photo store");
    assert_recovers(&app);
}
