//! Several editors at once: preconditions, repeated requests, and changes to people during ingest.

use std::thread;

use cutline::http::Scope;
use cutline_test_support::photos::{load_ana, load_bo};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Client, Response, TestApp, get_names_from_left, pluck_field};

fn send_with_headers(client: &Client, method: Method, path: &str, headers: &[(&str, &str)], body: Value) -> Response {
    let request = client.build_request(method, path).json(&body);
    Response::fetch(headers.iter().fold(request, |request, &(name, value)| request.header(name, value)))
}

fn get_etag(client: &Client, path: &str) -> String {
    client.get(path).get_header("etag").into()
}

#[test]
fn later_answer_about_a_face_fails_its_precondition() {
    let app = TestApp::start();
    let replica = app.start_replica();
    let other_editor = replica.create_client("desk", Scope::Write, None);
    let face_id = app.add_story("story", &load_ana(0), "Ana Voss speaks.")["faces"][0]["id"].take();
    let (path, etag) = (format!("/v1/faces/{face_id}/person"), get_etag(&app, "/v1/stories/story"));
    let headers = [("if-match", etag.as_str())];
    app.run_learning();

    let edit = send_with_headers(&other_editor, Method::PUT, &path, &headers, json!({"name": "Mia Holm"})).json();
    for (method, path, body) in [
        (Method::PUT, path.as_str(), json!({"person_id": null})),
        (Method::DELETE, &path, Value::Null),
        (Method::POST, "/v1/decisions", json!({"face_ids": [face_id], "name": "Ana Voss"})),
    ] {
        send_with_headers(&app, method, path, &headers, body).assert_problem(412, "has been changed");
    }
    assert_eq!(pluck_field(&app.list_items("/v1/edits?story_id=story"), "key"), json!(["desk"]));

    let etag = get_etag(&app, "/v1/stories/story");
    other_editor.undo_edit(&edit).json();
    let confirm =
        |etag: &str| send_with_headers(&app, Method::PUT, &path, &[("if-match", etag)], json!({"name": "Ana Voss"}));
    confirm(&etag).assert_problem(412, "has been changed");
    confirm(&format!("\"other\", W/{}", get_etag(&app, "/v1/stories/story"))).json();
}

#[test]
fn stale_change_to_a_person_fails_unless_only_a_run_intervened() {
    let app = TestApp::start();
    app.add_story("variant", &cutline_test_support::photos::create_blank_image(), "Ana K. Voss stays away.");
    app.add_portraits();
    let [variant, ana, bo] =
        ["variant", "ana-0", "bo-0"].map(|id| format!("/v1/people/{}", app.get_first_person_id(id)));
    let [variant_etag, ana_etag, bo_etag] = [&variant, &ana, &bo].map(|path| get_etag(&app, path));
    let rename =
        |path, etag| send_with_headers(&app, Method::PATCH, path, &[("if-match", etag)], json!({"name": "Eva Ek"}));
    app.run_learning();
    assert_eq!(rename(&variant, &variant_etag).json()["person_id"], app.get_first_person_id("ana-0"));
    rename(&ana, &ana_etag).assert_problem(412, "has been changed");
    rename(&variant, &variant_etag).assert_problem(412, "has been changed");

    let merge = json!({"into": app.get_first_person_id("ana-0")});
    send_with_headers(&app, Method::POST, &format!("{bo}/merge"), &[("if-match", &bo_etag)], merge).json();
    rename(&bo, &bo_etag).assert_problem(412, "has been changed");
    send_with_headers(&app, Method::DELETE, &bo, &[("if-match", &bo_etag)], Value::Null).assert_problem(412, "changed");
}

