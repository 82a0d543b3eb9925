//! Editors' decisions about faces and clusters, and the review queue.

use cutline_test_support::photos::{concat_horizontally, load_ana, load_bo};
use serde_json::{Value, json};

use crate::support::{TestApp, get_faces_from_left, get_names_from_left, pluck_field};

fn format_linked_names(app: &TestApp, story_id: &str) -> String {
    get_names_from_left(&app.get_story(story_id)).join(", ")
}

#[test]
fn rejection_survives_learning_a_restart_and_a_caption_correction() {
    let app = TestApp::start();
    app.add_portraits();
    let edit = app.decide_first_face("ana-0", json!({"person_id": null}));
    assert_eq!((&edit["kind"], &edit["story_id"]), (&json!("reject"), &json!("ana-0")));
    assert_eq!(format_linked_names(&app, "ana-0"), "-");

    app.run_learning();
    let app = app.restart();
    let story = app.add_story("ana-0", &load_ana(0), "Ana Voss speaks in Bergen.");
    assert_eq!((&story["links"], &story["faces"][0]["decision"]), (&json!([]), &json!("rejected")));

    assert_eq!(app.delete(&format!("/v1/faces/{}/person", edit["face_id"])).status, 204);
    assert_eq!(format_linked_names(&app, "ana-0"), "Ana Voss");
    assert_eq!(app.list_items("/v1/edits")[0]["undone_by"], edit["key"]);
}

#[test]
fn decisions_do_not_apply_to_a_replacement_photo() {
    let app = TestApp::start();
    app.add_story("story", &load_ana(0), "Ana Voss speaks.");
    app.decide_first_face("story", json!({"person_id": null}));
    assert_eq!(get_names_from_left(&app.add_story("story", &load_ana(1), "Ana Voss speaks.")), ["Ana Voss"]);
}

#[test]
fn naming_a_face_applies_immediately_and_can_be_undone_in_steps() {
    let app = TestApp::start();
    app.add_story("plain", &load_ana(0), "A speech in Oslo.");
    let first_edit = app.decide_first_face("plain", json!({"name": "Ana Voss"}));
    assert_eq!(app.get_story("plain")["links"][0]["state"], "confirmed");
    assert_eq!(app.identify_faces(&load_ana(1))["faces"][0]["match"]["name"], "Ana Voss");

    let second_edit = app.decide_first_face("plain", json!({"name": "Mia Lind"}));
    app.run_learning();
    assert_eq!(
        pluck_field(&app.add_story("plain", &load_ana(0), "A speech in Bergen.")["names"], "text"),
        json!(["Mia Lind"])
    );
    app.undo_edit(&second_edit).json();
    assert_eq!(format_linked_names(&app, "plain"), "Ana Voss");
    app.undo_edit(&first_edit).json();
    assert_eq!(app.get_story("plain")["names"], json!([]));
    assert_eq!(app.identify_faces(&load_ana(1))["faces"][0]["match"], Value::Null);
    app.undo_edit(&first_edit).assert_problem(409, "undone already");
}

#[test]
fn decision_constrains_the_other_face_and_every_method() {
    let app = TestApp::start();
    let story = app.add_story("pair", &concat_horizontally(&[load_ana(0), load_bo(0)]), "Ana Voss and Bo Lind meet.");
    let left_face_id = get_faces_from_left(&story)[0]["id"].clone();
    app.put(&format!("/v1/faces/{left_face_id}/person"), json!({"name": "Bo Lind"})).json();
    for method in ["default", "pham", "guillaumin", "berg"] {
        app.post("/v1/learning-runs", json!({"method": method})).json();
        assert!(format_linked_names(&app, "pair").starts_with("Bo Lind"), "{method}");
    }
    app.run_learning();
    assert_eq!(format_linked_names(&app, "pair"), "Bo Lind, Ana Voss");
    assert_eq!(app.get_story("pair")["names"].as_array().unwrap().len(), 2);
}

#[test]
fn correcting_one_of_ten_faces_does_not_change_the_others() {
    let app = TestApp::start();
    for index in 0..10 {
        let photo = image::imageops::brighten(&load_ana(index % 3), index as i32);
        app.add_story(&index.to_string(), &photo, "Ana Voss speaks.");
    }
    app.run_learning();
    for decision in [json!({"person_id": null}), json!({"name": "Mia Lind"})] {
        app.decide_first_face("0", decision);
        app.run_learning();
        assert!((1..10).all(|index| format_linked_names(&app, &index.to_string()) == "Ana Voss"));
    }
}

