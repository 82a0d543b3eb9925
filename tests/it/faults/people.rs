//! Merges that race with other changes, and the cleanup of people whose stories are deleted.

use std::thread;

use cutline_test_support::photos::{create_blank_image, load_bo};
use serde_json::{Value, json};

use crate::support::{Response, TestApp, get_names_from_left, pluck_field, wait_until};

fn merge_people(app: &TestApp, source_id: &Value, target_id: &Value) -> Response {
    app.post(&format!("/v1/people/{source_id}/merge"), json!({"into": target_id}))
}

#[test]
fn merge_includes_concurrent_decision_and_story() {
    let app = TestApp::start();
    app.add_portraits();
    let (ana_id, bo_id) = (app.get_first_person_id("ana-0"), app.get_first_person_id("bo-0"));
    thread::scope(|scope| {
        // The decision gets the story's lock, finds the person locked by the merge, and is repeated after it.
        let lock = app.execute_sql("begin; select from stories where id = 'bo-0' for update");
        scope.spawn(|| app.decide_first_face("bo-0", json!({"person_id": bo_id})));
        app.wait_until_blocked(1);
        scope.spawn(|| merge_people(&app, &bo_id, &ana_id).json());
        app.wait_until_blocked(2);
        scope.spawn(|| app.add_story("during", &load_bo(2), "Bo Lind waves."));
        drop(lock);
    });
    assert_eq!(app.get_story("bo-0")["links"][0]["state"], "confirmed");
    assert_eq!([app.get_first_person_id("bo-0"), app.get_first_person_id("during")], [ana_id.clone(), ana_id]);
}

#[test]
fn no_story_keeps_a_merged_person() {
    let app = TestApp::start_with(|config| config.max_full_run_stories = 1);
    app.add_portraits();
    for index in 0..9 {
        app.add_story(&format!("other-{index}"), &create_blank_image(), "Jo Orr and Mia Holm stay away.");
    }
    app.run_learning();
    let (ana_id, bo_id) = (app.get_first_person_id("ana-0"), app.get_first_person_id("bo-0"));
    // This merge invalidates no cache and skips Bo's stories, as a run's merge skips stories that are being stored.
    app.execute_sql(&format!("update people set merged_into = {ana_id} where id = {bo_id}"));
    assert_eq!(app.add_story("stale", &load_bo(2), "Bo Lind waves.")["links"][0]["person_id"], ana_id);

    thread::scope(|scope| {
        let lock = app.execute_sql("begin; select from archive for update");
        scope.spawn(|| assert_eq!(app.post("/v1/learning-runs/catch-up", json!({})).json()["report"]["whole"], false));
        app.wait_until_blocked(1);
        app.execute_sql("insert into pending_changes (story_key) select key from stories where id like 'bo-%'");
        drop(lock);
    });
    wait_until("the mentions are reassigned", || app.count_rows(&format!("mentions where person_id = {bo_id}")) == 0);
    assert_eq!(app.get_story("bo-1")["links"][0]["person_id"], ana_id);
}

#[test]
fn person_is_deleted_with_last_story_unless_curated() {
    let app = TestApp::start();
    app.add_portraits();
    app.add_story("nickname", &load_bo(2), "Ace Lindy waves.");
    app.add_story("curated", &create_blank_image(), "Mia Holm stays away.");
    let bo_id = app.get_first_person_id("bo-0");
    let mia_path = format!("/v1/people/{}", app.get_first_person_id("curated"));
    app.decide_first_face("bo-1", json!({"person_id": bo_id}));
    let merge_edit = merge_people(&app, &app.get_first_person_id("nickname"), &bo_id).json();
    let update_edit = app.patch(&mia_path, json!({"external_ids": {"wikidata": "Q42"}})).json();
    for id in ["bo-0", "bo-1", "nickname", "curated"] {
        app.delete(&format!("/v1/stories/{id}"));
    }
    let count_matching_rows = |pattern: &str| {
        let tables = ["people", "aliases", "edits", "mentions", "pinned_mentions"];
        tables
            .iter()
            .map(|table| app.count_rows(&format!("{table} as row where row::text ~* '{pattern}'")))
            .sum::<i64>()
    };

    app.run_learning();
    wait_until("Bo is deleted", || count_matching_rows("lind") == 0);
    app.get(&format!("/v1/people/{bo_id}")).assert_problem(404, "no person");
    app.undo_edit(&merge_edit).assert_problem(409, "no story mentions");
    assert_eq!(pluck_field(&app.list_items("/v1/edits"), "name"), json!(["Mia Holm", null, null]));
    assert_eq!(app.get(&mia_path).json()["external_ids"]["wikidata"], "Q42");

    app.undo_edit(&update_edit).json();
    app.run_learning();
    wait_until("Mia is deleted", || count_matching_rows("holm|Q42") == 0);
    assert_eq!(get_names_from_left(&app.add_story("new", &load_bo(0), "Bo Lind returns.")), ["Bo Lind"]);
    assert_ne!(app.get_first_person_id("new"), bo_id);
}
