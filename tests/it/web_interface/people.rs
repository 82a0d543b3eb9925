//! A person's page, and the likely duplicates.

use cutline_test_support::photos::{concat_horizontally, load_ana, load_bo};
use serde_json::json;

use super::{
    READY_PANEL, assert_no_console_errors, button_xpath, click_dialog_button, notice_xpath, open_signed_in,
    undo_last_edit,
};
use crate::support::{
    TestApp,
    browser::{END, ENTER, RIGHT, SHIFT},
    get_names_from_left, pluck_field,
};

const FIRST_CHECKBOX: &str = "//main[not(@aria-busy)]//input[@type='checkbox']";

#[test]
fn person_can_be_renamed_split_merged_and_erased() {
    let app = TestApp::start();
    app.add_portraits();
    let browser = open_signed_in(&app, "/people");
    browser.click("//a[contains(., 'Ana Voss')]");
    browser.click(&button_xpath("Edit"));
    browser.type_text("//dialog//input", &format!("{END}-Orr"));
    browser.type_text("(//dialog//textarea)[2]", "wikidata = Q42");
    browser.click(&button_xpath("Save"));
    browser.wait_for("//h1[.='Ana Voss-Orr']/following::a[.='wikidata: Q42']");

    browser.click(FIRST_CHECKBOX);
    browser.click(&button_xpath("Split off"));
    browser.type_text("//dialog//input", &format!("{END} Jr{ENTER}"));
    browser.wait_for("//h1[.='Ana Voss-Orr Jr']/following::ul[@class='wall'][count(li) = 1]");

    browser.click(&button_xpath("Merge"));
    browser.type_text("//dialog//input", &format!("voss{ENTER}"));
    browser.wait_for("//dialog//button[.='Merge']");
    browser.press_keys(ENTER);
    browser.wait_for("//h1[.='Ana Voss-Orr']/following::ul[@class='wall'][count(li) = 2]");

    browser.click(&button_xpath("Erase"));
    browser.wait_for("//dialog[contains(., 'cannot be undone')]");
    assert_eq!(app.list_items("/v1/erasures"), json!([]));
    browser.click(&button_xpath("Erase for good"));
    browser.wait_for(&notice_xpath("is erased"));
    assert_eq!(pluck_field(&app.list_items("/v1/people"), "name"), json!(["Bo Lind"]));

    browser.open("/log");
    browser.click("//summary");
    browser.click(&button_xpath("Lift"));
    browser.click("//dialog//button[.='Lift']");
    browser.wait_for("//*[contains(@class, 'row')][contains(., 'Lifted')]");
    assert_no_console_errors(&browser);
}

#[test]
fn selected_faces_are_corrected_in_one_edit() {
    let app = TestApp::start();
    app.add_portraits();
    app.add_story("ana-2", &load_ana(2), "Ana Voss waves.");
    let [ana_id, bo_id] = ["ana-0", "bo-0"].map(|story_id| app.get_first_person_id(story_id));
    let list_states = |person_id| pluck_field(&app.list_items(&format!("/v1/faces?person_id={person_id}")), "state");
    let browser = open_signed_in(&app, &format!("/people/{ana_id}"));
    let wait_for_faces = |count: usize| browser.wait_for(&format!("//ul[@class='wall'][count(li) = {count}]"));

    browser.click(FIRST_CHECKBOX);
    browser.hold_key(SHIFT, || browser.click("(//a[@class='face-tile'])[3]"));
    browser.press_keys("y");
    browser.wait_for(&notice_xpath("Confirmed 3 faces as Ana Voss"));
    assert_eq!(list_states(&ana_id), json!(["confirmed", "confirmed", "confirmed"]));

    browser.click(FIRST_CHECKBOX);
    browser.press_keys(&format!("{RIGHT} n"));
    browser.wait_for(&notice_xpath("Marked 2 faces as not Ana Voss"));
    wait_for_faces(1);
    undo_last_edit(&browser);
    wait_for_faces(3);

    browser.press_keys("am");
    browser.type_text("//dialog//input", &format!("Mia Holm{ENTER}"));
    browser.wait_for(&notice_xpath("Confirmed 3 faces as Mia Holm"));
    undo_last_edit(&browser);

    // A split under an existing name offers both outcomes.
    for (choice, expected_notice, expected_count) in
        [("Move", "Confirmed a face", 3), ("Create", "Split off a face", 2)]
    {
        browser.click(FIRST_CHECKBOX);
        browser.click(&button_xpath("Split off"));
        browser.wait_for("//dialog");
        browser.press_keys(&format!("Bo Lind{ENTER}"));
        click_dialog_button(&browser, choice);
        browser.wait_for(&notice_xpath(&format!("{expected_notice} as Bo Lind")));
        assert_eq!(list_states(&bo_id).as_array().unwrap().len(), expected_count);
        undo_last_edit(&browser);
    }
    assert_no_console_errors(&browser);
}

#[test]
fn confirming_a_person_on_a_second_face_offers_a_choice() {
    let app = TestApp::start();
    app.add_story("pair", &concat_horizontally(&[load_ana(2), load_bo(2)]), "A meeting.");
    app.decide_first_face("pair", json!({"name": "Ana Voss"}));
    let browser = open_signed_in(&app, "/stories/pair");
    for (choice, expected_count) in [("Keep both", 2), ("Move the name", 1)] {
        browser.click("//button[@aria-label='Name this face']");
        browser.type_text("//dialog//input", &format!("Ana Voss{ENTER}"));
        click_dialog_button(&browser, choice);
        browser.wait_for(&notice_xpath("Confirmed"));
        let story = app.get_story("pair");
        assert_eq!(get_names_from_left(&story).iter().filter(|&&name| name == "Ana Voss").count(), expected_count);
        undo_last_edit(&browser);
    }
}

#[test]
fn duplicates_are_merged_or_dismissed_with_one_key() {
    let app = TestApp::start();
    app.add_portraits();
    app.add_story("typo", &load_ana(2), "A speech.");
    app.decide_first_face("typo", json!({"name": "Ana Vosse"}));
    let browser = open_signed_in(&app, "/people");
    let count_items = |path| app.list_items(path).as_array().unwrap().len();
    browser.click("//a[.='Likely duplicates']");
    for (key, expected_notice, expected_people_count) in
        [("n", "Kept Ana Voss and Ana Vosse apart", 3), ("y", "Merged Ana Vosse into Ana Voss", 2)]
    {
        browser.wait_for(&format!("{READY_PANEL}//*[@class='pair'][count(section[.//img]) = 2]"));
        browser.press_keys(key);
        browser.wait_for(&notice_xpath(expected_notice));
        browser.wait_for("//strong[.='No likely duplicates']");
        assert_eq!(count_items("/v1/people"), expected_people_count);
        undo_last_edit(&browser);
        assert_eq!([count_items("/v1/people"), count_items("/v1/duplicates")], [3, 1]);
    }
    assert_no_console_errors(&browser);
}
