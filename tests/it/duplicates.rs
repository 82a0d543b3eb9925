//! The list of likely duplicate people, and dismissals.

use cutline_test_support::photos::{create_blank_image, encode_jpeg, load_ana, load_bo};
use serde_json::{Value, json};

use crate::{
    name_search::add_person,
    support::{TestApp, build_form},
};

/// The two names and the reason of each duplicate.
fn list_duplicates(app: &TestApp) -> Value {
    let summarize = |item: &Value| json!([item["person"]["name"], item["into"]["name"], item["reason"]]);
    app.list_items("/v1/duplicates").as_array().unwrap().iter().map(summarize).collect()
}

fn add_unpictured_person(app: &TestApp, name: &str) -> Value {
    add_person(app, name, &create_blank_image(), name)
}

fn merge_people(app: &TestApp, source_id: &Value, target_id: &Value) {
    app.post(&format!("/v1/people/{source_id}/merge"), json!({"into": target_id})).json();
}

#[test]
fn surnames_and_near_spellings_are_paged_most_likely_first() {
    let app = TestApp::start();
    for name in ["Voss", "Ana Voss", "Mia Holm", "Mia Halm", "Bo Lind"] {
        add_unpictured_person(&app, name);
    }
    assert_eq!(list_duplicates(&app), json!([["Mia Halm", "Mia Holm", "spelling"], ["Voss", "Ana Voss", "surname"]]));

    let first_page = app.get("/v1/duplicates?limit=1").json();
    let last_page = app.get(&format!("/v1/duplicates?limit=1&cursor={}", first_page["next"].as_str().unwrap())).json();
    assert_eq!(json!([first_page["items"][0], last_page["items"][0]]), app.list_items("/v1/duplicates"));
    assert_eq!((&last_page["next"], &last_page["items"][0]["similarity"]), (&json!(null), &json!(null)));
}

#[test]
fn same_face_under_two_names_is_listed_until_it_is_merged() {
    let app = TestApp::start();
    app.add_portraits();
    let other_id = add_person(&app, "mia", &load_ana(2), "Mia Holm");
    for (story_id, name) in [("ana-0", "Ana Voss"), ("ana-1", "Ana Voss"), ("mia", "Mia Holm")] {
        app.decide_first_face(story_id, json!({"name": name}));
    }
    app.run_learning();
    assert_eq!(list_duplicates(&app), json!([["Mia Holm", "Ana Voss", "face"]]));
    assert!(app.list_items("/v1/duplicates")[0]["similarity"].as_f64().unwrap() > 0.45);

    merge_people(&app, &other_id, &app.get_first_person_id("ana-0"));
    assert_eq!(list_duplicates(&app), json!([]));
}

#[test]
fn near_spelling_with_a_different_face_is_not_listed() {
    let app = TestApp::start();
    add_person(&app, "ana", &load_ana(0), "Ana Voss");
    add_person(&app, "other", &load_bo(0), "Ana Ross");
    assert_eq!(list_duplicates(&app), json!([]));
}

#[test]
fn people_whom_one_story_names_are_not_listed() {
    let app = TestApp::start();
    add_unpictured_person(&app, "Ana Voss");
    add_unpictured_person(&app, "Ana Ross");
    assert_eq!(list_duplicates(&app), json!([["Ana Ross", "Ana Voss", "spelling"]]));
    let form = build_form(encode_jpeg(&create_blank_image()), &[("name", "Ana Voss"), ("name", "Ana Ross")]);
    app.post_form("/v1/stories", form).json();
    assert_eq!(list_duplicates(&app), json!([]));
}

#[test]
fn people_with_different_external_ids_are_not_listed() {
    let app = TestApp::start();
    for (name, wikidata_id) in [("Ana Voss", "Q1"), ("Ana Ross", "Q2")] {
        let path = format!("/v1/people/{}", add_unpictured_person(&app, name));
        app.patch(&path, json!({"external_ids": {"wikidata": wikidata_id}})).json();
    }
    assert_eq!(list_duplicates(&app), json!([]));
}

#[test]
fn split_people_are_not_listed() {
    let app = TestApp::start();
    let person_ids = [0, 1].map(|index| add_person(&app, &index.to_string(), &load_ana(index), "Ana Voss"));
    let face_id = &app.get_story("1")["faces"][0]["id"];
    app.post(&format!("/v1/people/{}/split", person_ids[0]), json!({"face_ids": [face_id]})).json();
    assert_eq!(app.list_items("/v1/people").as_array().unwrap().len(), 2);
    assert_eq!(list_duplicates(&app), json!([]));
}

#[test]
fn erased_person_is_not_listed() {
    let app = TestApp::start();
    add_unpictured_person(&app, "Ana Voss");
    let person_id = add_unpictured_person(&app, "Ana Ross");
    assert_eq!(app.delete(&format!("/v1/people/{person_id}")).status, 204);
    assert_eq!(list_duplicates(&app), json!([]));
}

#[test]
fn dismissal_survives_a_merge_and_can_be_undone() {
    let app = TestApp::start();
    let [voss_id, ross_id, other_id] =
        ["Ana Voss", "Ana Ross", "Ana Vosse"].map(|name| add_unpictured_person(&app, name));
    for _ in ["first request", "repeated request"] {
        assert_eq!(app.put(&format!("/v1/duplicates/{other_id}/{ross_id}/dismissal"), Value::Null).status, 204);
    }
    assert_eq!(list_duplicates(&app).as_array().unwrap().len(), 2);
    merge_people(&app, &other_id, &voss_id);
    assert_eq!(list_duplicates(&app), json!([]));

    assert_eq!(app.delete(&format!("/v1/duplicates/{ross_id}/{voss_id}/dismissal")).status, 204);
    assert_eq!(list_duplicates(&app), json!([["Ana Ross", "Ana Voss", "spelling"]]));
}

#[test]
fn dismissal_requires_two_known_people() {
    let app = TestApp::start();
    let id = add_unpictured_person(&app, "Ana Voss");
    app.put(&format!("/v1/duplicates/{id}/{id}/dismissal"), Value::Null).assert_problem(409, "one person");
    app.put(&format!("/v1/duplicates/{id}/999/dismissal"), Value::Null).assert_problem(404, "no person");
}
