//! Changes to people, and the stability of their ids.

use serde_json::{Value, json};

use super::archive::GeneratedArchive;
use crate::support::{get_names_from_left, pluck_field};

#[test]
fn id_stays_with_its_face_when_a_namesake_becomes_more_frequent() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("first", "Robin Ashford", 10, 2);
    let person_id = archive.add_faces("faceless", &["Robin Ashford"], &[])["names"][0]["person_id"].take();
    archive.run_learning();
    archive.add_portraits_of("second", "Robin Ashford", 20, 6);
    archive.run_learning();
    let namesake_id = archive.get_first_person_id("second-0");
    assert!(archive.get_first_person_id("first-0") == person_id && namesake_id != person_id);

    archive.delete("/v1/stories/first-1");
    archive.run_learning();
    archive.patch("/v1/stories/first-0", json!({"caption": "Robin Ashford rows."})).json();
    archive.run_learning();
    assert_eq!(["first-0", "second-0"].map(|id| archive.get_first_person_id(id)), [person_id, namesake_id]);
}

#[test]
fn id_returns_when_a_run_reverses_a_merge() {
    let archive = GeneratedArchive::start();
    let person_id = archive.add_faces("faceless", &["Ana K. Voss"], &[])["names"][0]["person_id"].take();
    archive.add_portraits_of("ana", "Ana Voss", 10, 3);
    archive.run_learning();
    assert_eq!(archive.get_person(&person_id)["name"], "Ana Voss");
    archive.add_portraits_of("other", "Ana K. Voss", 20, 3);
    archive.run_learning();
    assert_eq!(archive.get_first_person_id("other-0"), person_id);
    assert_ne!(archive.get_first_person_id("ana-0"), person_id);
}

#[test]
fn decisions_made_during_a_merge_follow_its_undo() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("ana", "Ana Voss", 10, 3);
    archive.add_portraits_of("bo", "Bo Lind", 20, 2);
    let (ana_id, bo_id) = (archive.get_first_person_id("ana-0"), archive.get_first_person_id("bo-0"));
    let merge = archive.merge_people(&ana_id, &bo_id);
    archive.add_faces("later", &["Ana K. Voss"], &[10]);
    archive.run_learning();
    for id in ["ana-0", "later", "bo-0"] {
        archive.decide_first_face(id, json!({"person_id": bo_id}));
    }
    archive.undo_edit(&merge).json();
    archive.check_around_learning(|| {
        for (id, expected_id) in [("ana-0", &ana_id), ("later", &ana_id), ("bo-0", &bo_id)] {
            let links = archive.get_story(id)["links"].take();
            assert_eq!((&links[0]["person_id"], &links[0]["state"]), (expected_id, &json!("confirmed")), "{id}");
        }
        assert_eq!(archive.get_person(&bo_id)["aliases"], json!([]));
    });
}

#[test]
fn split_under_another_name_leaves_the_name_in_the_story() {
    let archive = GeneratedArchive::start();
    archive.add_faces("wrong", &["Ana Voss"], &[20]);
    let ana_id = archive.get_first_person_id("wrong");
    let request = json!({"face_ids": [archive.get_face_id("wrong", 0)], "name": "Mia Holm"});
    let split = archive.post(&format!("/v1/people/{ana_id}/split"), request).json();
    archive.add_portraits_of("ana", "Ana Voss", 10, 2);
    archive.check_around_learning(|| {
        assert_eq!(get_names_from_left(&archive.get_story("wrong")), ["Mia Holm"]);
        assert_eq!(["wrong", "ana-0"].map(|id| archive.get_first_person_id(id)), [ana_id.clone(), ana_id.clone()]);
        assert_eq!(archive.get_person(&split["person_id"])["aliases"], json!([]));
    });

    archive.add_faces("mia", &["Mia Holm"], &[20]);
    archive.undo_edit(&split).json();
    archive.check_around_learning(|| {
        assert_eq!(archive.get_first_person_id("mia"), split["person_id"]);
        assert_eq!(pluck_field(&archive.get_story("wrong")["names"], "person_id"), json!([ana_id]));
    });
}

#[test]
fn split_under_a_known_name_needs_a_choice() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("ana", "Ana Voss", 10, 2);
    archive.add_portraits_of("bo", "Bo Lind", 20, 1);
    let path = format!("/v1/people/{}/split", archive.get_first_person_id("ana-0"));
    let mut request = json!({"face_ids": [archive.get_face_id("ana-1", 0)], "name": "bo lind"});
    let problem: Value = serde_json::from_slice(&archive.post(&path, request.clone()).body).unwrap();
    assert_eq!((&problem["code"], &problem["person_id"]), (&json!("name_taken"), &archive.get_first_person_id("bo-0")));
    request["allow_namesake"] = true.into();
    assert_ne!(archive.post(&path, request).json()["person_id"], problem["person_id"]);
}

