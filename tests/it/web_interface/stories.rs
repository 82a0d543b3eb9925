//! Uploading, reading and correcting stories.

use std::{env, fs};

use cutline_test_support::{
    containers::insert_xmp,
    photos::{concat_horizontally, encode_jpeg, load_ana, load_bo, load_test_photo},
};
use image::imageops;
use serde_json::json;

use super::{
    assert_no_console_errors, button_xpath,
    network::{NetworkMode, set_network_mode, wait_for_paused_request},
    notice_xpath, open_signed_in, wait_for_images,
};
use crate::support::{
    TestApp,
    browser::{Browser, END, ENTER},
    get_names_from_left, pluck_field,
};

#[test]
fn editor_can_upload_correct_and_undo() {
    let app = TestApp::start();
    app.add_portraits();
    let browser = Browser::start(&app.url);
    browser.open("/");
    browser.type_text("//input[@type='password']", &format!("wrong{ENTER}"));
    browser.wait_for("//*[@role='alert'][contains(., 'not known')]");
    browser.open("/");
    browser.type_text("//input[@type='password']", &format!("{}{ENTER}", app.key));

    browser.choose_files(&[("notes.jpg", b"<html>Not found</html>")]);
    browser.click(&button_xpath("Link names"));
    browser.wait_for("//*[@role='alert'][string()]");
    browser.click(&button_xpath("Cancel"));
    browser.choose_files(&[("oslo.jpg", &encode_jpeg(&concat_horizontally(&[load_ana(2), load_bo(2)])))]);
    browser.type_text("//textarea", "Ana Voss, left, greets Bo Lind in Oslo.");
    browser.click(&button_xpath("Link names"));
    browser.wait_for("//h1[.='Ana Voss and Bo Lind']");
    browser.wait_for("//*[@class='story-id'][.='oslo.jpg']");
    let get_colors = |selector, property| {
        browser.evaluate(&format!(
            "[...document.querySelectorAll('{selector}')].map(element => getComputedStyle(element).{property}).sort()"
        ))
    };
    let caption_colors = get_colors("mark", "backgroundColor");
    assert!(
        caption_colors == get_colors(".box", "borderColor") && caption_colors[0] != caption_colors[1],
        "{caption_colors}"
    );
    assert_eq!(browser.evaluate("document.cookie"), "");
    let story = format!("/v1{}", browser.evaluate("location.pathname").as_str().unwrap());

    browser.press_keys("/vos");
    browser.wait_for("//h1[contains(., '“vos”')]/following::ul[@class='wall'][count(li) = 3]");
    wait_for_images(&browser);
    browser.go_back();

    browser.click("//button[@aria-label='Bo Lind: change']");
    browser.type_text("//dialog//input", &format!("Jo Orr{ENTER}"));
    browser.wait_for("//*[@class='card' or @class='card lit']//h3[contains(., 'Jo Orr')][contains(., 'Confirmed')]");
    assert_eq!(get_names_from_left(&app.get(&story).json()), ["Ana Voss", "Jo Orr"]);
    browser.click(&button_xpath("Undo"));
    browser.wait_for(&notice_xpath("Undone"));
    browser.wait_for("//button[@aria-label='Bo Lind: change']");
    assert_eq!(get_names_from_left(&app.get(&story).json()), ["Ana Voss", "Bo Lind"]);

    browser.click(&button_xpath("Edit caption"));
    browser.type_text("//dialog//textarea", &format!("{END} Mia Holm stayed away."));
    browser.click(&button_xpath("Save"));
    browser.wait_for("//figcaption//mark[.='Mia Holm']");

    browser.click("//nav/a[.='Log']");
    browser.wait_for("//*[@class='row undone'][contains(., 'Jo Orr')][contains(., 'undone by admin')]");
    browser.click(&button_xpath("Sign out"));
    browser.wait_for("//input[@type='password']");
    assert_eq!(app.count_rows("sessions"), 0);
    assert_no_console_errors(&browser);
}

