//! Aliases, people who share a name, and editors' updates, merges and splits.

use cutline_test_support::photos::{create_blank_image, encode_jpeg, load_ana, load_bo};
use serde_json::{Value, json};

use crate::support::{TestApp, build_form, pluck_field};

fn add_story_with_name(app: &TestApp, id: &str, photo: &image::RgbImage, name: &str) {
    app.post_form("/v1/stories", build_form(encode_jpeg(photo), &[("id", id), ("name", name)])).json();
}

fn count_items(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn spelling_variants_resolve_to_one_person() {
    let app = TestApp::start();
    for given_name in ["", "Ana "] {
        let spellings =
            ["Köhler", "KÖHLER", "Ko\u{308}hler", "Koehler", "Kohler"].map(|name| format!("{given_name}{name}"));
        spellings
            .iter()
            .enumerate()
            .for_each(|(index, name)| add_story_with_name(&app, &index.to_string(), &load_ana(index % 3), name));
        app.run_learning();
        assert_eq!(count_items(&app.list_items("/v1/people")), 1);
        for query in spellings.iter().map(String::as_str).chain(["köh"]) {
            assert_eq!(count_items(&app.list_items(&format!("/v1/faces?name={query}"))), 5, "{query}");
        }
    }
}

#[test]
fn surname_alone_is_resolved_only_by_a_face() {
    let app = TestApp::start();
    for index in 0..2 {
        add_story_with_name(&app, &format!("mia-{index}"), &load_ana(index), "Mia Lind");
        add_story_with_name(&app, &format!("bo-{index}"), &load_bo(index), "Bo Lind");
    }
    [("her", load_ana(2)), ("him", load_bo(2)), ("faceless", create_blank_image())]
        .iter()
        .for_each(|(id, photo)| add_story_with_name(&app, id, photo, "Lind"));
    for _ in ["before learning", "after learning"] {
        let known_ids = [app.get_first_person_id("mia-0"), app.get_first_person_id("bo-0")];
        assert_eq!([app.get_first_person_id("her"), app.get_first_person_id("him")], known_ids);
        assert!(!known_ids.contains(&app.get_first_person_id("faceless")));
        app.run_learning();
    }
}

#[test]
fn namesakes_are_split_and_listed_separately() {
    let app = TestApp::start();
    for index in 0..3 {
        app.add_story(&format!("ana-{index}"), &load_ana(index), "Robin Ashford speaks.");
    }
    for index in 0..3 {
        app.add_story(&format!("bo-{index}"), &load_bo(index), "Robin Ashford speaks.");
    }
    app.run_learning();
    let (first_id, second_id) = (app.get_first_person_id("ana-0"), app.get_first_person_id("bo-0"));
    let mut person_ids =
        pluck_field(&app.list_items("/v1/faces?name=Robin Ashford"), "person_id").as_array().unwrap().clone();
    assert_eq!(person_ids.len(), 6);
    person_ids.dedup();
    assert!(person_ids.len() == 2 && person_ids.contains(&first_id) && person_ids.contains(&second_id));
}

#[test]
fn person_update_survives_learning_and_can_be_undone() {
    let app = TestApp::start();
    app.add_portraits();
    let (id, external_ids) = (app.get_first_person_id("ana-0"), json!({"wikidata": "Q42"}));
    let path = format!("/v1/people/{id}");
    let edit = app
        .patch(
            &path,
            json!({"name": "Ana Berg", "aliases": ["Ana Voss", "Queenie Berg"], "external_ids": external_ids}),
        )
        .json();
    add_story_with_name(&app, "alias", &create_blank_image(), "Queenie Berg");
    app.run_learning();
    let person = app.get(&path).json();
    assert_eq!((&person["name"], &person["external_ids"]), (&json!("Ana Berg"), &external_ids));
    assert_eq!((app.get_first_person_id("alias"), &app.get_story("ana-0")["links"][0]["name"]), (id, &person["name"]));
    assert_eq!(count_items(&app.list_items("/v1/faces?name=queenie")), 2);

    app.undo_edit(&edit).json();
    let person = app.get(&path).json();
    assert_eq!((&person["name"], &person["external_ids"]), (&json!("Ana Voss"), &json!({})));
}

#[test]
fn merge_survives_learning_and_can_be_undone() {
    let app = TestApp::start();
    app.add_portraits();
    app.run_learning();
    let (ana_id, bo_id) = (app.get_first_person_id("ana-0"), app.get_first_person_id("bo-0"));
    let merge = app.post(&format!("/v1/people/{bo_id}/merge"), json!({"into": ana_id})).json();
    assert_eq!(count_items(&app.list_items(&format!("/v1/faces?person_id={bo_id}"))), 4);
    app.post(&format!("/v1/people/{bo_id}/merge"), json!({"into": ana_id})).assert_problem(409, "one person");

    app.add_story("bo-0", &load_bo(0), "Bo Lind speaks again.");
    app.run_learning();
    assert_eq!(app.get(&format!("/v1/people/{bo_id}")).json()["id"], ana_id);
    assert_eq!((count_items(&app.list_items("/v1/people")), app.get_first_person_id("bo-0")), (1, ana_id.clone()));

    let rename = app.patch(&format!("/v1/people/{ana_id}"), json!({"name": "Ana Berg"})).json();
    app.undo_edit(&merge).assert_problem(409, "undo that one first");
    app.undo_edit(&rename).json();
    app.add_story("later", &create_blank_image(), "Bo Lind stays away.");
    app.undo_edit(&merge).json();
    assert_eq!(app.get_first_person_id("later"), bo_id);
    for _ in ["before learning", "after learning"] {
        assert_eq!(pluck_field(&app.list_items("/v1/faces?name=Bo Lind"), "person_id"), json!([bo_id, bo_id]));
        assert_eq!(app.get_first_person_id("ana-1"), ana_id);
        app.run_learning();
    }
}

#[test]
fn split_survives_learning_and_can_be_undone() {
    let app = TestApp::start();
    (0..3).for_each(|index| drop(app.add_story(&index.to_string(), &load_ana(index), "Ana Voss speaks.")));
    let (id, face) = (app.get_first_person_id("0"), app.get_story("2")["faces"][0]["id"].clone());
    app.post(&format!("/v1/people/{id}/split"), json!({"face_ids": [999]})).assert_problem(422, "not linked");
    let split = app.post(&format!("/v1/people/{id}/split"), json!({"face_ids": [face]})).json();
    for _ in ["before learning", "after learning"] {
        assert_eq!(
            [app.get_first_person_id("1"), app.get_first_person_id("2")],
            [id.clone(), split["person_id"].clone()]
        );
        assert_eq!(count_items(&app.list_items("/v1/people?name=Ana Voss")), 2);
        app.run_learning();
    }

    app.add_story("later", &load_ana(2), "Ana Voss speaks again.");
    app.undo_edit(&split).json();
    assert_eq!(pluck_field(&app.list_items("/v1/faces?name=Ana Voss"), "person_id"), json!([id, id, id, id]));
    assert_eq!(app.get(&format!("/v1/people/{}", split["person_id"])).json()["id"], id);
}

#[test]
fn id_of_a_person_merged_by_learning_still_resolves() {
    let app = TestApp::start();
    add_story_with_name(&app, "faceless", &create_blank_image(), "Ana K. Voss");
    let original_id = app.get_first_person_id("faceless");
    app.add_portraits();
    app.run_learning();
    assert_eq!(app.get_first_person_id("faceless"), app.get_first_person_id("ana-0"));
    assert_eq!(app.get(&format!("/v1/people/{original_id}")).json()["id"], app.get_first_person_id("ana-0"));
}
