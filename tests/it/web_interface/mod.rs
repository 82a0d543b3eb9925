//! The web interface, in Chromium.

mod conflicts;
mod navigation;
mod network;
mod people;
mod review;
mod stories;

use cutline_test_support::photos::{encode_jpeg, load_ana, load_bo};
use serde_json::{Value, json};

use crate::support::{
    Client,
    browser::{Browser, ENTER},
    build_form, wait_until,
};

/// A question panel that accepts answers.
const READY_PANEL: &str = "//*[@class='review'][not(@aria-busy)]";

fn open_signed_in(app: &Client, path: &str) -> Browser {
    let browser = Browser::start(&app.url);
    browser.open(path);
    browser.type_text("//input[@type='password']", &format!("{}{ENTER}", app.key));
    browser.wait_for("//header[not(@hidden)]/nav");
    browser
}

fn button_xpath(label: &str) -> String {
    format!("//button[text()[starts-with(., '{label}')]]")
}

fn notice_xpath(text: &str) -> String {
    format!("//*[@id='notices'][contains(., '{text}')]")
}

#[track_caller]
fn assert_no_console_errors(browser: &Browser) {
    assert_eq!(json!(browser.list_console_errors()), json!([]));
}

#[track_caller]
fn wait_for_images(browser: &Browser) {
    wait_until("the images have loaded", || {
        browser.evaluate("[...document.images].every(element => element.naturalWidth)") == true
    });
}

/// Adds the portraits and two stories without a caption. Returns the review queue, which starts with their questions.
fn seed_review_queue(app: &Client) -> Value {
    app.add_portraits();
    for (id, photo) in [("ana-2", load_ana(2)), ("bo-2", load_bo(2))] {
        app.post_form("/v1/stories", build_form(encode_jpeg(&photo), &[("id", id)])).json();
    }
    app.run_learning();
    app.list_items("/v1/review")
}

#[track_caller]
fn wait_for_question(browser: &Browser, question: &Value) {
    browser.wait_for(&format!("{READY_PANEL}//header//img[@src={}]", question["url"]));
}

/// The decision about the only face of the question's story.
fn get_decision(app: &Client, question: &Value) -> Value {
    app.get_story(question["story_id"].as_str().unwrap())["faces"][0]["decision"].take()
}

#[track_caller]
fn click_dialog_button(browser: &Browser, label: &str) {
    browser.click(&format!("(//dialog)[last()]{}", button_xpath(label)));
}

/// Presses the shortcut for Undo, and waits for its result.
#[track_caller]
fn undo_last_edit(browser: &Browser) {
    browser.press_keys("u");
    browser.wait_for(&notice_xpath("Undone"));
}
