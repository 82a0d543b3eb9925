//! A story's file name and source.

use base64::prelude::*;
use cutline::http::Scope;
use cutline_test_support::photos::{create_blank_image, encode_jpeg};
use serde_json::{Value, json};

use super::support::upload_file;
use crate::{feeds::PhotoHost, support::TestApp};

fn post_with_file_name(app: &TestApp, id: &str, file_name: Option<&str>) -> Value {
    let image = BASE64_STANDARD.encode(encode_jpeg(&create_blank_image()));
    app.post("/v1/stories", json!({"id": id, "image_base64": image, "file_name": file_name})).json()
}

#[test]
fn downloads_have_the_file_name() {
    let app = TestApp::start();
    assert_eq!(post_with_file_name(&app, "a", Some("C:\\wires\\東 \"1\";\r\n.JPG"))["file_name"], "東 \"1\";.JPG");
    let get_disposition = |path| app.get(&format!("/v1/stories/a/{path}")).get_header("content-disposition").to_owned();
    for path in ["image", "image?tagged=true"] {
        assert_eq!(
            get_disposition(path),
            r#"inline; filename="_ _1__.JPG"; filename*=UTF-8''%E6%9D%B1%20%221%22%3B.JPG"#
        );
    }
    let expected = r#"attachment; filename="_ _1__.xmp"; filename*=UTF-8''%E6%9D%B1%20%221%22%3B.xmp"#;
    assert_eq!(get_disposition("sidecar"), expected);
}

#[test]
fn download_has_the_extension_of_its_format() {
    let app = TestApp::start();
    post_with_file_name(&app, "a", Some("page.html"));
    assert!(app.get("/v1/stories/a/image").get_header("content-disposition").ends_with("''page.html.jpg"));
}

#[test]
fn missing_file_name_is_filled_in_by_an_unchanged_submission() {
    let app = TestApp::start();
    let story = post_with_file_name(&app, "a", Some(".."));
    assert_eq!(story["file_name"], Value::Null);
    assert_eq!(app.get("/v1/stories/a/image").get_header("content-disposition"), "inline");
    for file_name in [Some("a.jpg"), Some("b.jpg"), None] {
        let reposted = post_with_file_name(&app, "a", file_name);
        assert_eq!([&reposted["file_name"], &reposted["etag"]], [&json!("a.jpg"), &story["etag"]]);
    }
}

#[test]
fn file_name_defaults_to_the_last_segment_of_the_url() {
    let host = PhotoHost::start();
    let app = TestApp::start_with(|config| host.allow_in(config));
    let story = app.post("/v1/stories", json!({"image_url": host.get_url("both.jpg?token=a/b")})).json();
    assert_eq!(story["file_name"], "both.jpg");
}

#[test]
fn source_is_the_first_key_that_posted_the_story() {
    let (app, file) = (TestApp::start(), encode_jpeg(&create_blank_image()));
    upload_file(&app.create_client("reuters", Scope::Write, None), &file, &[("id", "a")]);
    let (story, _) = upload_file(&app, &file, &[("id", "a"), ("caption", "A wall.")]);
    assert_eq!([&story["source"], &story["file_name"]], ["reuters", "photo.jpg"]);
}
