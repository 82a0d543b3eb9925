//! Delivery of versioned ninjs and NewsML-G2 items, and the ninjs export.

use std::thread;

use cutline_test_support::photos::{concat_horizontally, encode_jpeg, load_ana, load_bo};
use reqwest::{
    Method,
    multipart::{Form, Part},
};
use serde_json::{Value, json};

use super::{
    fixtures::{build_news_item, build_news_message, get_exported_names, list_story_ids},
    photo_host::PhotoHost,
};
use crate::support::{Response, TestApp, get_faces_from_left, get_names_from_left, pluck_field};

const ITEMS_PATH: &str = "/v1/feeds/wire/items";

fn build_picture(uri: &str, version: u32, href: &str, caption: &str) -> Value {
    json!({
        "name": uri, "uri": uri, "type": "picture", "version": version.to_string(),
        "descriptions": [{"role": "caption", "value": caption}],
        "renditions": [
            {"name": "thumbnail", "href": format!("{href}.small"), "width": 50, "height": 60},
            {"name": "main", "href": href, "width": 500, "height": 600},
        ],
    })
}

fn build_article(uri: &str, version: u32, pictures: &[&Value]) -> Value {
    json!({"uri": uri, "type": "text", "version": version.to_string(), "associations": pictures})
}

fn build_withdrawal(uri: &str, version: u32, status: &str) -> Value {
    json!({"uri": uri, "version": version.to_string(), "pubStatus": status})
}

/// Returns the `outcome` of each picture or withdrawal in `item`.
#[track_caller]
fn deliver_item(app: &TestApp, item: &Value) -> Value {
    pluck_field(&app.post(ITEMS_PATH, item.clone()).json()["items"], "outcome")
}

fn start_app_with_host() -> (TestApp, PhotoHost) {
    let host = PhotoHost::start();
    (TestApp::start_with(|config| host.allow_in(config)), host)
}

#[test]
fn ninjs_picture_round_trips_with_its_sure_links() {
    let (app, host) = start_app_with_host();
    let caption = "Ana Voss and Bo Lind meet.";
    let item = build_article("urn:a", 1, &[&build_picture("urn:p", 1, &host.get_url("both.jpg"), caption)]);
    let result = app.post(ITEMS_PATH, item).json()["items"][0].take();
    let story_id = "feed:wire:urn:p";
    assert_eq!([&result["id"], &result["rendition"], &result["story"]["caption"]], [story_id, "main", caption]);
    assert_eq!(pluck_field(&result["story"]["links"], "state"), json!(["unsure", "unsure"]));
    assert_eq!(get_exported_names(&app, story_id), json!([]));

    let right_face_id = &get_faces_from_left(&result["story"])[1]["id"];
    app.put(&format!("/v1/faces/{right_face_id}/person"), json!({"name": "Ana Voss"})).json();
    app.add_portraits();
    app.run_learning();
    let [ana_id, bo_id] = ["ana-0", "bo-0"].map(|id| app.get_first_person_id(id).to_string());
    app.patch(&format!("/v1/people/{ana_id}"), json!({"external_ids": {"wikidata": "Q1"}})).json();
    let export_ninjs = |version| app.get(&format!("/v1/stories/{story_id}/ninjs?version={version}")).json();
    let href = format!("{}/v1/stories/feed%3Awire%3Aurn%3Ap/image", app.url);
    assert_eq!(
        export_ninjs(3)["people"],
        json!([
            {"name": "Bo Lind", "rel": "depicts", "uri": format!("urn:cutline:person:{bo_id}"), "literal": bo_id},
            {"name": "Ana Voss", "rel": "depicts", "uri": "http://www.wikidata.org/entity/Q1", "literal": ana_id},
        ])
    );
    assert_eq!(
        export_ninjs(2)["renditions"],
        json!([{"name": "original", "href": href, "contenttype": "image/jpeg", "width": 512, "height": 320}])
    );
    assert_eq!(pluck_field(&export_ninjs(1)["person"], "code"), json!([bo_id, "Q1"]));

    // Each ninjs version can be imported again, and its people do not become decisions.
    for version in 1..=3 {
        let file = Part::bytes(encode_jpeg(&concat_horizontally(&[load_bo(2), load_ana(2)])));
        let form = Form::new().text("item", export_ninjs(version).to_string()).part("image", file);
        let story = app.post_form(&format!("/v1/feeds/copy-{version}/items"), form).json()["items"][0]["story"].take();
        assert_eq!((&story["caption"], get_names_from_left(&story)), (&json!(caption), vec!["Bo Lind", "Ana Voss"]));
        assert_eq!(pluck_field(&story["faces"], "decision"), json!([null, null]));
    }
}

