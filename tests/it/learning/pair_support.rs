//! The `support` of a pair is the summed confidence of the stored links between its person and its cluster.

use std::collections::BTreeMap;

use cutline_test_support::photos::{concat_horizontally, create_blank_image, load_ana, load_bo};
use serde_json::json;

use crate::support::{TestApp, block_on};

/// Stored values have three decimals: `support` is rounded, and each link's confidence is rounded down. A full run sums
/// the confidences before they are rounded.
const STORED_PRECISION: f64 = 1e-3;

#[track_caller]
fn assert_support_equals_link_confidence(app: &TestApp) {
    let mut connection = app.execute_sql("");
    let query = sqlx::query_as::<_, (i64, i64, f64, i64)>(
        "select person_id, cluster_id, sum(confidence::float8), count(*) from faces
         where person_id is not null and cluster_id is not null group by person_id, cluster_id",
    );
    let rows = block_on(query.fetch_all(&mut connection)).unwrap();
    let mut expected_support: BTreeMap<_, _> = rows
        .into_iter()
        .map(|(person_id, cluster_id, sum, link_count)| ((person_id, cluster_id), (sum, link_count)))
        .collect();
    assert!(expected_support.len() >= 2, "{expected_support:?}");

    for pair in app.list_items("/v1/pairs").as_array().unwrap() {
        let key = (pair["person_id"].as_i64().unwrap(), pair["cluster_id"].as_i64().unwrap());
        let (expected, link_count) = expected_support.remove(&key).unwrap_or_else(|| panic!("no link supports {pair}"));
        let tolerance = STORED_PRECISION * (link_count as f64 + 0.5);
        assert!((pair["support"].as_f64().unwrap() - expected).abs() < tolerance, "expected {expected} in {pair}");
    }
    assert!(expected_support.is_empty(), "links without a pair: {expected_support:?}");
}

/// The caption contradicts the faces, so the links have a confidence well below 1.
fn add_swapped_story(app: &TestApp) {
    let photo = concat_horizontally(&[load_ana(2), load_bo(2)]);
    app.add_story("swapped", &photo, "Bo Lind, left, greets Ana Voss, right.");
}

#[test]
fn support_equals_summed_link_confidence_after_a_full_run() {
    let app = TestApp::start();
    app.add_portraits();
    add_swapped_story(&app);
    // A run does not rewrite a confidence that changes by at most 0.01, so this makes it rewrite every link.
    app.execute_sql("update faces set confidence = 0.001 where confidence is not null");
    assert_eq!(app.run_learning()["report"]["whole"], true);
    assert_support_equals_link_confidence(&app);
}

#[test]
fn support_equals_summed_link_confidence_after_an_incremental_run() {
    let app = TestApp::start_with(|config| config.max_full_run_stories = 1);
    app.add_portraits();
    // With these stories, the later changes affect only a small share of the archive.
    for index in 0..20 {
        app.add_story(&format!("other-{index}"), &create_blank_image(), "Jo Orr and Mia Holm stay away.");
    }
    app.run_learning();

    add_swapped_story(&app);
    assert_eq!(app.delete("/v1/stories/bo-0").status, 204);
    assert_eq!(app.post("/v1/learning-runs/catch-up", json!({})).json()["report"]["whole"], false);
    assert_support_equals_link_confidence(&app);
}
