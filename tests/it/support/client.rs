//! A blocking API client.

use std::time::Duration;

use bytes::Bytes;
use cutline::runtime::build_http_client;
use cutline_test_support::photos::{encode_jpeg, load_ana, load_bo};
use image::RgbImage;
use reqwest::{
    Method, RequestBuilder,
    header::HeaderMap,
    multipart::{Form, Part},
};
use serde_json::{Value, json};

use super::runtime::{block_on, wait_until};

/// A multipart form with `file` as its `image`, and text fields.
pub fn build_form(file: Vec<u8>, fields: &[(&str, &str)]) -> Form {
    let form = Form::new().part("image", Part::bytes(file).file_name("photo.jpg"));
    fields.iter().fold(form, |form, &(name, text)| form.text(name.to_owned(), text.to_owned()))
}

pub fn build_story_form(id: &str, photo: &RgbImage, caption: &str) -> Form {
    build_form(encode_jpeg(photo), &[("id", id), ("caption", caption)])
}

pub struct Client {
    pub url: String,
    pub key: String,
    pub http: reqwest::Client,
}

impl Client {
    pub fn new(url: &str, key: &str) -> Self {
        let builder = build_http_client().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(180));
        Self { url: url.into(), key: key.into(), http: builder.build().unwrap() }
    }

    /// An authenticated request, for [`Response::fetch`].
    pub fn build_request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.key)
    }

    pub fn get(&self, path: &str) -> Response {
        Response::fetch(self.build_request(Method::GET, path))
    }

    pub fn delete(&self, path: &str) -> Response {
        Response::fetch(self.build_request(Method::DELETE, path))
    }

    pub fn post(&self, path: &str, body: Value) -> Response {
        Response::fetch(self.build_request(Method::POST, path).json(&body))
    }

    pub fn put(&self, path: &str, body: Value) -> Response {
        Response::fetch(self.build_request(Method::PUT, path).json(&body))
    }

    pub fn patch(&self, path: &str, body: Value) -> Response {
        Response::fetch(self.build_request(Method::PATCH, path).json(&body))
    }

    pub fn post_form(&self, path: &str, form: Form) -> Response {
        Response::fetch(self.build_request(Method::POST, path).multipart(form))
    }

    /// Returns the cookie of a new session.
    #[track_caller]
    pub fn sign_in(&self) -> String {
        let request = self.http.post(format!("{}/v1/session", self.url)).json(&json!({"key": self.key}));
        Response::fetch(request).get_header("set-cookie").split(';').next().unwrap().into()
    }

    pub fn get_with_cookie(&self, path: &str, cookie: &str) -> Response {
        Response::fetch(self.http.get(format!("{}{path}", self.url)).header("cookie", cookie.as_bytes()))
    }

    /// Posts a story, and returns it with its links.
    #[track_caller]
    pub fn add_story(&self, id: &str, photo: &RgbImage, caption: &str) -> Value {
        self.post_form("/v1/stories", build_story_form(id, photo, caption)).json()
    }

    /// Posts a story with `Prefer: respond-async`.
    pub fn enqueue_story(&self, form: Form) -> Response {
        let request = self.build_request(Method::POST, "/v1/stories").header("prefer", "respond-async");
        Response::fetch(request.multipart(form))
    }

    /// Posts `ana-0` and `ana-1` of Ana Voss, and `bo-0` and `bo-1` of Bo Lind. Each has a third, unseen portrait.
    pub fn add_portraits(&self) {
        self.add_story("ana-0", &load_ana(0), "Ana Voss poses for a portrait in Oslo.");
        self.add_story("ana-1", &load_ana(1), "Prime Minister Ana Voss speaks to reporters on Monday.");
        self.add_story("bo-0", &load_bo(0), "Bo Lind smiles after the vote.");
        self.add_story("bo-1", &load_bo(1), "Senator Bo Lind arrives for a hearing.");
    }

    #[track_caller]
    pub fn get_story(&self, id: &str) -> Value {
        self.get(&format!("/v1/stories/{id}")).json()
    }

    /// The person id of the story's first name.
    pub fn get_first_person_id(&self, story_id: &str) -> Value {
        self.get_story(story_id)["names"][0]["person_id"].clone()
    }

    /// The `items` of a list's first page.
    #[track_caller]
    pub fn list_items(&self, path: &str) -> Value {
        self.get(path).json()["items"].take()
    }

    /// Returns the edit.
    pub fn decide_first_face(&self, story_id: &str, decision: Value) -> Value {
        self.put(&format!("/v1/faces/{}/person", self.get_story(story_id)["faces"][0]["id"]), decision).json()
    }

    pub fn undo_edit(&self, edit: &Value) -> Response {
        self.post(&format!("/v1/edits/{}/undo", edit["id"]), Value::Null)
    }

    #[track_caller]
    pub fn identify_faces(&self, photo: &RgbImage) -> Value {
        self.post_form("/v1/identify", build_form(encode_jpeg(photo), &[])).json()
    }

    /// Runs a full learning run with the default method, and returns it.
    #[track_caller]
    pub fn run_learning(&self) -> Value {
        let run = self.post("/v1/learning-runs", json!({})).json();
        assert_eq!(run["status"], "done", "{run}");
        run
    }

    /// Returns the story or run at `path` once its status is `done` or `failed`.
    #[track_caller]
    pub fn wait_until_finished(&self, path: &str) -> Value {
        let is_finished = || matches!(self.get(path).json()["status"].as_str(), Some("done" | "failed"));
        wait_until(&format!("{path} is finished"), is_finished);
        self.get(path).json()
    }
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Response {
    pub fn fetch(request: RequestBuilder) -> Self {
        block_on(async {
            let response = request.send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Self { status, headers, body: response.bytes().await.unwrap() }
        })
    }

    #[track_caller]
    pub fn get_header(&self, name: &str) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("expected the header {name} in {self:?}")).to_str().unwrap()
    }

    /// Asserts a 2xx status, and parses the body.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert!((200..300).contains(&self.status), "{self:?}");
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Asserts that this is a problem document with `status`, whose `detail` contains `expected_text`.
    #[track_caller]
    pub fn assert_problem(&self, status: u16, expected_text: &str) {
        assert_eq!((self.status, self.get_header("content-type")), (status, "application/problem+json"), "{self:?}");
        let problem: Value = serde_json::from_slice(&self.body).unwrap();
        assert_eq!(problem["status"], status);
        assert!(problem["detail"].as_str().unwrap().contains(expected_text), "expected {expected_text:?} in {problem}");
    }
}