#[test]
fn news_message_with_attachments_is_stored_and_cancelled_per_item() {
    let app = TestApp::start();
    app.add_portraits();
    let description = "<description>Ana Voss waves.</description>";
    let subject = r#"<subject type="cpnat:person"><name>Bo Lind</name></subject>"#;
    let items = [
        build_news_item(r#"guid="urn:3""#, "usable", "", "missing.jpg"),
        build_news_item(r#"guid="urn:1" version="2""#, "usable", description, "./a%201.jpg"),
        build_news_item(r#"guid="urn:2""#, "usable", subject, "b.jpg"),
    ];
    let build_part = |photo, file_name| Part::bytes(encode_jpeg(&photo)).file_name(file_name);
    let form = Form::new().text("item", build_news_message(&items.concat())).percent_encode_noop();
    let form = form.part("image", build_part(load_bo(2), "b.jpg")).part("image", build_part(load_ana(2), "a 1.jpg"));
    let expected_text = "1 of 3 items failed, and the rest took effect. feed:wire:urn:3:";
    app.post_form(ITEMS_PATH, form).assert_problem(422, expected_text);
    assert_eq!(get_exported_names(&app, "feed:wire:urn:1"), json!(["Ana Voss"]));
    assert_eq!(get_exported_names(&app, "feed:wire:urn:2"), json!(["Bo Lind"]));

    let cancellation = build_news_item(r#"guid="urn:1" version="3""#, "canceled", "", "");
    let results =
        Response::fetch(app.build_request(Method::POST, ITEMS_PATH).body(cancellation)).json()["items"].take();
    assert_eq!(results, json!([{"id": "feed:wire:urn:1", "outcome": "withdrawn", "deleted": ["feed:wire:urn:1"]}]));
    app.get("/v1/stories/feed:wire:urn:1").assert_problem(404, "no story");
}

#[test]
fn invalid_source_name_is_rejected() {
    TestApp::start().post("/v1/feeds/a:b/items", json!({})).assert_problem(400, "source's name");
}

#[test]
fn newest_version_wins_in_any_delivery_order() {
    let (app, host) = start_app_with_host();
    let build_version = |number, caption| build_picture("urn:p", number, &host.get_url("ana.jpg"), caption);
    let get_linked_name = || get_names_from_left(&app.get_story("feed:wire:urn:p")).join("");
    for (item, expected_outcome, expected_name) in [
        (build_version(2, "Mia Holm speaks."), "stored", "Mia Holm"),
        (build_version(9, "Ana Voss speaks."), "stored", "Ana Voss"),
        (build_version(11, "Ana Voss speaks."), "stored", "Ana Voss"),
        (build_version(10, "Mia Holm speaks."), "stale", "Ana Voss"),
        (build_withdrawal("urn:p", 10, "canceled"), "stale", "Ana Voss"),
    ] {
        assert_eq!(deliver_item(&app, &item), json!([expected_outcome]));
        assert_eq!(get_linked_name(), expected_name);
    }
    assert_eq!(host.count_requests(), 3, "a stale version must not be fetched");
    app.post(ITEMS_PATH, build_picture("urn:p", 99, &host.get_url("down"), "")).assert_problem(503, "host");
    app.post("/v1/feeds/other/items", build_version(1, "Mia Holm speaks.")).json();
    assert_eq!(get_linked_name(), "Ana Voss");

    assert_eq!(deliver_item(&app, &build_withdrawal("urn:p", 12, "withheld")), json!(["withdrawn"]));
    assert_eq!(deliver_item(&app, &build_version(13, "Ana Voss speaks.")), json!(["stored"]));
    assert_eq!(deliver_item(&app, &build_withdrawal("urn:p", 13, "canceled")), json!(["withdrawn"]));
    let app = app.restart();
    for number in [12, 13] {
        assert_eq!(deliver_item(&app, &build_version(number, "Ana Voss speaks.")), json!(["stale"]));
    }
    assert_eq!((list_story_ids(&app), app.count_photo_files()), (vec!["feed:other:urn:p".to_owned()], 1));
}

#[test]
fn cancellation_wins_race_with_older_version() {
    let (app, host) = start_app_with_host();
    let picture = build_picture("urn:p", 1, &host.get_url("ana.jpg"), "Ana Voss speaks.");
    // The lock blocks the picture after its first version check, and before its analysis.
    let lock = app.execute_sql("begin; lock table stories");
    thread::scope(|scope| {
        let delivery = scope.spawn(|| deliver_item(&app, &picture));
        app.wait_until_blocked(1);
        let cancellation = scope.spawn(|| deliver_item(&app, &build_withdrawal("urn:p", 2, "canceled")));
        app.wait_until_blocked(2);
        drop(lock);
        assert_eq!([delivery.join().unwrap(), cancellation.join().unwrap()], [json!(["stale"]), json!(["withdrawn"])]);
    });
    assert_eq!((list_story_ids(&app).len(), app.count_photo_files()), (0, 0));
}

#[test]
fn cancelling_article_deletes_only_unreferenced_pictures() {
    let (app, host) = start_app_with_host();
    let [exclusive, shared, standalone] =
        ["exclusive", "shared", "standalone"].map(|uri| build_picture(uri, 1, &host.get_url("bo.jpg"), "Bo Lind."));
    let first_article = build_article("first", 1, &[&exclusive, &shared, &standalone]);
    for item in [&first_article, &build_article("second", 1, &[&shared]), &standalone] {
        deliver_item(&app, item);
    }
    let cancel_article = |uri| app.post(ITEMS_PATH, build_withdrawal(uri, 2, "canceled")).json()["items"][0].take();
    assert_eq!(cancel_article("first")["deleted"], json!(["feed:wire:exclusive"]));
    assert_eq!(deliver_item(&app, &first_article), json!(["stale", "stale", "stale"]));
    assert_eq!(cancel_article("second")["deleted"], json!(["feed:wire:shared"]));
    assert_eq!(list_story_ids(&app), ["feed:wire:standalone"]);
}
