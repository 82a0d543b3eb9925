//! Several editors at once.

use std::{fs, os::unix::fs::symlink};

use cutline::http::Scope;
use serde_json::json;
use sqlx::ConnectOptions;

use super::{
    assert_no_console_errors, button_xpath, click_dialog_button, get_decision, notice_xpath, open_signed_in,
    seed_review_queue, undo_last_edit, wait_for_question,
};
use crate::support::{
    Client, TestApp, TestEnvironment,
    browser::{END, ENTER},
    pluck_field,
};

fn conflict_xpath(key_name: &str, text: &str) -> String {
    format!("//dialog[starts-with(@aria-label, 'Somebody has changed')][contains(., '{text}')]//strong[.='{key_name}']")
}

#[test]
fn editors_on_separate_processes_get_different_questions_and_resolve_conflicts() {
    let app = TestApp::start();
    let queue = seed_review_queue(&app);
    let environment = TestEnvironment::new();
    fs::create_dir_all(environment.get_path("data")).unwrap();
    symlink(app.photos_dir(), environment.get_path("data/photos")).unwrap();
    let second_process = environment.start_server(|command| {
        command.env("CUTLINE_DATABASE_URL", app.config.database.to_url_lossy().as_str()).args(["--role", "api"])
    });
    let kim = open_signed_in(&app.create_client("kim", Scope::Write, None), "/review");
    wait_for_question(&kim, &queue[0]);
    let lee_key = app.create_client("lee", Scope::Write, None).key;
    let lee = open_signed_in(&Client::new(&second_process.url, &lee_key), "/review");
    wait_for_question(&lee, &queue[1]);

    // Lee confirms the face of Kim's question on its story's page.
    lee.open(&format!("/stories/{}", queue[0]["story_id"].as_str().unwrap()));
    lee.click(&button_xpath("Confirm"));
    lee.wait_for(&notice_xpath("Confirmed"));
    kim.press_keys("n");
    kim.wait_for(&conflict_xpath("lee", "Confirmed a face as"));
    kim.press_keys(&format!("{ENTER}n"));
    assert_eq!(get_decision(&app, &queue[0]), "confirmed");
    click_dialog_button(&kim, "Apply mine");
    kim.wait_for(&notice_xpath("Left a face without a name"));
    assert_eq!(get_decision(&app, &queue[0]), "rejected");

    lee.click(&button_xpath("Clear decision"));
    lee.wait_for(&conflict_xpath("kim", "Left a face without a name"));
    click_dialog_button(&lee, "Keep theirs");
    lee.wait_for("//p[.='An editor left this face without a name.']");
    assert_eq!(pluck_field(&app.list_items("/v1/edits"), "key"), json!(["kim", "lee"]));
    assert_no_console_errors(&kim);
    assert_no_console_errors(&lee);
}

#[test]
fn stale_forms_lose_neither_editors_work() {
    let app = TestApp::start();
    app.add_portraits();
    let lee = app.create_client("lee", Scope::Write, None);
    let [ana_id, bo_id] = ["ana-0", "bo-0"].map(|story_id| app.get_first_person_id(story_id));
    let (ana_path, bo_path) = (format!("/v1/people/{ana_id}"), format!("/v1/people/{bo_id}"));
    let browser = open_signed_in(&app, "/stories/ana-0");
    let get_typed_text = || browser.evaluate("document.querySelector('dialog textarea').value");

    // The typed text survives a click outside the dialog, the end of the session and a conflict.
    let typed_caption = "Ana Voss poses for a portrait in Oslo. She is 50.";
    browser.click(&button_xpath("Edit caption"));
    browser.type_text("//dialog//textarea", &format!("{END} She is 50."));
    browser.click_at(5, 400);
    app.execute_sql("delete from sessions");
    click_dialog_button(&browser, "Save");
    browser.type_text("//input[@type='password']", &format!("{}{ENTER}", app.key));
    lee.patch("/v1/stories/ana-0", json!({"caption": "Ana Voss poses in Bergen."})).json();
    click_dialog_button(&browser, "Save");
    browser.wait_for(&conflict_xpath("lee", "Ana Voss poses in Bergen."));
    click_dialog_button(&browser, "Go back");
    assert_eq!(get_typed_text(), typed_caption);
    browser.click(&format!("//dialog//form[not(@aria-busy)]{}", button_xpath("Save")));
    click_dialog_button(&browser, "Apply mine");
    browser.wait_for(&notice_xpath("Corrected a caption"));
    assert_eq!(app.get_story("ana-0")["caption"], typed_caption);
    undo_last_edit(&browser);
    browser.wait_for("//figcaption[.='Ana Voss poses in Bergen.']");

    browser.open(&format!("/people/{ana_id}"));
    browser.click(&button_xpath("Edit"));
    browser.type_text("//dialog//textarea", &format!("{ENTER}Anna Voss"));
    lee.patch(&ana_path, json!({"aliases": ["Annie Voss"], "external_ids": {"wikidata": "Q1"}})).json();
    click_dialog_button(&browser, "Save");
    browser.wait_for(&conflict_xpath("lee", "Annie Voss"));
    click_dialog_button(&browser, "Apply mine");
    browser.wait_for("//p[contains(., 'Anna Voss')][contains(., 'Annie Voss')][contains(., 'wikidata: Q1')]");

    browser.open(&format!("/people/{bo_id}"));
    browser.click(&button_xpath("Edit"));
    browser.type_text("(//dialog//textarea)[2]", "wikidata = Q1");
    click_dialog_button(&browser, "Save");
    browser.wait_for("//dialog//*[@role='alert'][starts-with(., 'Ana Voss has that outside id')]");
    browser.type_text("//dialog//input", &format!("{END}gren"));
    lee.post(&format!("{bo_path}/merge"), json!({"into": ana_id})).json();
    click_dialog_button(&browser, "Save");
    browser.wait_for(&conflict_xpath("lee", "Bo Lind is now part of Ana Voss"));
    click_dialog_button(&browser, "Keep theirs");
    browser.wait_for("//h1[.='Ana Voss']");
    assert_eq!(app.get(&ana_path).json()["name"], "Ana Voss");
    assert_no_console_errors(&browser);
}