#[test]
fn rejection_applies_to_similar_faces() {
    let app = TestApp::start();
    app.add_story("first", &load_ana(0), "Bo Lind speaks.");
    app.decide_first_face("first", json!({"person_id": null}));
    assert_eq!(get_names_from_left(&app.add_story("second", &load_ana(1), "Bo Lind listens.")), ["-"]);
    app.run_learning();
    assert_eq!(format_linked_names(&app, "second"), "-");
}

#[test]
fn rejection_does_not_apply_to_the_person_in_a_corrected_caption() {
    let app = TestApp::start();
    app.add_story("wrong", &load_bo(0), "Ana Voss speaks.");
    app.decide_first_face("wrong", json!({"person_id": null}));
    app.add_story("wrong", &load_bo(0), "Bo Lind speaks.");
    app.add_story("later", &load_bo(1), "Bo Lind waves.");
    for _ in ["before learning", "after learning"] {
        assert_eq!(pluck_field(&app.get_story("later")["links"], "name"), json!(["Bo Lind"]));
        app.run_learning();
    }
}

#[test]
fn unnamed_cluster_can_be_named_in_one_edit() {
    let app = TestApp::start();
    (0..3).for_each(|index| drop(app.add_story(&index.to_string(), &load_ana(index), "A speech.")));
    app.add_story("once", &load_bo(0), "A speech.");
    app.run_learning();
    let clusters = app.list_items("/v1/clusters");
    assert_eq!(pluck_field(&clusters, "faces"), json!([3]));

    let edit = app.put(&format!("/v1/clusters/{}/person", clusters[0]["id"]), json!({"name": "Ana Voss"})).json();
    assert_eq!(
        pluck_field(&app.list_items("/v1/faces?name=voss"), "state"),
        json!(["confirmed", "confirmed", "confirmed"])
    );
    assert_eq!(app.list_items("/v1/clusters"), json!([]));
    app.undo_edit(&edit).json();
    assert_eq!(
        (app.list_items("/v1/faces?name=voss"), pluck_field(&app.list_items("/v1/clusters"), "faces")),
        (json!([]), json!([3]))
    );
}

#[test]
fn cluster_of_blurred_faces_is_not_listed() {
    let app = TestApp::start();
    (0..3).for_each(|index| {
        drop(app.add_story(&index.to_string(), &image::imageops::blur(&load_bo(index), 4.0), "A speech."))
    });
    app.run_learning();
    assert_eq!(
        (app.count_rows("face_clusters where is_unnamed and face_count > 1"), app.list_items("/v1/clusters")),
        (1, json!([]))
    );
}

#[test]
fn unnamed_face_gains_a_suggestion_from_later_stories() {
    let app = TestApp::start();
    assert_eq!(app.add_story("early", &load_ana(2), "A speech.")["faces"][0]["suggestion"], Value::Null);
    app.add_portraits();
    app.run_learning();
    let story = app.get_story("early");
    assert_eq!((&story["faces"][0]["suggestion"]["name"], &story["links"]), (&json!("Ana Voss"), &json!([])));
}

#[test]
fn swapped_caption_is_first_in_the_review_queue_until_decided() {
    let app = TestApp::start();
    app.add_portraits();
    app.add_story("unnamed", &load_ana(2), "A speech.");
    app.add_story(
        "swapped",
        &concat_horizontally(&[load_ana(2), load_bo(2)]),
        "Bo Lind, left, greets Ana Voss, right.",
    );
    app.run_learning();
    assert_eq!(pluck_field(&app.get_story("swapped")["links"], "state"), json!(["unsure", "unsure"]));
    let queue = app.list_items("/v1/review");
    assert_eq!((&queue[0]["reason"], &queue[1]["story_id"]), (&json!("conflict"), &json!("swapped")));

    app.put(&format!("/v1/faces/{}/person", queue[0]["face_id"]), json!({"person_id": queue[0]["person_id"]})).json();
    assert!(!pluck_field(&app.list_items("/v1/review"), "face_id").as_array().unwrap().contains(&queue[0]["face_id"]));
}

#[test]
fn invalid_decisions_are_rejected() {
    let app = TestApp::start();
    let path =
        format!("/v1/faces/{}/person", app.add_story("story", &load_ana(0), "Ana Voss speaks.")["faces"][0]["id"]);
    app.put(&path, json!({})).assert_problem(422, "person_id");
    app.put(&path, json!({"name": " "})).assert_problem(422, "no letters");
    app.put(&path, json!({"person_id": 999})).assert_problem(404, "no person");
    app.put("/v1/faces/999/person", json!({"name": "Bo Lind"})).assert_problem(404, "no face");
    assert_eq!(app.count_rows("edits"), 0);
}
