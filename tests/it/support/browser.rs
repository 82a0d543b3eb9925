//! Headless Chromium, driven through `chromedriver` by the WebDriver protocol.
//!
//! Elements are found by XPath, and every step retries until it succeeds.

use std::{
    fs::{self, File},
    process::{Child, Command},
    thread,
};

use base64::prelude::*;
use itertools::Itertools;
use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    client::{Client, Response},
    runtime::{block_on, wait_until},
};

pub const ENTER: &str = "\u{E007}";
pub const END: &str = "\u{E010}";
pub const DOWN: &str = "\u{E015}";
pub const RIGHT: &str = "\u{E014}";
pub const SHIFT: &str = "\u{E008}";

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server --hide-scrollbars";

pub struct Browser {
    base_url: String,
    /// A client of the WebDriver session.
    client: Client,
    driver: Child,
    directory: TempDir,
}

impl Browser {
    pub fn start(base_url: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let log = directory.path().join("driver.log");
        let spawn_driver = || {
            let driver = Command::new("chromedriver").arg("--port=0").stdout(File::create(&log).unwrap()).spawn();
            driver.expect("chromedriver on the PATH; on Debian, install chromium and chromium-driver")
        };
        let mut browser =
            Self { base_url: base_url.into(), client: Client::new("", ""), driver: spawn_driver(), directory };

        let started = Regex::new(r"successfully on port (\d+)\.").unwrap();
        let read_port = || Some(started.captures(&fs::read_to_string(&log).ok()?)?[1].to_owned());
        wait_until("chromedriver listens", || {
            // It picks a port that is free for IPv6, and exits if that one is taken for IPv4.
            if browser.driver.try_wait().unwrap().is_some() {
                browser.driver = spawn_driver();
            }
            read_port().is_some()
        });
        browser.client.url = format!("http://127.0.0.1:{}/session", read_port().unwrap());

        let profile = format!("--user-data-dir={}", browser.directory.path().join("profile").display());
        let root_flag = nix::unistd::geteuid().is_root().then_some("--no-sandbox");
        let args: Vec<_> = FLAGS.split_whitespace().chain([profile.as_str()]).chain(root_flag).collect();
        let capabilities = json!({"goog:chromeOptions": {"args": args}, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let session = browser.send_command("", json!({"capabilities": {"alwaysMatch": capabilities}}));
        browser.client.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.resize(1280, 800);
        browser
    }

    #[track_caller]
    fn send_command(&self, path: &str, body: Value) -> Value {
        self.client.post(path, body).json()["value"].take()
    }

    pub fn open(&self, path: &str) {
        self.send_command("/url", json!({"url": format!("{}{path}", self.base_url)}));
    }

    pub fn go_back(&self) {
        self.send_command("/back", json!({}));
    }

    pub fn resize(&self, width: u32, height: u32) {
        let params = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.send_command("/goog/cdp/execute", json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": params}));
    }

    /// The value of a JavaScript expression.
    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        self.send_command("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// Retries, since the element may not exist yet, or may have just been replaced.
    #[track_caller]
    fn act_on_element(&self, xpath: &str, method: Method, action: &str, body: Value) {
        wait_until(&format!("the document has {xpath}"), || {
            let found = self.send_command("/elements", json!({"using": "xpath", "value": xpath}));
            let id = found[0]["element-6066-11e4-a52e-4f735466cecf"].as_str();
            let act = |id| self.client.build_request(method.clone(), &format!("/element/{id}/{action}")).json(&body);
            id.is_some_and(|id| Response::fetch(act(id)).status == 200)
        });
    }

    #[track_caller]
    pub fn wait_for(&self, xpath: &str) {
        self.act_on_element(xpath, Method::GET, "name", json!({}));
    }

    #[track_caller]
    pub fn click(&self, xpath: &str) {
        self.act_on_element(xpath, Method::POST, "click", json!({}));
    }

    #[track_caller]
    pub fn type_text(&self, xpath: &str, text: &str) {
        self.act_on_element(xpath, Method::POST, "value", json!({"text": text}));
    }

    /// Selects files, each given by its name and its contents, in the file input.
    #[track_caller]
    pub fn choose_files(&self, files: &[(&str, &[u8])]) {
        let mut paths = files.iter().map(|(name, contents)| {
            let path = self.directory.path().join(name);
            fs::write(&path, contents).unwrap();
            path.display().to_string()
        });
        self.type_text("//input[@type='file']", &paths.join("\n"));
    }

    /// Clicks at a position in the viewport, in CSS pixels.
    pub fn click_at(&self, x: u32, y: u32) {
        let actions = json!([
            {"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0},
        ]);
        self.send_command("/actions", json!({"actions": [{"type": "pointer", "id": "mouse", "actions": actions}]}));
    }

    /// Holds `key` down while `action` runs.
    pub fn hold_key(&self, key: &str, action: impl FnOnce()) {
        self.send_key_events([json!({"type": "keyDown", "value": key})]);
        action();
        self.send_key_events([json!({"type": "keyUp", "value": key})]);
    }

    /// Sends key presses to the focused element.
    pub fn press_keys(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        self.send_key_events(strokes);
    }

    fn send_key_events(&self, events: impl IntoIterator<Item = Value>) {
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": Value::from_iter(events)});
        self.send_command("/actions", json!({"actions": [keyboard]}));
    }

    /// Returns a PNG.
    pub fn take_screenshot(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(self.client.get("/screenshot").json()["value"].as_str().unwrap()).unwrap()
    }

    /// Uncaught errors, missing files and violations of the content security policy.
    pub fn list_console_errors(&self) -> Vec<Value> {
        let is_api_error =
            |entry: &Value| entry["source"] == "network" && entry["message"].to_string().contains("/v1/");
        let log = self.send_command("/se/log", json!({"type": "browser"}));
        log.as_array().unwrap().iter().filter(|entry| !is_api_error(entry)).cloned().collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if thread::panicking() {
            let script = json!({"script": "return document.body.innerText", "args": []});
            let request = self.client.build_request(Method::POST, "/execute/sync").json(&script);
            eprintln!("the page's text: {:?}", block_on(async { request.send().await?.text().await }));
        }
        // Deleting the session stops Chromium, which would otherwise outlive its driver.
        let _ = block_on(async { self.client.build_request(Method::DELETE, "").send().await });
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
