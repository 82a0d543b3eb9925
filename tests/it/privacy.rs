//! Erasing a person, and lifting the erasure.

use cutline_test_support::photos::{concat_horizontally, load_ana, load_bo};
use serde_json::{Value, json};

use crate::support::{TestApp, get_names_from_left, pluck_field};

const PAIR_CAPTION: &str = "Ana Voss, left, greets Bo Lind, right.";

/// Asserts that only Bo's three faces remain.
fn assert_ana_is_erased(app: &TestApp) {
    assert_eq!(app.count_rows("face_vectors where vector is not null"), 3);
    assert_eq!(app.count_rows("face_crops"), 0);
    assert_eq!(
        (app.list_items("/v1/faces?name=Ana Voss"), pluck_field(&app.list_items("/v1/people"), "name")),
        (json!([]), json!(["Bo Lind"]))
    );
    assert_eq!(get_names_from_left(&app.get_story("pair")), ["Bo Lind"]);
    assert_eq!(app.identify_faces(&load_ana(0))["faces"][0]["match"], Value::Null);
}

#[test]
fn erased_person_is_excluded_until_the_erasure_is_lifted() {
    let app = TestApp::start();
    app.add_story("before", &load_ana(1), "A speech.");
    app.add_portraits();
    let pair_photo = concat_horizontally(&[load_ana(2), load_bo(2)]);
    app.add_story("pair", &pair_photo, PAIR_CAPTION);
    let (person_id, crop_url) =
        (app.get_first_person_id("ana-0"), app.get_story("ana-0")["faces"][0]["url"].as_str().unwrap().to_owned());
    assert_eq!(app.get(&crop_url).get_header("content-type"), "image/jpeg");

    assert_eq!(app.delete(&format!("/v1/people/{person_id}")).status, 204);
    assert_ana_is_erased(&app);
    app.get(&crop_url).assert_problem(404, "no face");
    app.get(&format!("/v1/people/{person_id}")).assert_problem(404, "no person");
    assert_eq!(app.get_first_person_id("ana-0"), Value::Null);

    app.add_story("pair", &pair_photo, "Ana Voss and Bo Lind meet.");
    assert_eq!(app.delete("/v1/stories/ana-0").status, 204);
    app.add_story("under another id", &load_ana(0), "A speech.");
    app.add_story("new photo", &load_ana(2), "Ana Voss speaks.");
    app.run_learning();
    let app = app.restart();
    assert_ana_is_erased(&app);
    assert_eq!(pluck_field(&app.list_items("/v1/pairs"), "name"), json!(["Bo Lind"]));
    let face_id = app.get_story("bo-0")["faces"][0]["id"].clone();
    app.put(&format!("/v1/faces/{face_id}/person"), json!({"name": "Ana Voss"})).assert_problem(409, "erased");

    assert_eq!(pluck_field(&app.list_items("/v1/erasures"), "person_id"), json!([person_id]));
    assert_eq!(app.delete(&format!("/v1/erasures/{person_id}")).status, 204);
    assert_eq!(get_names_from_left(&app.wait_until_finished("/v1/stories/ana-1")), ["Ana Voss"]);
    assert_eq!(get_names_from_left(&app.wait_until_finished("/v1/stories/pair")), ["Ana Voss", "Bo Lind"]);
    app.delete(&format!("/v1/erasures/{person_id}")).assert_problem(404, "not erased");
}
