//! Superdesk's HTTP push.

use cutline_test_support::photos::{encode_jpeg, load_ana};
use serde_json::{Value, json};

use super::{
    fixtures::{get_exported_names, list_story_ids},
    superdesk_client::SuperdeskClient,
};
use crate::support::TestApp;

const SECRET: &str = "shared-secret";
const ORIGINAL_ID: &str = "20300501/original.jpg";

fn build_article(version: &str, status: &str) -> Value {
    let build_rendition = |media_id, width| {
        let href = format!("/api/upload-raw/{media_id}");
        json!({"media": media_id, "href": href, "width": width, "height": 320})
    };
    json!({
        "guid": "article", "type": "text", "version": version, "pubstatus": status,
        "associations": {"featuremedia": {
            "guid": "photo", "type": "picture", "version": version, "versioncreated": "2030-05-01T10:00:00+0000",
            "description_text": "Ana Voss speaks.", "description_html": "<p>Ana Voss speaks.</p>",
            "renditions": {"16-9": build_rendition("crop", 570), "original": build_rendition(ORIGINAL_ID, 256)},
        }},
    })
}

#[track_caller]
fn assert_push_rejected(app: &TestApp, secret: Option<&str>, expected_status: u16, expected_text: &str) {
    let superdesk = SuperdeskClient { client: app, secret };
    superdesk.send_asset("crop", &encode_jpeg(&load_ana(0))).assert_problem(expected_status, expected_text);
    superdesk.send_item(&build_article("3", "canceled")).assert_problem(expected_status, expected_text);
    assert_eq!((superdesk.get_asset_status("crop"), app.count_rows("feed_item_versions")), (404, 0));
}

#[test]
fn article_is_published_updated_and_killed() {
    let app = TestApp::start_with(|config| {
        config.superdesk_secret = Some(SECRET.into());
        config.limits.max_file_mb = 1;
    });
    app.add_portraits();
    let superdesk = SuperdeskClient { client: &app, secret: Some(SECRET) };
    let [original, crop] = [2, 1].map(|index| encode_jpeg(&load_ana(index)));

    // The original is missing, and a 503 makes Superdesk retry.
    superdesk.send_asset("crop", &crop);
    superdesk.send_item(&build_article("1", "usable")).assert_problem(503, "assets URL");

    let result = superdesk.publish(&build_article("1", "usable"), &[("crop", &crop), (ORIGINAL_ID, &original)]);
    assert_eq!([&result["id"], &result["rendition"]], ["feed:desk:photo", "original"]);
    let story = app.wait_until_finished("/v1/stories/feed:desk:photo");
    assert_eq!([&story["file_name"], &story["source"]], ["original.jpg", "superdesk"]);
    assert_eq!(get_exported_names(&app, "feed:desk:photo"), json!(["Ana Voss"]));
    assert_eq!(app.get("/v1/stories/feed:desk:photo/image").body, original);
    assert_eq!(app.count_rows("pushed_files"), 0);

    let oversized = [original, vec![0; 3 << 20]].concat();
    let result = superdesk.publish(&build_article("2", "usable"), &[("crop", &crop), (ORIGINAL_ID, &oversized)]);
    assert_eq!(result["rendition"], "16-9");

    assert_eq!(superdesk.publish(&build_article("3", "canceled"), &[])["deleted"], json!(["feed:desk:photo"]));
    assert_eq!(superdesk.publish(&build_article("2", "usable"), &[("crop", &crop)])["outcome"], "stale");
    assert_eq!(list_story_ids(&app), ["ana-0", "ana-1", "bo-0", "bo-1"]);
}

#[test]
fn push_is_disabled_without_secret() {
    assert_push_rejected(&TestApp::start(), Some(""), 404, "superdesk_secret");
}

#[test]
fn push_requires_valid_signature() {
    let app = TestApp::start_with(|config| config.superdesk_secret = Some(SECRET.into()));
    assert_push_rejected(&app, None, 401, "missing");
    assert_push_rejected(&app, Some("another"), 401, "does not match");
}
