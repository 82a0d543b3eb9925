//! Invalid input gets a problem document that names the cause, and nothing is stored.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use base64::prelude::*;
use cutline_test_support::photos::{create_blank_image, encode_jpeg, load_ana};
use image::RgbImage;
use reqwest::{Method, multipart::Form};
use serde_json::json;

use crate::support::{Response, TestApp, build_form};

#[track_caller]
fn assert_archive_is_empty(app: &TestApp) {
    let tables = ["stories", "mentions", "faces", "people", "pending_changes", "learning_runs", "graphile_worker.jobs"];
    assert_eq!((tables.map(|table| app.count_rows(table)), app.count_photo_files()), ([0; 7], 0));
}

fn build_invalid_files() -> [(Vec<u8>, u16, &'static str); 4] {
    let valid_file = encode_jpeg(&load_ana(0));
    [
        (Vec::new(), 422, "empty"),
        (b"<!DOCTYPE html><html><h1>Not found</h1></html>".to_vec(), 415, "HTML"),
        (b"GIF89a\x01\0\x01\0\0\0\0;".to_vec(), 415, "GIF"),
        (valid_file[..valid_file.len() / 2].to_vec(), 422, "truncated"),
    ]
}

#[test]
fn invalid_file_is_rejected_by_every_endpoint_without_side_effects() {
    let app = TestApp::start();
    let post_all = || {
        for (file, status, cause) in build_invalid_files() {
            let build_body = || build_form(file.clone(), &[("id", "wire-1"), ("caption", "Bo Lind waves.")]);
            app.post_form("/v1/stories", build_body()).assert_problem(status, cause);
            app.enqueue_story(build_body()).assert_problem(status, cause);
            app.post_form("/v1/identify", build_body()).assert_problem(status, cause);
            let body = json!({"id": "wire-1", "image_base64": BASE64_STANDARD.encode(&file)});
            app.post("/v1/stories", body).assert_problem(status, cause);
        }
    };
    post_all();
    assert_archive_is_empty(&app);

    let stored_story = app.add_story("wire-1", &load_ana(0), "Ana Voss speaks.");
    post_all();
    assert_eq!((app.get_story("wire-1"), app.count_photo_files()), (stored_story, 1));
}

#[test]
fn malformed_request_error_names_the_cause() {
    let app = TestApp::start();
    let post_raw = |path, content_type, body: &'static [u8]| {
        Response::fetch(app.build_request(Method::POST, path).header("content-type", content_type).body(body))
    };
    for path in ["/v1/stories", "/v1/illustrate", "/v1/learning-runs"] {
        post_raw(path, "application/json", b"{\n").assert_problem(400, "line 2");
        post_raw(path, "application/json", b"{\"text\": \"M\xfcller\"}").assert_problem(400, "UTF-8");
        app.post(path, json!({"captoin": "Ana Voss"})).assert_problem(422, "captoin");
    }
    post_raw("/v1/stories", "image/jpeg", b"").assert_problem(415, "multipart/form-data");
    post_raw("/v1/stories", "multipart/form-data", b"").assert_problem(400, "boundary");
    post_raw("/v1/stories", "multipart/form-data; boundary=b", b"--b\r\nConte").assert_problem(400, "malformed");

    for (body, cause) in [
        (json!({"caption": "Ana Voss speaks."}), "image_base64"),
        (json!({"image_base64": "photo.jpg"}), "not base64"),
        (json!({"image_url": format!("{}/healthz", app.url)}), "no host is listed"),
        (json!({"image_base64": "", "names": "Ana Voss"}), "names"),
    ] {
        app.post("/v1/stories", body).assert_problem(422, cause);
    }
    app.post_form("/v1/stories", Form::new().text("caption", "Ana Voss speaks.")).assert_problem(422, "`image`");
    for (fields, cause) in [
        (&[("captoin", "Ana Voss")][..], "captoin"),
        (&[("id", "1"), ("id", "2")], "twice"),
        (&[("id", "wire\n1")], "control character"),
        (&[("id", "..")], "URL"),
        (&[("name", "?")], "no letters"),
    ] {
        app.post_form("/v1/stories", build_form(encode_jpeg(&create_blank_image()), fields)).assert_problem(422, cause);
    }
    assert_archive_is_empty(&app);
}

