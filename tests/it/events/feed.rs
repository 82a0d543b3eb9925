//! The event feed.

use cutline_linking::SURE_CONFIDENCE;
use cutline_test_support::photos::{create_blank_image, encode_jpeg, load_ana, load_bo};
use serde_json::{Value, json};
use sqlx::Executor;

use crate::support::{TestApp, block_on, build_form, build_story_form, pluck_field, wait_until};

const NO_EVENTS: [&str; 0] = [];

/// A client that polls the feed.
struct FeedReader<'a> {
    app: &'a TestApp,
    cursor: String,
}

impl<'a> FeedReader<'a> {
    fn start_at_latest(app: &'a TestApp) -> Self {
        Self { app, cursor: app.get("/v1/events?cursor=latest").json()["resume"].as_str().unwrap().into() }
    }

    /// Returns the new events, sorted, each formatted as `type story: name (state)`.
    fn poll_events(&mut self) -> Vec<String> {
        let page = self.app.get(&format!("/v1/events?cursor={}", self.cursor)).json();
        self.cursor = page["resume"].as_str().unwrap().into();
        let mut events: Vec<_> = page["items"].as_array().unwrap().iter().map(format_event).collect();
        events.sort();
        events
    }
}

fn format_event(event: &Value) -> String {
    let people = event["data"]["people"].as_array().unwrap().iter();
    let people: String = people.map(|person| format!(" {} ({})", person["name"], person["state"])).collect();
    format!("{} {}:{people}", event["type"], event["data"]["story_id"]).replace('"', "").replacen("story.", "", 1)
}

fn format_portrait_events(id_prefix: &str, people: &str) -> [String; 2] {
    [0, 1].map(|index| format!("links_changed {id_prefix}-{index}:{people}"))
}

#[test]
fn analysis_failure_and_deletion_emit_events() {
    let app = TestApp::start();
    app.add_portraits();
    let mut reader = FeedReader::start_at_latest(&app);
    let story = app.add_story("one", &load_ana(2), "Ana Voss speaks.");
    let event = &app.list_items(&format!("/v1/events?cursor={}", reader.cursor))[0];
    let person = json!({
        "person_id": app.get_first_person_id("one"), "name": "Ana Voss", "external_ids": {}, "state": "sure",
        "face_id": story["faces"][0]["id"], "box": story["faces"][0]["box"],
    });
    assert_eq!(event["data"], json!({"story_id": "one", "status": "done", "people": [person]}));
    assert_eq!(reader.poll_events(), ["analysed one: Ana Voss (sure)"]);

    app.add_story("one", &load_ana(2), "Ana Voss speaks.");
    app.post_form("/v1/stories", build_form(b"no photo".to_vec(), &[("id", "one")])).assert_problem(415, "");
    assert_eq!(reader.poll_events(), NO_EVENTS);
    app.enqueue_story(build_story_form("one", &load_ana(2), "Ana Voss speaks again.")).json();
    app.wait_until_finished("/v1/stories/one");
    assert_eq!(reader.poll_events(), ["analysed one: Ana Voss (sure)"]);

    app.execute_sql("alter table mentions add check (text <> 'Ivo Falk')");
    app.enqueue_story(build_form(encode_jpeg(&create_blank_image()), &[("id", "one"), ("name", "Ivo Falk")])).json();
    assert_eq!(app.wait_until_finished("/v1/stories/one")["status"], "failed");
    assert_eq!(reader.poll_events(), ["failed one:"]);
    app.delete("/v1/stories/one");
    assert_eq!(reader.poll_events(), ["deleted one:"]);
    assert_eq!(app.list_items("/v1/events?cursor=4")[0]["data"]["status"], "deleted");
}

#[test]
fn learning_emits_events_only_when_sure_links_change() {
    let app = TestApp::start();
    app.add_portraits();
    app.run_learning();
    let mut reader = FeedReader::start_at_latest(&app);
    app.execute_sql("update faces set confidence = 0.91");
    assert_eq!(app.run_learning()["report"]["stories_rewritten"], 4);
    assert_eq!(reader.poll_events(), NO_EVENTS);

    let set_confidence = |confidence: f32| {
        let story_query = "select key from stories where id = 'bo-0'";
        app.execute_sql(&format!(
            "update faces set confidence = {confidence} where story_key = ({story_query});
             select emit_link_events(array({story_query}), {SURE_CONFIDENCE})"
        ))
    };
    set_confidence(SURE_CONFIDENCE);
    assert_eq!(reader.poll_events(), NO_EVENTS);
    set_confidence(SURE_CONFIDENCE.next_down());
    assert_eq!(reader.poll_events(), ["links_changed bo-0:"]);
    app.run_learning();
    assert_eq!(reader.poll_events(), ["links_changed bo-0: Bo Lind (sure)"]);

    // A more frequent alias becomes the display name, even in stories whose own rows do not change.
    for index in 0..3 {
        app.post_form(
            "/v1/stories",
            build_form(encode_jpeg(&create_blank_image()), &[("id", &format!("text-{index}")), ("name", "Bo Línd")]),
        )
        .json();
    }
    reader.poll_events();
    app.run_learning();
    assert_eq!(reader.poll_events(), format_portrait_events("bo", " Bo Línd (sure)"));
}

