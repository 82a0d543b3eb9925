//! Decisions about faces, among namesakes, relatives and misspelt names.

use serde_json::{Value, json};

use super::archive::GeneratedArchive;
use crate::support::{get_names_from_left, pluck_field};

fn decide(archive: &GeneratedArchive, story_id: &str, face_index: usize, decision: Value) -> Value {
    archive.put(&format!("/v1/faces/{}/person", archive.get_face_id(story_id, face_index)), decision).json()
}

#[test]
fn confirming_a_namesake_keeps_both_people_and_their_ids() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("first", "Robin Ashford", 10, 5);
    archive.add_portraits_of("second", "Robin Ashford", 20, 3);
    archive.run_learning();
    let get_ids = || ["first-0", "first-4", "second-0", "second-2"].map(|id| archive.get_first_person_id(id));
    let expected_ids = get_ids();
    assert_ne!(expected_ids[0], expected_ids[2]);

    let edit = decide(&archive, "second-0", 0, json!({"person_id": expected_ids[2]}));
    archive.check_around_learning(|| assert_eq!(get_ids(), expected_ids));
    archive.undo_edit(&edit).json();
    archive.check_around_learning(|| assert_eq!(get_ids(), expected_ids));
}

#[test]
fn naming_a_son_leaves_the_stories_of_his_father() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("father", "Bo Lind", 10, 3);
    let father_id = archive.add_faces("both", &["Bo Lind"], &[10, 11])["names"][0]["person_id"].take();
    decide(&archive, "both", 1, json!({"name": "Bo Lind Jr."}));
    archive.check_around_learning(|| {
        assert_eq!(get_names_from_left(&archive.get_story("both")), ["Bo Lind", "Bo Lind Jr."]);
        let father = archive.get_person(&father_id);
        assert_eq!((&father["name"], &father["stories"]), (&json!("Bo Lind"), &json!(4)));
    });
}

#[test]
fn typed_name_outlasts_the_caption_and_undo_restores_the_person() {
    let archive = GeneratedArchive::start();
    let original_id = archive.add_faces("story", &["Tom Holm"], &[10])["names"][0]["person_id"].take();
    let edit = decide(&archive, "story", 0, json!({"name": "Thomas Holm"}));
    archive.check_around_learning(|| {
        let story = archive.get_story("story");
        assert_eq!(
            (get_names_from_left(&story), pluck_field(&story["names"], "text")),
            (vec!["Thomas Holm"], json!(["Tom Holm"]))
        );
    });
    archive.run_learning();
    archive.undo_edit(&edit).json();
    archive.check_around_learning(|| assert_eq!(archive.get_story("story")["links"][0]["person_id"], original_id));
}

#[test]
fn corrected_spelling_replaces_a_confirmed_typo() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("known", "Mia Holmberg", 20, 2);
    for (id, individual, typo, name) in
        [("new", 10, "Robnson Cnao", "Robinson Cano"), ("old", 20, "Mai Holmbreg", "Mia Holmberg")]
    {
        let person_id = archive.add_faces(id, &[typo], &[individual])["names"][0]["person_id"].take();
        decide(&archive, id, 0, json!({"person_id": person_id}));
        archive.replace_names(id, &[name]);
        archive.check_around_learning(|| {
            let story = archive.get_story(id);
            assert_eq!(
                (get_names_from_left(&story), pluck_field(&story["names"], "text")),
                (vec![name], json!([name]))
            );
            assert_eq!(story["links"][0]["state"], "confirmed");
        });
    }
    assert_eq!(archive.get_first_person_id("old"), archive.get_first_person_id("known-0"));
    assert_eq!(pluck_field(&archive.list_items("/v1/people"), "aliases"), json!([[], []]));

    let story = archive.replace_names("old", &["Mia Holmbreg"]);
    assert_eq!(get_names_from_left(&story), ["Mia Holmberg"], "a new typo renames nobody who has other stories");
}