#[test]
fn invalid_ids_paths_and_parameters_return_problem_documents() {
    let app = TestApp::start();
    for (path, status, cause) in [
        ("/v1/stories/nope", 404, "no story"),
        ("/v1/stories/nope/image", 404, "no story"),
        ("/v1/stories/a%00b", 422, "NUL"),
        ("/v1/faces/7/image", 404, "no face"),
        ("/v1/faces?person_id=7", 404, "no person"),
        ("/v1/people/7", 404, "no person"),
        ("/v1/people/ana", 400, "ana"),
        ("/v1/learning-runs/7", 404, "no learning run"),
        ("/v1/photos", 404, "/docs"),
        ("/v1/identify", 405, "/docs"),
        ("/v1/faces", 422, "`name`"),
        ("/v1/stories?status=ready", 400, "queued"),
        ("/v1/stories?limit=0", 422, "1 to 200"),
        ("/v1/stories?limit=201", 422, "1 to 200"),
        ("/v1/stories?cursor=page2", 422, "`cursor`"),
    ] {
        app.get(path).assert_problem(status, cause);
    }
    app.delete("/v1/stories/nope").assert_problem(404, "no story");
}

#[test]
fn text_limits_are_exact() {
    let app = TestApp::start();
    let post_story = |id_length: usize, caption_length: usize, name_count: usize| {
        let names: Vec<_> = (0..name_count).map(|index| format!("Guest {index}")).collect();
        let image = BASE64_STANDARD.encode(encode_jpeg(&create_blank_image()));
        let (id, caption) = ("ü".repeat(id_length), "é".repeat(caption_length));
        let body = json!({"image_base64": image, "id": id, "caption": caption, "names": names});
        app.post("/v1/stories", body)
    };
    post_story(257, 32_000, 200).assert_problem(422, "max_id_chars");
    post_story(256, 32_001, 200).assert_problem(422, "max_caption_chars");
    post_story(256, 32_000, 201).assert_problem(422, "max_names");
    let long_name = build_form(encode_jpeg(&create_blank_image()), &[("name", &"a".repeat(257))]);
    app.post_form("/v1/stories", long_name).assert_problem(422, "max_id_chars");
    app.post("/v1/illustrate", json!({"text": "é".repeat(32_001)})).assert_problem(422, "max_caption_chars");
    app.post("/v1/illustrate", json!({"text": "a".repeat(2_000_000)})).assert_problem(413, "limit");
    assert_archive_is_empty(&app);

    assert_eq!(post_story(256, 32_000, 200).json()["names"].as_array().unwrap().len(), 200);
}

#[test]
fn photo_limits_are_configurable_and_exact() {
    let app = TestApp::start_with(|config| (config.limits.max_file_mb, config.limits.max_megapixels) = (1, 1));
    let build_padded_form = |length| {
        let mut file = encode_jpeg(&create_blank_image());
        file.resize(length, 0);
        build_form(file, &[])
    };
    for path in ["/v1/stories", "/v1/identify"] {
        app.post_form(path, build_padded_form((1 << 20) + 1)).assert_problem(413, "limit");
        app.post_form(path, build_form(encode_jpeg(&RgbImage::new(1001, 1000)), &[]))
            .assert_problem(413, "1001 × 1000");
    }
    assert_archive_is_empty(&app);

    assert_eq!(app.post_form("/v1/stories", build_padded_form(1 << 20)).status, 200);
    assert_eq!(app.post_form("/v1/stories", build_form(encode_jpeg(&RgbImage::new(1000, 1000)), &[])).status, 200);
}

/// Python's `http.client` behaves like this.
#[test]
fn client_that_writes_the_whole_body_first_receives_the_rejection() {
    let app = TestApp::start();
    let body = vec![0; 70 << 20];
    for connection in ["keep-alive", "close"] {
        let mut stream = TcpStream::connect(app.url.trim_start_matches("http://")).unwrap();
        let head = format!(
            "POST /v1/stories HTTP/1.1\r\nhost: localhost\r\nconnection: {connection}\r\nauthorization: Bearer {}\r\n\
             content-type: multipart/form-data; boundary=b\r\ncontent-length: {}\r\n\r\n",
            app.key,
            body.len()
        );
        stream.write_all(head.as_bytes()).and_then(|()| stream.write_all(&body)).expect(connection);
        let mut status_line = [0; 12];
        stream.read_exact(&mut status_line).expect(connection);
        assert_eq!(&status_line, b"HTTP/1.1 413");
    }
    assert_archive_is_empty(&app);
}

#[test]
fn database_failure_leaves_no_partial_story() {
    let app = TestApp::start();
    app.execute_sql("alter table pending_changes add check (false)");
    let story = build_form(encode_jpeg(&load_ana(0)), &[("caption", "Ana Voss speaks.")]);
    app.post_form("/v1/stories", story).assert_problem(500, "log has the cause");
    assert_archive_is_empty(&app);
}