#[test]
fn repeated_request_makes_one_edit() {
    let app = TestApp::start();
    app.add_portraits();
    let (ana_id, bo_id) = (app.get_first_person_id("ana-0"), app.get_first_person_id("bo-0"));
    let bo_path = format!("/v1/people/{bo_id}");
    let etag = get_etag(&app, &bo_path);
    let headers = [("idempotency-key", "first"), ("if-match", &etag)];
    let merge =
        || send_with_headers(&app, Method::POST, &format!("{bo_path}/merge"), &headers, json!({"into": ana_id})).json();
    let merges = thread::scope(|scope| {
        let lock = app.execute_sql("begin; select from archive for update");
        let requests = [scope.spawn(merge), scope.spawn(merge)];
        app.wait_until_blocked(2);
        drop(lock);
        requests.map(|request| request.join().unwrap())
    });
    assert_eq!(merges, [merge(), merge()]);
    let undo = || {
        send_with_headers(
            &app,
            Method::POST,
            &format!("/v1/edits/{}/undo", merges[0]["id"]),
            &headers[..1],
            Value::Null,
        )
    };
    assert_eq!(undo().json(), undo().json());

    // These need no idempotency key.
    let confirm = || app.decide_first_face("ana-0", json!({"name": "Ana Voss"}));
    let rename = || app.patch(&bo_path, json!({"name": "Bo Berg"})).json();
    assert_eq!((confirm(), rename()), (confirm(), rename()));
    assert_eq!(app.count_rows("edits"), 3);
}

#[test]
fn merge_delays_only_the_stories_of_its_people() {
    let app = TestApp::start();
    app.add_story("bo", &load_bo(0), "Bo Lind speaks.");
    app.add_story("alias", &load_bo(1), "Ace Ekberg speaks.");
    let (bo_id, alias_id) = (app.get_first_person_id("bo"), app.get_first_person_id("alias"));
    thread::scope(|scope| {
        let lock = app.execute_sql("begin; select from stories where id = 'alias' for update");
        scope.spawn(|| app.post(&format!("/v1/people/{alias_id}/merge"), json!({"into": bo_id})).json());
        app.wait_until_blocked(1);
        let own_story = scope.spawn(|| app.add_story("own", &load_bo(2), "Ace Ekberg waves."));

        app.add_story("unrelated", &load_ana(0), "Ana Voss speaks.");
        app.decide_first_face("unrelated", json!({"name": "Ana Voss"}));
        assert_eq!(app.get("/v1/stories/own").status, 404);
        drop(lock);
        assert_eq!(get_names_from_left(&own_story.join().unwrap()), ["Bo Lind"]);
    });
}

#[test]
fn edit_log_shows_the_status_of_each_edit_and_can_be_filtered() {
    let app = TestApp::start();
    app.add_portraits();
    let other_editor = app.create_client("desk", Scope::Write, None);
    app.decide_first_face("ana-0", json!({"name": "Mia Holm"}));
    let rejection = other_editor.decide_first_face("ana-0", json!({"person_id": null}));
    app.undo_edit(&app.decide_first_face("ana-1", json!({"person_id": null}))).json();
    app.decide_first_face("bo-0", json!({"name": "Jo Orr"}));
    app.delete("/v1/stories/bo-0");

    let edits = app.list_items("/v1/edits");
    assert_eq!(pluck_field(&edits, "status"), json!(["obsolete", "undone", "active", "overruled"]));
    assert_eq!(edits[2]["changes"], json!([{"field": "person", "before": "Mia Holm", "after": null}]));
    assert_eq!(edits[1]["face_ids"], json!([app.get_story("ana-1")["faces"][0]["id"]]));
    let list_ids = |query: &str| pluck_field(&app.list_items(&format!("/v1/edits?{query}")), "id");
    assert_eq!(
        [list_ids("key=desk"), list_ids("story_id=ana-0&kind=reject")],
        [json!([rejection["id"]]), json!([rejection["id"]])]
    );
    assert_eq!(list_ids(&format!("before={}", rejection["at"].as_str().unwrap())), json!([edits[3]["id"]]));
    assert_eq!(list_ids(&format!("person_id={}", edits[3]["person_id"])), json!([edits[3]["id"]]));
}