#[test]
fn second_face_of_one_person_needs_a_choice() {
    let archive = GeneratedArchive::start();
    archive.add_faces("story", &["Ana Voss"], &[10, 20]);
    decide(&archive, "story", 0, json!({"name": "Ana Voss"}));
    let path = format!("/v1/faces/{}/person", archive.get_face_id("story", 1));
    archive.put(&path, json!({"name": "Ana Voss"})).assert_problem(409, "other_faces");

    for (choice, expected_names) in [("move", ["-", "Ana Voss"]), ("keep", ["Ana Voss", "Ana Voss"])] {
        let edit = archive.put(&path, json!({"name": "Ana Voss", "other_faces": choice})).json();
        archive.check_around_learning(|| assert_eq!(get_names_from_left(&archive.get_story("story")), expected_names));
        archive.undo_edit(&edit).json();
        assert_eq!(get_names_from_left(&archive.get_story("story")), ["Ana Voss", "-"]);
    }
}

#[test]
fn excluded_face_can_take_the_other_name_of_its_story() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("ana", "Ana Voss", 10, 2);
    let story = archive.add_faces("story", &["Ana Voss", "Bo Lind"], &[10]);
    let request = json!({"face_ids": [story["faces"][0]["id"]], "not_person_id": story["links"][0]["person_id"]});
    let edit = archive.post("/v1/decisions", request).json();
    archive.add_faces("story-2", &["Bo Lind", "Jo Orr"], &[20]);
    let other = archive.add_faces("other", &["Mia Holm", "Bo Lind"], &[20]);
    let request = json!({"face_ids": [other["faces"][0]["id"]], "not_person_id": other["names"][0]["person_id"]});
    archive.post("/v1/decisions", request).json();
    archive.check_around_learning(|| {
        let story = archive.get_story("story");
        assert_ne!(get_names_from_left(&story), ["Ana Voss"]);
        assert_eq!(
            (&story["faces"][0]["decision"], &story["faces"][0]["suggestion"]),
            (&json!("excluded"), &Value::Null)
        );
        assert_eq!(get_names_from_left(&archive.get_story("other")), ["Bo Lind"]);
    });
    archive.undo_edit(&edit).json();
    assert_eq!(get_names_from_left(&archive.get_story("story")), ["Ana Voss"]);
}

#[test]
fn faces_move_in_one_edit_or_not_at_all() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("ana", "Ana Voss", 10, 3);
    let face_ids = ["ana-1", "ana-2"].map(|id| archive.get_face_id(id, 0));
    archive
        .post("/v1/decisions", json!({"face_ids": [face_ids[0], 999], "name": "Mia Holm"}))
        .assert_problem(404, "999");
    archive.post("/v1/decisions", json!({"face_ids": [], "name": "Mia Holm"})).assert_problem(422, "face_ids");
    assert_eq!(archive.count_rows("edits"), 0);

    let edit = archive.post("/v1/decisions", json!({"face_ids": face_ids, "name": "Mia Holm"})).json();
    assert_eq!(edit["changes"], json!([{"field": "person", "before": "Ana Voss", "after": "Mia Holm"}]));
    let count_faces = || archive.list_items("/v1/faces?name=Mia Holm").as_array().unwrap().len();
    archive.check_around_learning(|| assert_eq!(count_faces(), 2));
    assert_eq!(pluck_field(&archive.get_story("ana-1")["names"], "text"), json!(["Ana Voss", "Mia Holm"]));
    archive.undo_edit(&edit).json();
    assert_eq!(count_faces(), 0);

    let request = json!({"face_ids": face_ids, "not_person_id": archive.get_first_person_id("ana-0")});
    archive.undo_edit(&archive.post("/v1/decisions", request).json()).json();
    assert_eq!(pluck_field(&archive.list_items("/v1/faces?name=Ana Voss"), "state"), json!(["sure", "sure", "sure"]));
}

#[test]
fn undo_withdraws_a_typed_name_from_the_stories_that_followed_it() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("surname", "Hale", 10, 3);
    archive.run_learning();
    let edit = decide(&archive, "surname-0", 0, json!({"name": "Gus Hale"}));
    archive.run_learning();
    assert_eq!(get_names_from_left(&archive.get_story("surname-2")), ["Gus Hale"]);
    archive.undo_edit(&edit).json();
    archive.check_around_learning(|| {
        assert!((0..3).all(|index| get_names_from_left(&archive.get_story(&format!("surname-{index}"))) == ["Hale"]));
    });
}