#[test]
fn uploads_report_cancellations_duplicates_and_failures() {
    let app = TestApp::start();
    let browser = open_signed_in(&app, "/");
    let tagged_file = insert_xmp(&encode_jpeg(&load_ana(0)), "<i:PersonInImage>Ana Voss</i:PersonInImage>");
    let plain_file = encode_jpeg(&load_bo(0));
    let list_file_names = || pluck_field(&app.list_items("/v1/stories"), "file_name");

    set_network_mode(&browser, NetworkMode::Paused);
    browser.choose_files(&[("bo.jpg", &plain_file)]);
    browser.click(&button_xpath("Link names"));
    wait_for_paused_request(&browser);
    browser.click(&button_xpath("Cancel"));
    browser.choose_files(&[("ana.jpg", &tagged_file)]);
    browser.type_text("//textarea", "A draft.");
    set_network_mode(&browser, NetworkMode::Normal);
    browser.wait_for(&notice_xpath("bo.jpg was not added"));
    assert_eq!(list_file_names(), json!([]));
    browser.click("//nav/a[.='Log']");
    browser.wait_for("//h1[.='Log']");
    browser.go_back();
    browser.wait_for("//textarea");
    assert_eq!(browser.evaluate("document.querySelector('textarea').value"), "A draft.");
    browser.click(&button_xpath("Cancel"));

    // The story's only name is a tag in its file.
    browser.choose_files(&[("ana.jpg", &tagged_file)]);
    browser.click(&button_xpath("Link names"));
    browser.click(&button_xpath("Add a caption"));
    browser.type_text("//dialog//textarea", "A portrait.");
    browser.click(&button_xpath("Save"));
    browser.wait_for("//figcaption[contains(., 'A portrait.')]//mark[.='Ana Voss']");
    browser.click("//nav/a[.='Stories']");
    browser.choose_files(&[("ana.jpg", &tagged_file)]);
    browser.click(&button_xpath("Link names"));
    browser.wait_for(&notice_xpath("ana.jpg is already here"));
    browser.wait_for("//figcaption[contains(., 'A portrait.')]");

    browser.click("//nav/a[.='Stories']");
    set_network_mode(&browser, NetworkMode::Paused);
    browser.choose_files(&[("ana.jpg", &tagged_file), ("notes.jpg", b"<html></html>"), ("bo.jpg", &plain_file)]);
    browser.click(&button_xpath("Add them all"));
    browser.click("//nav/a[.='People']");
    browser.wait_for("//*[@id='uploads'][contains(., '3 to go')]/following::h1[.='People']");
    set_network_mode(&browser, NetworkMode::Normal);
    let summary = "//*[@id='uploads'][not(@hidden)][contains(., '1 added, 1 already here, 1 not added.')]";
    browser.wait_for(summary);
    browser.open("/");
    browser.wait_for(&format!("{summary}/ul[contains(., 'notes.jpg: The file is not an image')]"));
    assert_eq!(list_file_names(), json!(["bo.jpg", "ana.jpg"]));

    set_network_mode(&browser, NetworkMode::Paused);
    browser.choose_files(&[("ana.jpg", &tagged_file), ("bo.jpg", &plain_file)]);
    browser.click(&button_xpath("Add them all"));
    wait_for_paused_request(&browser);
    browser.open("/");
    browser.wait_for("//*[@id='uploads'][contains(., '2 interrupted')]");
    assert_no_console_errors(&browser);
}

#[test]
fn status_view_retries_failures_and_shows_runs() {
    let app = TestApp::start();
    app.add_portraits();
    app.execute_sql("update stories set status = 'failed', error = 'the disk is full' where id = 'bo-1'");
    let browser = open_signed_in(&app, "/status");
    browser.wait_for("//dt[.='Failed']/following-sibling::dd[.='1']");
    browser.wait_for("//*[@class='row'][contains(., 'photo.jpg')][contains(., 'The disk is full')]");
    browser.click(&button_xpath("Try again"));
    browser.wait_for("//dt[.='Failed']/following-sibling::dd[.='0']");
    assert_eq!(app.wait_until_finished("/v1/stories/bo-1")["status"], "done");
    browser.click(&button_xpath("Learn now"));
    browser.wait_for("//*[@class='curve']");
    let iterations = app.list_items("/v1/learning-runs")[0]["report"]["log_likelihood"].as_array().unwrap().len();
    assert_eq!(browser.evaluate("document.querySelectorAll('.curve circle').length"), iterations);

    app.execute_sql("delete from sessions");
    browser.type_text("//input[@type='password']", &format!("{}{ENTER}", app.key));
    browser.wait_for("//h1[.='Status']");
}

/// `UPDATE_SCREENSHOT=1` saves the README's screenshot, which is why the two people have their real names here.
#[test]
fn story_view_shows_confidence_and_reason() {
    let app = TestApp::start();
    app.add_story("speech", &load_ana(1), "President Barack Obama speaks.");
    app.add_story("briefing", &load_ana(2), "Barack Obama takes a question.");
    app.run_learning();
    let crop_portrait = |name, left, top, height| {
        let crop = imageops::crop_imm(&load_test_photo(name), left, top, height * 4 / 5, height).to_image();
        imageops::thumbnail(&crop, 512, 640)
    };
    let photo =
        concat_horizontally(&[crop_portrait("obama.jpg", 150, 0, 840), crop_portrait("biden.jpg", 210, 20, 920)]);
    app.add_story(
        "wire-1042",
        &photo,
        "Barack Obama and Joe Biden, right, who was vice president eight years after Al Gore.",
    );
    let browser = open_signed_in(&app, "/stories/wire-1042");
    browser.resize(1280, 740);
    browser
        .wait_for("//li[contains(., 'Barack Obama')][contains(., 'Sure · 9')][contains(., 'their face in 2 other')]");
    browser.wait_for("//li[contains(., 'Joe Biden')][contains(., 'The caption puts them on the right')]");
    browser.wait_for("//h2[.='Named, without a face']/following::a[.='Al Gore']");
    wait_for_images(&browser);
    if env::var_os("UPDATE_SCREENSHOT").is_some() {
        let screenshot = image::load_from_memory(&browser.take_screenshot()).unwrap().into_rgb8();
        fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/web-interface.jpg"), encode_jpeg(&screenshot)).unwrap();
    }
}
