//! Learning runs that overlap with other requests and with other replicas.

use cutline_test_support::photos::{load_ana, load_bo};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Response, TestApp, pluck_field, wait_until};

/// Blocks a run between reading the archive and publishing its result, until the transaction ends.
const BLOCK_PUBLISHING_SQL: &str = "begin; select from pending_changes for update";

/// Requests a run with `Prefer: respond-async`, and returns its path.
fn start_run(app: &TestApp) -> String {
    let response =
        Response::fetch(app.build_request(Method::POST, "/v1/learning-runs").header("prefer", "respond-async"));
    assert_eq!(response.status, 202);
    response.get_header("location").into()
}

#[test]
fn stories_can_be_added_replaced_and_deleted_during_a_run() {
    let app = TestApp::start();
    app.add_portraits();
    let lock = app.execute_sql(BLOCK_PUBLISHING_SQL);
    let run = start_run(&app);
    app.wait_until_blocked(1);

    assert_eq!(app.delete("/v1/stories/ana-0").status, 204);
    let replaced = app.add_story("bo-0", &load_bo(0), "Bo Lind waits for Mia Holm.");
    let added = app.add_story("new", &load_ana(2), "Ana Voss writes to Jo Orr.");
    assert_eq!(app.identify_faces(&load_bo(2))["faces"][0]["match"]["name"], "Bo Lind");
    assert_eq!((&app.get(&run).json()["status"], app.list_items("/v1/pairs")), (&json!("running"), json!([])));

    drop(lock);
    assert_eq!(app.wait_until_finished(&run)["status"], "done");
    assert_eq!((app.get_story("bo-0"), app.get_story("new")), (replaced, added));
    assert_eq!(app.get("/v1/stories/ana-0").status, 404);
    assert_eq!(pluck_field(&app.list_items("/v1/people?name=Jo Orr"), "name"), json!(["Jo Orr"]));
    assert_ne!(app.count_rows("pending_changes"), 0, "the next run is due");
    assert_eq!(app.run_learning()["report"]["people"], 4);
}

#[test]
fn runs_of_two_replicas_do_not_overlap() {
    let app = TestApp::start();
    let replica = app.start_replica();
    app.add_portraits();
    let lock = app.execute_sql(BLOCK_PUBLISHING_SQL);
    let runs = [start_run(&app), start_run(&replica)];
    app.wait_until_blocked(2);
    assert_eq!(app.count_rows("learning_runs where status = 'running'"), 1);

    drop(lock);
    assert_eq!(runs.map(|run| replica.wait_until_finished(&run)["status"].take()), ["done", "done"]);
    let overlapping_runs = "learning_runs a, learning_runs b
                    where a.id < b.id and (a.started_at, a.finished_at) overlaps (b.started_at, b.finished_at)";
    assert_eq!(app.count_rows(overlapping_runs), 0);
}

#[test]
fn replica_sees_new_stories_runs_and_deletions() {
    let app = TestApp::start();
    let replica = app.start_replica();
    let is_identified_as = |name: Value| replica.identify_faces(&load_bo(2))["faces"][0]["match"]["name"] == name;
    app.add_portraits();
    wait_until("the replica has the stories", || is_identified_as(json!("Bo Lind")));

    // This change reaches the gallery only through a run, not through the update of a single story.
    app.execute_sql("update mentions set text = 'Jo Orr' where text = 'Ana Voss'");
    app.run_learning();
    wait_until("the replica has the result of the run", || {
        replica.identify_faces(&load_ana(2))["faces"][0]["match"]["name"] == "Jo Orr"
    });

    app.delete("/v1/stories/bo-0");
    app.delete("/v1/stories/bo-1");
    wait_until("the replica has dropped the stories", || is_identified_as(json!(null)));
}

#[test]
fn run_preserves_a_concurrent_merge() {
    let app = TestApp::start();
    app.add_portraits();
    app.add_story("nickname", &load_ana(2), "Nan Ekberg speaks.");
    let (ana_id, nickname_id) = (app.get_first_person_id("ana-0"), app.get_first_person_id("nickname"));

    // The merge commits after the run has read the archive, and before it publishes.
    let lock = app.execute_sql("begin; select from archive for update");
    let run = std::thread::scope(|scope| {
        let merge =
            scope.spawn(|| app.post(&format!("/v1/people/{nickname_id}/merge"), json!({"into": ana_id})).status);
        app.wait_until_blocked(1);
        let run = start_run(&app);
        app.wait_until_blocked(2);
        drop(lock);
        assert_eq!(merge.join().unwrap(), 200);
        run
    });
    assert_eq!(app.wait_until_finished(&run)["status"], "done");
    assert_eq!(app.get_first_person_id("nickname"), ana_id);
    assert_eq!(app.get(&format!("/v1/people/{nickname_id}")).json()["id"], ana_id);
    assert_eq!(pluck_field(&app.list_items("/v1/people?name=Nan Ekberg"), "id"), json!([ana_id]));
    assert_eq!(pluck_field(&app.list_items("/v1/pairs"), "name"), json!(["Bo Lind"]));
    app.run_learning();
    assert_eq!(app.list_items(&format!("/v1/pairs?person_id={ana_id}"))[0]["name"], "Ana Voss");
}
