//! Finding people by an inexact name, in the lists of people and of faces and in `illustrate`.

use cutline_test_support::photos::{create_blank_image, encode_jpeg, load_ana, load_bo};
use image::RgbImage;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Response, TestApp, build_form, pluck_field};

/// Posts a story that has only `name`, and returns the person's id.
pub fn add_person(app: &TestApp, story_id: &str, photo: &RgbImage, name: &str) -> Value {
    let form = build_form(encode_jpeg(photo), &[("id", story_id), ("name", name)]);
    app.post_form("/v1/stories", form).json()["names"][0]["person_id"].clone()
}

/// Returns the `name` of each item that `/v1/people` or `/v1/faces` finds.
fn search_names(app: &TestApp, resource: &str, name: &str) -> Value {
    let request = app.build_request(Method::GET, &format!("/v1/{resource}")).query(&[("name", name)]);
    pluck_field(&Response::fetch(request).json()["items"], "name")
}

fn illustrate_name(app: &TestApp, name: &str) -> Value {
    let mut names = app.post("/v1/illustrate", json!({"text": format!("{name} speaks in Oslo.")})).json();
    assert_eq!(names["names"][0]["text"], name);
    names["names"][0].take()
}

#[test]
fn illustrate_finds_another_transliteration() {
    let app = TestApp::start();
    let person_id = add_person(&app, "ana", &load_ana(0), "Ana Koehler");
    let name = illustrate_name(&app, "Ana Köhler");
    assert_eq!((&name["person_id"], pluck_field(&name["faces"], "story_id")), (&person_id, json!(["ana"])));
    assert_eq!(name["faces"], app.list_items("/v1/faces?name=Ana Köhler"));
}

#[test]
fn illustrate_does_not_take_a_similar_name() {
    let app = TestApp::start();
    add_person(&app, "ana", &load_ana(0), "Ana Voss");
    for name in ["Ana Ross", "Mia Voss", "Ana Vossberg"] {
        assert_eq!(illustrate_name(&app, name)["person_id"], json!(null), "{name}");
    }
}

#[test]
fn pictured_person_is_listed_before_an_exact_match_without_faces() {
    let app = TestApp::start();
    add_person(&app, "empty", &create_blank_image(), "George Voss");
    add_person(&app, "pictured", &load_bo(0), "George W. Voss");
    assert_eq!(search_names(&app, "people", "george voss"), json!(["George W. Voss", "George Voss"]));
    assert_eq!(search_names(&app, "faces", "george voss"), json!(["George W. Voss"]));
}

#[test]
fn exact_match_with_faces_excludes_the_faces_of_other_people() {
    let app = TestApp::start();
    add_person(&app, "ana", &load_ana(0), "Ana Voss");
    add_person(&app, "other", &load_bo(0), "Ana K. Voss");
    assert_eq!(search_names(&app, "faces", "Ana Voss"), json!(["Ana Voss"]));
    assert_eq!(search_names(&app, "people", "Ana Voss"), json!(["Ana Voss", "Ana K. Voss"]));
}

#[test]
fn index_finds_every_kind_of_inexact_name() {
    let app = TestApp::start();
    let cases: [(&str, &[&str]); 7] = [
        ("Pat O’Brien", &["brien", "obrien", "o'brien", "Pat O Brien"]),
        ("Mia Dell'Orto", &["orto", "dell orto"]),
        ("Omar al-Rashid", &["rashid", "alrashid", "Omar Rashid", "Omar el-Rashid"]),
        ("Jean-Luc van der Berg", &["jeanluc", "vanderberg", "Berg, Jean Luc"]),
        ("Samuel Müller", &["Samiel Mueller", "Nüller", "mül"]),
        ("Анна Белова", &["Анна Билова", "министр Белова"]),
        ("Ana Voss", &["Ana Vass", "Ana Boss", "Ana Vsos", "Anna Voss", "Voss Ana", "President Voss", "Voss (MP)"]),
    ];
    for (index, (name, _)) in cases.iter().enumerate() {
        add_person(&app, &index.to_string(), &create_blank_image(), name);
    }
    for (name, queries) in cases {
        for query in queries {
            assert_eq!(search_names(&app, "people", query), json!([name]), "{query}");
        }
    }
}

#[test]
fn faces_are_found_despite_a_title_or_a_typo() {
    let app = TestApp::start();
    app.add_portraits();
    for query in ["President Voss", "former deputy prime minister Ana Voss", "Statsminister Ana Vass", "Ama Voss"] {
        assert_eq!(search_names(&app, "faces", query), json!(["Ana Voss", "Ana Voss"]), "{query}");
    }
}

#[test]
fn removed_alias_matches_nothing() {
    let app = TestApp::start();
    let person_id = add_person(&app, "ana", &load_ana(0), "Ana Voss");
    app.patch(&format!("/v1/people/{person_id}"), json!({"aliases": ["Mia Holm"]})).json();
    assert_eq!(search_names(&app, "people", "Mia Holm"), json!(["Ana Voss"]));
    app.execute_sql("update aliases set is_removed = true, is_default = false where text = 'Mia Holm'");
    for query in ["Mia Holm", "holm", "Mia Halm"] {
        assert_eq!(search_names(&app, "people", query), json!([]), "{query}");
    }
    assert_eq!(illustrate_name(&app, "Mia Holm")["person_id"], json!(null));
}

#[test]
fn query_syntax_in_a_name_is_text() {
    let app = TestApp::start();
    add_person(&app, "ana", &create_blank_image(), "Ana Voss");
    for query in [r"ʼ\'", "ʼ  ' | !x:*", "ŉ ǃ ǀ", ", x", &"x ".repeat(100), &"ü".repeat(200)] {
        assert_eq!(search_names(&app, "people", query), json!([]), "{query}");
    }
}
