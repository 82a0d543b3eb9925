//! What all views share: scopes, escaping, addresses and scroll positions.

use cutline::http::Scope;
use cutline_test_support::photos::{create_blank_image, encode_jpeg, load_ana};
use serde_json::json;

use super::{assert_no_console_errors, button_xpath, notice_xpath, open_signed_in, wait_for_images};
use crate::support::{
    Response, TestApp,
    browser::{END, ENTER},
    build_form, wait_until,
};

#[test]
fn actions_are_limited_to_the_key_scope() {
    let app = TestApp::start();
    app.add_portraits();
    app.post_form("/v1/stories", build_form(encode_jpeg(&load_ana(2)), &[("id", "ana-2")])).json();
    app.run_learning();
    app.decide_first_face("bo-0", json!({"name": "Bo Lind"}));
    let person = format!("/people/{}", app.get_first_person_id("ana-0"));
    let browser = open_signed_in(&app.create_client("reader", Scope::Read, None), "/");
    let list_actions = |path: &str| {
        browser.open(path);
        browser.wait_for("//main[not(@aria-busy)]//h1[.!='This cannot be shown']");
        browser.evaluate("[...document.querySelectorAll('main :is(button, input[type=file])')].filter(element => element.checkVisibility()).map(element => element.textContent)")
    };
    for path in ["/", &person, "/duplicates", "/log", "/status"] {
        assert_eq!(list_actions(path), json!([]), "{path}");
    }
    assert_eq!(list_actions("/review"), json!(["SSkip"]));
    assert_eq!(list_actions("/stories/bo-0"), json!(["Download with names"]));
    browser.wait_for("//p[not(@hidden)][contains(., 'can only read')]");
    wait_for_images(&browser);

    browser.click(&button_xpath("Sign out"));
    browser.type_text(
        "//input[@type='password']",
        &format!("{}{ENTER}", app.create_client("editor", Scope::Write, None).key),
    );
    browser.wait_for(&button_xpath("Delete"));
    browser.wait_for("//p[@hidden][contains(., 'can only read')]");
    assert_eq!(
        [list_actions(&person), list_actions("/log")],
        [json!(["Edit", "Merge", "ASelect all"]), json!(["Undo"])]
    );
    assert_no_console_errors(&browser);
}

#[test]
fn views_escape_markup_and_explain_unknown_addresses() {
    let app = TestApp::start();
    let browser = open_signed_in(&app, "/");
    browser.resize(360, 740);
    let check_all_views = |extra_paths: &[&str]| {
        for path in ["/", "/people", "/people?q=%3Ci%3E", "/duplicates", "/review", "/unnamed", "/log", "/status"]
            .iter()
            .chain(extra_paths)
        {
            browser.open(path);
            browser.wait_for("//h1[not(contains(., 'cannot be shown'))]");
            assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true, "{path}");
            assert_eq!(browser.evaluate("document.querySelector('main i, main script')"), json!(null), "{path}");
            assert_eq!(browser.evaluate("document.body.innerText.match(/undefined|null|NaN/)"), json!(null), "{path}");
        }
    };
    check_all_views(&[]);

    let caption = "📷 <script>alert(1)</script><i>Ana Voss</i> & <img src=x onerror=alert(2)> speak.";
    let story = app.add_story("<i>a/b?c#%", &load_ana(0), caption);
    let person = format!("/people/{}", story["links"][0]["person_id"]);
    app.patch(&format!("/v1{person}"), json!({"name": format!("<i>Ana {}", "Voss".repeat(30))})).json();
    app.run_learning();
    check_all_views(&[&person]);
    browser.open("/");
    browser.click("//a[@class='story-tile']");
    browser.wait_for("//mark[.='Ana Voss']");
    assert_eq!(browser.evaluate("document.querySelector('figcaption').textContent"), caption);
    check_all_views(&[browser.evaluate("location.pathname").as_str().unwrap()]);
    assert_no_console_errors(&browser);

    for (path, expected_text) in [
        ("/people/abc", "There is nothing at this address"),
        ("/stories", "There is nothing at this address"),
        ("/people/999", "This person is not here"),
        ("/stories/%E0", "This story is not here"),
    ] {
        browser.open(path);
        browser.wait_for(&format!("//*[@class='empty']/strong[starts-with(., '{expected_text}')]"));
    }
    app.get("/stories").assert_problem(404, "/docs");
    assert_eq!(Response::fetch(app.http.get(format!("{}/stories", app.url)).header("accept", "text/html")).status, 404);

    let policy = app.get("/").get_header("content-security-policy").to_owned();
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
}

#[test]
fn back_button_restores_a_paginated_list_after_an_edit() {
    let app = TestApp::start();
    let names: Vec<_> = (0..150).map(|n| format!("Ana Voss {n}")).collect();
    let fields: Vec<_> = names.iter().map(|name| ("name", name.as_str())).collect();
    app.post_form("/v1/stories", build_form(encode_jpeg(&create_blank_image()), &fields)).json();
    let browser = open_signed_in(&app, "/people");
    browser.wait_for("//ul[@class='people'][count(li) < 150]");
    wait_until("everybody is listed", || {
        browser.evaluate("scrollTo(0, 1e6), document.querySelectorAll('.people li').length") == 150
    });
    let scroll_position = browser.evaluate("scrollTo(0, 1e6), scrollY");
    browser.click("(//a[@class='person-tile'])[150]");
    browser.wait_for("//*[.='No face yet']/following::a[@class='story-tile']");
    browser.click(&button_xpath("Edit"));
    browser.type_text("//dialog//input", &format!("{END} Jr{ENTER}"));
    browser.wait_for(&notice_xpath("Changed the details"));
    browser.go_back();
    browser.wait_for("//ul[@class='people'][count(li) = 150][contains(., ' Jr')]");
    assert_eq!(browser.evaluate("scrollY"), scroll_position);
}

#[test]
fn log_shows_changes_filters_them_and_keeps_its_position() {
    let app = TestApp::start();
    app.add_story("ana-0", &load_ana(0), "Ana Voss poses.");
    app.decide_first_face("ana-0", json!({"name": "Ana Voss"}));
    let lee = app.create_client("lee", Scope::Write, None);
    lee.patch("/v1/stories/ana-0", json!({"caption": "Ana Voss smiles."})).json();
    for index in 0..70 {
        app.decide_first_face("ana-0", json!({"name": format!("Mia Holm {index}"), "other_faces": "move"}));
    }
    let browser = open_signed_in(&app, "/log");
    wait_until("every edit is listed", || {
        browser.evaluate("scrollTo(0, 1e6), document.querySelectorAll('.rows li').length") == 72
    });
    browser.wait_for("//*[@class='row overruled'][contains(., 'Confirmed a face as Ana Voss')][not(button)]//img");
    let scroll_position = browser.evaluate("scrollTo(0, 1e6), scrollY").as_f64().unwrap();
    browser.click("//*[@class='row active'][.//del='poses.'][.//ins='smiles.']/button");
    browser.wait_for("//ul[count(li) = 72]//*[@class='row undone'][contains(., 'Corrected a caption')]");
    assert_eq!(browser.evaluate("scrollY").as_f64().unwrap(), scroll_position);

    browser.evaluate("scrollTo(0, 0)");
    browser.click("//summary[.='Filter']");
    browser.type_text("//input[@name='editor']", &format!("lee{ENTER}"));
    browser.wait_for("//ul[count(li) = 1][contains(., 'Corrected a caption')]");
    assert_eq!(browser.evaluate("location.search"), "?editor=lee");
    assert_no_console_errors(&browser);
}
