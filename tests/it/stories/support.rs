//! Files and requests that the tests of corrections share.

use cutline_test_support::{
    exiftool::rewrite_file,
    photos::{encode_jpeg, load_ana},
};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Client, Response, build_form};

pub const WRONG_CAPTION: &str = "Mia Holm speaks.";
pub const CORRECTED_CAPTION: &str = "Ana Voss speaks.";

/// A portrait with `caption` in its XMP, IIM and EXIF.
pub fn build_captioned_file(caption: &str) -> Vec<u8> {
    let arguments =
        ["XMP-dc:Description", "IPTC:Caption-Abstract", "EXIF:ImageDescription"].map(|tag| format!("-{tag}={caption}"));
    rewrite_file(&encode_jpeg(&load_ana(0)), &arguments.each_ref().map(String::as_str))
}

/// Returns the story and its `Cutline-Outcome`.
#[track_caller]
pub fn upload_file(client: &Client, file: &[u8], fields: &[(&str, &str)]) -> (Value, String) {
    let response = client.post_form("/v1/stories", build_form(file.into(), fields));
    (response.json(), response.get_header("cutline-outcome").into())
}

/// Returns the edit.
#[track_caller]
pub fn correct_caption(client: &Client, story_id: &str, caption: &str) -> Value {
    patch_caption(client, story_id, caption, &[]).json()
}

pub fn patch_caption(client: &Client, story_id: &str, caption: &str, headers: &[(&str, &str)]) -> Response {
    let request = client.build_request(Method::PATCH, &cutline::http::urls::format_story_url(story_id));
    let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
    Response::fetch(request.json(&json!({"caption": caption})))
}

#[track_caller]
pub fn download_tagged_file(client: &Client, story_id: &str) -> Vec<u8> {
    let response = client.get(&format!("/v1/stories/{story_id}/image?tagged=true"));
    assert_eq!(response.status, 200, "{response:?}");
    response.body.into()
}

/// Asserts the story's caption, whether it is a correction, and that the first name is from it.
#[track_caller]
pub fn assert_caption(story: &Value, expected_caption: &str, is_corrected: bool) {
    assert_eq!((&story["caption"], &story["is_caption_corrected"]), (&json!(expected_caption), &json!(is_corrected)));
    assert!(expected_caption.contains(story["names"][0]["text"].as_str().unwrap()), "{story}");
}
