//! Identifying faces, finding faces by name, illustrating text, listing pairs, and pagination.

use cutline_test_support::photos::{concat_horizontally, create_blank_image, load_ana, load_bo};
use serde_json::{Value, json};

use crate::support::{TestApp, get_faces_from_left, pluck_field};

fn start_with_learned_portraits() -> TestApp {
    let app = TestApp::start();
    app.add_portraits();
    app.run_learning();
    app
}

fn to_f64(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn identify_matches_only_known_faces_and_stores_nothing() {
    let app = TestApp::start();
    app.add_story("ana-0", &load_ana(0), "Ana Voss poses for a portrait.");
    let known_story = app.add_story("ana-1", &load_ana(1), "Ana Voss speaks.");

    let result = app.identify_faces(&concat_horizontally(&[load_bo(0), load_ana(2)]));
    let [unknown_face, ana_face] = get_faces_from_left(&result)[..] else { panic!("{result}") };
    assert_eq!(unknown_face["match"], json!(null));
    assert_eq!(ana_face["match"]["name"], "Ana Voss", "{result}");
    assert_eq!(ana_face["match"]["person_id"], known_story["links"][0]["person_id"]);
    assert_eq!(ana_face["candidates"][0], ana_face["match"]);
    assert_eq!(app.identify_faces(&create_blank_image())["faces"], json!([]));
    assert_eq!((app.count_rows("stories"), app.count_rows("faces"), app.count_photo_files()), (2, 2, 2));
}

#[test]
fn name_search_returns_faces_by_confidence_with_crops() {
    let app = start_with_learned_portraits();
    let faces = app.list_items("/v1/faces?name=Ana Voss");
    let [best, next] = &faces.as_array().unwrap()[..] else { panic!("{faces}") };
    assert!([best, next].iter().all(|face| face["story_id"].as_str().unwrap().starts_with("ana-")));
    assert!(to_f64(&best["confidence"]) >= to_f64(&next["confidence"]));
    for query in ["name=ÁNA VOSS", "name=voss", &format!("person_id={}", best["person_id"])] {
        assert_eq!(app.list_items(&format!("/v1/faces?{query}")), faces, "{query}");
    }
    for unknown_name in ["Mia Holm", "O'Brien %26 !x:*"] {
        assert_eq!(app.list_items(&format!("/v1/faces?name={unknown_name}")), json!([]));
    }

    let crop = app.get(best["url"].as_str().unwrap());
    assert_eq!(crop.get_header("content-type"), "image/jpeg");
    assert_eq!(app.get(best["url"].as_str().unwrap()).body, crop.body);
    let crop = image::load_from_memory(&crop.body).unwrap().into_rgb8();
    assert_eq!(app.identify_faces(&crop)["faces"][0]["match"]["name"], "Ana Voss");

    let person = app.get(&format!("/v1/people/{}", best["person_id"])).json();
    assert_eq!((&person["name"], &person["stories"], &person["faces"]), (&json!("Ana Voss"), &json!(2), &json!(2)));
    assert_eq!(app.list_items("/v1/people?name=voss"), json!([person]));
}

#[test]
fn illustrate_returns_the_best_faces_and_stores_nothing() {
    let app = start_with_learned_portraits();
    let text = "Bo Lind will meet Mia Holm in Oslo on Friday.";
    let names = app.post("/v1/illustrate", json!({"text": text, "limit": 1})).json()["names"].take();
    assert_eq!(pluck_field(&names, "text"), json!(["Bo Lind", "Mia Holm"]));
    assert_eq!(names[0]["faces"], app.list_items("/v1/faces?name=Bo Lind&limit=1"));
    assert!(names[0]["faces"][0]["story_id"].as_str().unwrap().starts_with("bo-"));
    assert_eq!((&names[1]["person_id"], &names[1]["faces"]), (&json!(null), &json!([])));
    assert_eq!((app.count_rows("stories"), app.count_rows("people")), (4, 2));
}

#[test]
fn pairs_link_each_person_to_their_cluster() {
    let app = start_with_learned_portraits();
    for story in [app.get_story("ana-0"), app.get_story("bo-0")] {
        let (link, cluster) = (&story["links"][0], &story["faces"][0]["cluster_id"]);
        let pair = &app.list_items(&format!("/v1/pairs?person_id={}", link["person_id"]))[0];
        assert_eq!((&pair["name"], &pair["cluster_id"]), (&link["name"], cluster));
        assert_eq!(&app.list_items(&format!("/v1/pairs?cluster_id={cluster}"))[0], pair);
        for field in ["p_face_given_name", "p_name_given_face"] {
            assert!((0.5..=1.0).contains(&to_f64(&pair[field])), "{pair}");
        }
        assert!((to_f64(&pair["p_joint"]) - to_f64(&pair["p_face_given_name"]) / 2.0).abs() < 1e-4, "{pair}");
    }
    assert_eq!(app.list_items("/v1/pairs?min_probability=0.5").as_array().unwrap().len(), 2);
    assert_eq!(app.list_items("/v1/pairs?min_support=2.5"), json!([]));
    assert_eq!(app.count_rows("face_clusters where 2 * face_count = (select sum(face_count) from face_clusters)"), 2);
}

#[test]
fn pagination_returns_the_same_items_as_one_page() {
    let app = start_with_learned_portraits();
    app.add_story("other-ana", &create_blank_image(), "The office of Ana Holm.");
    app.run_learning();
    for list_path in ["stories?", "people?", "people?name=ana", "faces?name=ana", "pairs?", "learning-runs?"] {
        let (mut items, mut cursor) = (Vec::new(), json!(""));
        while let Some(after) = cursor.as_str() {
            let mut page = app.get(&format!("/v1/{list_path}&limit=1&cursor={after}")).json();
            assert!(page["items"].as_array().unwrap().len() == 1 && items.len() < 10, "{list_path}: {page}");
            items.push(page["items"][0].take());
            cursor = page["next"].take();
        }
        assert!(items.len() >= 2, "{list_path}");
        assert_eq!(json!(items), app.list_items(&format!("/v1/{list_path}")), "{list_path}");
    }

    let first_page = app.get("/v1/stories?limit=2").json();
    assert_eq!(pluck_field(&first_page["items"], "id"), json!(["other-ana", "bo-1"]));
    app.delete("/v1/stories/bo-1");
    app.add_story("newer", &create_blank_image(), "");
    let remaining_items = app.list_items(&format!("/v1/stories?cursor={}", first_page["next"].as_str().unwrap()));
    assert_eq!(pluck_field(&remaining_items, "id"), json!(["bo-0", "ana-1", "ana-0"]));
}
