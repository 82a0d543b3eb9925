//! The review queue and the unnamed clusters.

use cutline_test_support::photos::load_ana;
use serde_json::json;

use super::{
    READY_PANEL, assert_no_console_errors, button_xpath, get_decision,
    network::{NetworkMode, set_network_mode, wait_for_paused_request},
    notice_xpath, open_signed_in, seed_review_queue, undo_last_edit, wait_for_question,
};
use crate::support::{
    TestApp,
    browser::{DOWN, ENTER},
    pluck_field,
};

#[test]
fn review_queue_has_keyboard_shortcuts_and_filters() {
    let app = TestApp::start();
    let queue = seed_review_queue(&app);
    let browser = open_signed_in(&app, "/review");
    wait_for_question(&browser, &queue[0]);
    browser.press_keys("s");
    wait_for_question(&browser, &queue[1]);
    browser.press_keys("b");
    wait_for_question(&browser, &queue[0]);
    for (key, expected_decision, expected_notice) in [("y", "confirmed", "Confirmed"), ("n", "rejected", "Left")] {
        browser.press_keys(key);
        browser.wait_for(&notice_xpath(expected_notice));
        assert_eq!(get_decision(&app, &queue[0]), expected_decision);
        undo_last_edit(&browser);
        wait_for_question(&browser, &queue[0]);
        assert_eq!(get_decision(&app, &queue[0]), json!(null));
    }

    // Enter takes the typed name, although it is a prefix of a known one. An arrow key chooses the known one.
    for (keys, expected_name) in [(format!("Ana Vos{ENTER}"), "Ana Vos"), (format!("Bo Li{DOWN}{ENTER}"), "Bo Lind")] {
        browser.press_keys("e");
        browser.type_text("//dialog//input", &keys);
        browser.wait_for(&notice_xpath(&format!("Confirmed a face as {expected_name}.")));
        undo_last_edit(&browser);
        wait_for_question(&browser, &queue[0]);
    }

    browser.click("//summary[.='Filter']");
    browser.click(&button_xpath("Anybody"));
    browser.type_text("//dialog//input", &format!("{}{ENTER}", queue[1]["name"].as_str().unwrap()));
    wait_for_question(&browser, &queue[1]);
    assert_eq!(browser.evaluate("location.search"), format!("?person={}", queue[1]["person_id"]));
    browser.open("/review?to=2001-01-01&person=abc");
    browser.wait_for("//p[.='No question fits this filter.']");

    // Back shows what has become of a skipped question.
    browser.click("//a[.='Clear']");
    wait_for_question(&browser, &queue[0]);
    browser.press_keys("s");
    wait_for_question(&browser, &queue[1]);
    app.decide_first_face(queue[0]["story_id"].as_str().unwrap(), json!({"name": "Mia Holm"}));
    browser.press_keys("b");
    browser.wait_for(&notice_xpath("answered by admin. Confirmed a face as Mia Holm"));
    assert_no_console_errors(&browser);
}

#[test]
fn keys_during_a_slow_or_failed_save_affect_only_that_answer() {
    let app = TestApp::start();
    let queue = seed_review_queue(&app);
    let browser = open_signed_in(&app, "/review");
    let list_edit_statuses = || pluck_field(&app.list_items("/v1/edits"), "status");
    wait_for_question(&browser, &queue[0]);

    // A key repeat, and a second key press at the moment when the next question appears, answer nothing.
    browser.evaluate("dispatchEvent(new KeyboardEvent('keydown', {key: 'n', repeat: true}))");
    browser.evaluate(
        "new MutationObserver((_, observer) => {
             observer.disconnect();
             setTimeout(() => dispatchEvent(new KeyboardEvent('keydown', {key: 'y'})));
         }).observe(document.querySelector('.review'), {childList: true})",
    );
    browser.press_keys("y");
    wait_for_question(&browser, &queue[1]);
    browser.wait_for(&notice_xpath("Confirmed"));
    assert_eq!(list_edit_statuses(), json!(["active"]));

    set_network_mode(&browser, NetworkMode::Paused);
    browser.press_keys("yynsu");
    wait_for_paused_request(&browser);
    set_network_mode(&browser, NetworkMode::Normal);
    browser.wait_for(&notice_xpath("Undone"));
    wait_for_question(&browser, &queue[1]);
    assert_eq!(list_edit_statuses(), json!(["undone", "active"]));

    set_network_mode(&browser, NetworkMode::Paused);
    browser.press_keys("yu");
    wait_for_paused_request(&browser);
    set_network_mode(&browser, NetworkMode::Unavailable);
    browser.wait_for(&notice_xpath("Try again in a moment"));
    set_network_mode(&browser, NetworkMode::ResponseLost);
    browser.press_keys("uy");
    browser.wait_for(&notice_xpath("may not be saved"));
    wait_for_question(&browser, &queue[1]);

    set_network_mode(&browser, NetworkMode::Normal);
    browser.press_keys("y");
    browser.wait_for(&notice_xpath("Confirmed"));
    browser.wait_for(READY_PANEL);
    assert_eq!(list_edit_statuses(), json!(["active", "undone", "active"]));
    assert_eq!([get_decision(&app, &queue[0]), get_decision(&app, &queue[1])], ["confirmed", "confirmed"]);
    assert_no_console_errors(&browser);
}

#[test]
fn unnamed_cluster_is_named_in_one_step() {
    let app = TestApp::start();
    (0..2).for_each(|n| drop(app.add_story(&n.to_string(), &load_ana(n), "A speech.")));
    app.run_learning();
    let browser = open_signed_in(&app, "/unnamed");
    browser.click(&button_xpath("Name"));
    browser.type_text("//dialog//input", &format!("Ana Voss{ENTER}"));
    browser.wait_for(&notice_xpath("Named 2 faces as Ana Voss"));
    browser.wait_for("//*[@class='empty']");
    assert_eq!(pluck_field(&app.list_items("/v1/faces?name=voss"), "state"), json!(["confirmed", "confirmed"]));
}
