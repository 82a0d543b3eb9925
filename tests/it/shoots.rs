//! Many frames under one caption, at ingest, in learning runs and in the review queue.

use std::time::Duration;

use cutline_test_support::photos::{concat_horizontally, load_ana, load_bo};
use image::imageops;
use serde_json::{Value, json};

use crate::support::{TestApp, get_names_from_left, wait_until};

const EVENT_CAPTION: &str = "Ana Voss, Bo Lind and Mia Holm attend the summit.";
const FRAME_COUNT: usize = 6;

/// Posts `ana-0`, `ana-1`… and `bo-0`, `bo-1`…, each with one face.
fn add_event(app: &TestApp) {
    for index in 0..FRAME_COUNT {
        for (prefix, portrait) in [("ana", load_ana(index % 3)), ("bo", load_bo(index % 3))] {
            app.add_story(&format!("{prefix}-{index}"), &imageops::brighten(&portrait, index as i32), EVENT_CAPTION);
        }
    }
}

/// Returns the names of the sure and confirmed links in the frames of one person.
fn list_published_names(app: &TestApp, prefix: &str) -> Vec<Value> {
    let stories = (0..FRAME_COUNT).map(|index| app.get_story(&format!("{prefix}-{index}")));
    let links = stories.flat_map(|story| story["links"].as_array().unwrap().clone());
    links.filter(|link| link["state"] != "unsure").map(|link| link["name"].clone()).collect()
}

fn assert_nothing_is_published(app: &TestApp) {
    assert_eq!(["ana", "bo"].map(|prefix| list_published_names(app, prefix)).concat(), [Value::Null; 0]);
}

#[test]
fn ambiguous_event_has_one_question_for_each_face_and_one_answer_resolves_its_frames() {
    let app = TestApp::start();
    add_event(&app);
    assert_nothing_is_published(&app);
    app.run_learning();
    assert_nothing_is_published(&app);
    assert_eq!(app.list_items("/v1/review").as_array().unwrap().len(), 2);

    let edit = app.decide_first_face("bo-0", json!({"name": "Bo Lind"}));
    assert_eq!(list_published_names(&app, "bo"), ["Bo Lind"; FRAME_COUNT]);
    app.undo_edit(&edit).json();
    assert_nothing_is_published(&app);

    app.decide_first_face("bo-0", json!({"name": "Bo Lind"}));
    app.decide_first_face("ana-0", json!({"name": "Ana Voss"}));
    assert_eq!(app.list_items("/v1/review"), json!([]));
    app.run_learning();
    assert_eq!(list_published_names(&app, "ana"), ["Ana Voss"; FRAME_COUNT]);
}

#[test]
fn incremental_runs_do_not_confirm_an_ambiguous_event() {
    let app = TestApp::start_with(|config| config.max_full_run_stories = 0);
    add_event(&app);
    app.run_learning();
    for index in 0..2 {
        app.add_story(&format!("late-{index}"), &imageops::brighten(&load_ana(index), -9), EVENT_CAPTION);
        let run = app.post("/v1/learning-runs/catch-up", json!({})).json();
        assert_eq!(run["report"]["whole"], false, "{run}");
        assert_nothing_is_published(&app);
    }
}

#[test]
fn recurring_stranger_is_not_the_topic_of_the_caption() {
    let app = TestApp::start();
    let captions =
        ["Supporters of Mia Holm cheer.", "A man protests against Mia Holm.", "The widower of Mia Holm speaks."];
    for (index, caption) in captions.iter().cycle().take(FRAME_COUNT).enumerate() {
        app.add_story(&format!("ana-{index}"), &imageops::brighten(&load_ana(index % 3), index as i32), caption);
    }
    app.run_learning();
    assert!((0..FRAME_COUNT).all(|index| app.get_story(&format!("ana-{index}"))["links"] == json!([])));
    assert_eq!(app.identify_faces(&load_ana(0))["faces"][0]["match"], Value::Null);
}

#[test]
fn cues_apply_to_the_upright_form_of_a_sideways_scan() {
    let app = TestApp::start();
    // A clockwise quarter turn puts the left person at the top.
    let scan = imageops::rotate90(&concat_horizontally(&[load_bo(0), load_ana(0)]));
    let story = app.add_story("scan", &scan, "Ana Voss, right, greets Bo Lind, left.");
    let get_top = |link: &Value| {
        let mut faces = story["faces"].as_array().unwrap().iter();
        faces.find(|face| face["id"] == link["face_id"]).unwrap()["box"]["y"].as_f64().unwrap()
    };
    assert_eq!(get_names_from_left(&story).len(), 2, "{story}");
    let links = story["links"].as_array().unwrap();
    assert!(
        links.len() == 2 && links.iter().all(|link| (get_top(link) < 0.5) == (link["name"] == "Bo Lind")),
        "{story}"
    );
}

#[test]
fn upgrade_learns_the_archive_again_and_reports_the_changed_links() {
    let mut app = TestApp::start();
    app.add_story("rally", &load_ana(0), "Supporters of Mia Holm cheer.");
    app.run_learning();
    // The state in format 2, in which the supporter has a sure link and no change is pending.
    app.execute_sql(
        "update faces set (mention_id, person_id, confidence, prior_probability, reason, similar_story_count)
             = (select id, person_id, 0.99, 0.5, 'likeness', 5 from mentions);
         select from emit_link_events(array(select key from stories), 0.9);
         alter table face_vectors drop column roll_degrees;
         drop index faces_review_by_cluster;
         delete from _sqlx_migrations where version = 3",
    );
    let event_count = app.list_items("/v1/events").as_array().unwrap().len();

    app.config.learning_interval = Some(Duration::from_millis(100));
    let app = app.restart();
    wait_until("the link is removed", || app.get_story("rally")["links"] == json!([]));
    let events = app.list_items("/v1/events");
    assert_eq!(
        (&events[event_count]["data"]["story_id"], &events[event_count]["data"]["people"]),
        (&json!("rally"), &json!([]))
    );
}