#[test]
fn edits_and_erasures_are_reflected_in_the_feed() {
    let app = TestApp::start();
    app.add_portraits();
    app.run_learning();
    let mut reader = FeedReader::start_at_latest(&app);
    let (ana_id, bo_id) = (app.get_first_person_id("ana-0"), app.get_first_person_id("bo-0"));
    let person_path = format!("/v1/people/{ana_id}");

    let edit = app.decide_first_face("ana-0", json!({"person_id": null}));
    assert_eq!(reader.poll_events(), format_portrait_events("ana", ""), "the rejection applies to the other frame");
    app.undo_edit(&edit).json();
    assert_eq!(reader.poll_events(), format_portrait_events("ana", " Ana Voss (sure)"));

    app.patch(&person_path, json!({"aliases": ["Queenie Voss"]})).json();
    assert_eq!(reader.poll_events(), NO_EVENTS);
    let edit = app.patch(&person_path, json!({"name": "Ana Berg"})).json();
    assert_eq!(reader.poll_events(), format_portrait_events("ana", " Ana Berg (sure)"));
    app.undo_edit(&edit).json();
    assert_eq!(reader.poll_events(), format_portrait_events("ana", " Ana Voss (sure)"));

    let edit = app.post(&format!("{person_path}/merge"), json!({"into": bo_id})).json();
    assert_eq!(reader.poll_events(), format_portrait_events("ana", " Bo Lind (sure)"));
    app.undo_edit(&edit).json();
    assert_eq!(reader.poll_events(), format_portrait_events("ana", " Ana Voss (sure)"));

    app.decide_first_face("ana-0", json!({"person_id": ana_id}));
    assert_eq!(reader.poll_events(), ["links_changed ana-0: Ana Voss (confirmed)"]);
    app.post(
        &format!("{person_path}/split"),
        json!({"face_ids": [app.get_story("ana-0")["faces"][0]["id"]], "name": "Mia Voss"}),
    )
    .json();
    assert_eq!(reader.poll_events(), ["links_changed ana-0: Mia Voss (confirmed)"]);

    assert!(app.list_items("/v1/events").to_string().contains("Lind"));
    assert_eq!(app.delete(&format!("/v1/people/{bo_id}")).status, 204);
    assert_eq!(reader.poll_events(), format_portrait_events("bo", ""));
    app.add_story("again", &load_bo(2), "Bo Lind speaks.");
    assert_eq!(reader.poll_events(), ["analysed again:"]);
    assert!(!app.list_items("/v1/events").to_string().contains("Lind"));
}

#[test]
fn next_run_emits_the_event_of_a_story_locked_during_a_rename() {
    let app = TestApp::start();
    app.add_portraits();
    app.run_learning();
    let mut reader = FeedReader::start_at_latest(&app);
    let mut lock_connection = app.execute_sql("begin; select from stories where id = 'ana-0' for no key update");
    app.patch(&format!("/v1/people/{}", app.get_first_person_id("ana-0")), json!({"name": "Ana Berg"})).json();
    assert_eq!(reader.poll_events(), ["links_changed ana-1: Ana Berg (sure)"]);
    block_on(lock_connection.execute("rollback")).unwrap();
    app.run_learning();
    assert_eq!(reader.poll_events(), ["links_changed ana-0: Ana Berg (sure)"]);
}

#[test]
fn cursor_skips_no_late_commit_and_expires_with_its_events() {
    let app = TestApp::start();
    let mut reader = FeedReader::start_at_latest(&app);
    let mut slow_connection =
        app.execute_sql("begin; insert into pending_events (kind, story_id) values ('story.deleted', 'slow')");
    app.add_story("quick", &create_blank_image(), "A wall.");
    assert_eq!(reader.poll_events(), ["analysed quick:"]);
    block_on(slow_connection.execute("commit")).unwrap();
    assert_eq!(reader.poll_events(), ["deleted slow:"]);

    // More events than one batch of id assignment.
    app.execute_sql(
        "insert into pending_events (kind, story_id) select 'story.deleted', n from generate_series(3, 25000) as n",
    );
    assert_eq!(FeedReader::start_at_latest(&app).cursor, "25000");
    let page = app.get("/v1/events?cursor=24997&limit=2").json();
    assert_eq!((pluck_field(&page["items"], "id"), &page["next"]), (json!([24998, 24999]), &json!("24999")));
    let page = app.get("/v1/events?cursor=24999&limit=1").json();
    assert_eq!((&page["items"][0]["data"]["story_id"], &page["next"]), (&json!("25000"), &Value::Null));

    app.execute_sql("update events set at = now() - case when id <= 12000 then interval '31 days' else '29 days' end");
    wait_until("old events are pruned", || app.count_rows("events") == 13_000);
    assert_eq!(app.list_items("/v1/events")[0]["id"], 12_001);
    assert_eq!(app.list_items("/v1/events?cursor=12000")[0]["id"], 12_001);
    app.get("/v1/events?cursor=11999").assert_problem(410, "30 days");
    app.get("/v1/events?cursor=25001").assert_problem(410, "another archive");
    app.get("/v1/events?cursor=-1").assert_problem(422, "cursor");
}
