//! The read endpoints that the web interface needs: the status, a person's stories and previews.

use cutline_test_support::photos::{PORTRAIT_SIZE, create_blank_image, encode_image, load_ana};
use image::ImageFormat;
use serde_json::json;

use crate::support::{TestApp, build_form};

#[test]
fn status_counts_small_archive_and_estimates_large_one() {
    let app = TestApp::start();
    let get_counts = || {
        let status = app.get("/v1/status").json();
        let fields = ["stories", "stories_waiting", "stories_failed", "people", "unlearned_changes"];
        fields.map(|field| status[field].clone())
    };
    app.add_portraits();
    assert_eq!(get_counts(), [4, 0, 0, 2, 4]);
    app.run_learning();
    app.execute_sql(
        "update stories set status = case id when 'bo-0' then 'failed' else 'queued' end where id <> 'ana-0'",
    );
    assert_eq!(get_counts(), [4, 2, 1, 2, 0]);
    assert_eq!(app.delete(&format!("/v1/people/{}", app.get_first_person_id("ana-0"))).status, 204);
    assert_eq!(get_counts()[3], 1);

    app.execute_sql("delete from pending_changes");
    app.execute_sql(
        "insert into pending_changes (story_key) select 1 from generate_series(1, 70000); analyze pending_changes",
    );
    assert_eq!(get_counts()[4], 70_000);
}

#[test]
fn stories_of_person_are_paginated() {
    let app = TestApp::start();
    for (id, caption) in [("old", "Ana Voss resigns."), ("other", "Bo Lind stays."), ("new", "Ana Voss returns.")] {
        app.add_story(id, &create_blank_image(), caption);
    }
    let path = format!("/v1/people/{}/stories?limit=1", app.get_first_person_id("old"));
    let first_page = app.get(&path).json();
    assert_eq!(first_page["items"], json!([app.get_story("new")]));
    let last_page = app.get(&format!("{path}&cursor={}", first_page["next"].as_str().unwrap())).json();
    assert_eq!(last_page, json!({"items": [app.get_story("old")], "next": null}));
    app.get("/v1/people/999/stories").assert_problem(404, "no person");
}

#[test]
fn preview_is_jpeg_within_requested_size() {
    let app = TestApp::start();
    app.post_form("/v1/stories", build_form(encode_image(&load_ana(0), ImageFormat::Tiff), &[("id", "scan")])).json();
    let get_preview_size = |query| {
        let jpeg = app.get(&format!("/v1/stories/scan/preview{query}")).body;
        image::load_from_memory_with_format(&jpeg, ImageFormat::Jpeg).unwrap().into_rgb8().dimensions()
    };
    assert_eq!([get_preview_size(""), get_preview_size("?size=100")], [PORTRAIT_SIZE, (80, 100)]);
    app.get("/v1/stories/scan/preview?size=9000").assert_problem(422, "2400");
    app.get("/v1/stories/other/preview").assert_problem(404, "no story");
}