#[test]
fn previous_name_resolves_at_once_and_undo_reverts_only_the_name() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("ana", "Ana Voss", 10, 2);
    archive.run_learning();
    let person_id = archive.get_first_person_id("ana-0");
    let rename = archive.patch(&format!("/v1/people/{person_id}"), json!({"name": "Ana Berg", "aliases": []})).json();
    assert_eq!(rename["changes"], json!([{"field": "name", "before": "Ana Voss", "after": "Ana Berg"}]));
    assert_eq!(pluck_field(&archive.list_items("/v1/people?name=Ana Voss"), "id"), json!([person_id]));
    assert_eq!(archive.add_faces("faceless", &["Ana Voss"], &[])["names"][0]["person_id"], person_id);

    archive.add_portraits_of("later", "Ana K. Voss", 10, 2);
    archive.run_learning();
    archive.undo_edit(&rename).json();
    let person = archive.get_person(&person_id);
    assert_eq!(
        [&person["name"], &person["aliases"], &person["p_name"]],
        [&json!("Ana Voss"), &json!(["Ana K. Voss"]), &json!(1.0)]
    );
}

#[test]
fn removed_alias_stays_removed_until_undone() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("ana", "Thomas Holm", 10, 2);
    archive.add_portraits_of("alias", "Tom Holm", 10, 1);
    archive.run_learning();
    let person_id = archive.get_first_person_id("alias-0");
    let edit = archive.patch(&format!("/v1/people/{person_id}"), json!({"aliases": []})).json();
    archive.add_faces("faceless", &["Tom Holm"], &[]);
    archive.check_around_learning(|| {
        let person = archive.get_person(&person_id);
        assert_eq!((&person["aliases"], &person["stories"]), (&json!([]), &json!(3)));
    });
    archive.undo_edit(&edit).json();
    assert_eq!(archive.get_person(&person_id)["aliases"], json!(["Tom Holm"]));
}

#[test]
fn umlaut_spellings_are_one_person_unless_the_faces_clearly_differ() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("umlaut", "Ana Köhler", 10, 3);
    archive.add_portraits_of("plain", "Ana Kohler", 10, 2);
    archive.add_noisy_faces("hard", &["Ana Koehler"], &[10], 3.5);
    archive.add_portraits_of("first", "Bo Müller", 20, 2);
    archive.add_portraits_of("second", "Bo Mueller", 30, 2);
    archive.run_learning();
    archive.check_around_learning(|| {
        assert_eq!(archive.get_first_person_id("hard"), archive.get_first_person_id("umlaut-0"));
        assert_ne!(archive.get_first_person_id("first-0"), archive.get_first_person_id("second-0"));
    });
}

#[test]
fn external_id_is_checked_and_belongs_to_one_person() {
    let archive = GeneratedArchive::start();
    archive.add_faces("story", &["Ana Voss", "Bo Lind"], &[]);
    let [ana_id, bo_id] = [0, 1].map(|index| archive.get_story("story")["names"][index]["person_id"].take());
    let set_ids =
        |person_id: &Value, ids| archive.patch(&format!("/v1/people/{person_id}"), json!({"external_ids": ids}));
    set_ids(&ana_id, json!({"wikidata": "https://www.wikidata.org/wiki/Q42"})).json();
    assert_eq!(archive.get_person(&ana_id)["external_ids"], json!({"wikidata": "Q42"}));
    set_ids(&bo_id, json!({"wikidata": "q42"})).assert_problem(409, "Ana Voss");
    set_ids(&bo_id, json!({"wikidata": "banana"})).assert_problem(422, "Wikidata");

    let removal = set_ids(&ana_id, json!({})).json();
    set_ids(&bo_id, json!({"wikidata": "Q42"})).json();
    archive.undo_edit(&removal).assert_problem(409, "Bo Lind");
}

#[test]
fn variants_of_an_erased_name_store_no_face() {
    let archive = GeneratedArchive::start();
    archive.add_portraits_of("gus", "Gus Hale", 10, 2);
    archive.add_portraits_of("mia", "Mia Hale", 20, 2);
    assert_eq!(archive.delete(&format!("/v1/people/{}", archive.get_first_person_id("gus-0"))).status, 204);
    archive.add_faces("surname", &["Hale"], &[10]);
    archive.add_faces("initial", &["Gus K. Hale"], &[10]);
    archive.add_faces("relative", &["Hale"], &[20]);
    archive.check_around_learning(|| {
        assert_eq!(archive.count_rows("face_vectors where vector is not null"), 3);
        assert_eq!(get_names_from_left(&archive.get_story("relative")), ["Mia Hale"]);
    });
}

#[test]
fn stored_surname_follows_the_person_whom_it_nearly_always_means() {
    let archive = GeneratedArchive::start();
    archive.add_faces("faceless", &["Hale"], &[]);
    archive.add_portraits_of("gus", "Gus Hale", 10, 3);
    archive.add_portraits_of("surname", "Hale", 10, 4);
    archive.run_learning();
    assert_eq!(archive.get_first_person_id("faceless"), archive.get_first_person_id("gus-0"));
}
