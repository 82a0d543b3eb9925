//! The results of full and incremental learning runs.

use std::time::Duration;

use cutline_test_support::photos::{concat_horizontally, create_blank_image, encode_jpeg, load_ana, load_bo};
use image::{RgbImage, imageops};
use serde_json::{Value, json};

use crate::support::{TestApp, build_form, get_faces_from_left, get_names_from_left, pluck_field, wait_until};

#[test]
fn run_relinks_earlier_stories_with_later_evidence() {
    let app = TestApp::start();
    assert_eq!(app.run_learning()["report"]["stories"], 0);
    // The photos differ only in the order of the faces, so priors alone cannot link both correctly.
    let caption = "Ana Voss and Bo Lind meet in Oslo.";
    app.add_story("ana-left", &concat_horizontally(&[load_ana(2), load_bo(2)]), caption);
    app.add_story("ana-right", &concat_horizontally(&[load_bo(2), load_ana(2)]), caption);
    app.add_story("no-caption", &load_ana(2), "");
    app.add_portraits();

    let run = app.run_learning();
    let counts = ["stories", "faces", "links", "people", "face_clusters"].map(|count| &run["report"][count]);
    assert_eq!(counts, [7, 9, 8, 2, 2], "{run}");
    assert!(run["report"]["log_likelihood"][0].is_f64());
    assert_eq!(app.list_items("/v1/learning-runs")[0], run);
    assert_eq!(get_names_from_left(&app.get_story("ana-left")), ["Ana Voss", "Bo Lind"]);
    assert_eq!(get_names_from_left(&app.get_story("ana-right")), ["Bo Lind", "Ana Voss"]);
    let uncaptioned = app.get_story("no-caption");
    assert_eq!(uncaptioned["faces"][0]["suggestion"]["name"], "Ana Voss");
    assert_eq!(uncaptioned["links"], json!([]));
}

#[test]
fn faces_of_one_photo_never_share_a_cluster() {
    let app = TestApp::start();
    app.add_portraits();
    app.add_story("twins", &concat_horizontally(&[load_ana(0), load_ana(0)]), "Ana Voss meets her double.");
    app.run_learning();
    let story = app.get_story("twins");
    let [left, right] = get_faces_from_left(&story)[..] else { panic!("{story}") };
    assert_ne!(left["cluster_id"], right["cluster_id"]);
}

#[test]
fn lookalikes_are_unsure_until_one_is_confirmed() {
    let app = TestApp::start();
    let twins = concat_horizontally(&[load_ana(0), imageops::flip_horizontal(&load_ana(0))]);
    app.add_story("twins", &twins, "Ana Voss and Mia Holm pose in Oslo.");
    app.run_learning();
    let story = app.get_story("twins");
    assert_eq!(pluck_field(&story["links"], "name"), json!(["Ana Voss", "Mia Holm"]));
    assert_eq!(pluck_field(&story["links"], "state"), json!(["unsure", "unsure"]));

    app.put(&format!("/v1/faces/{}/person", get_faces_from_left(&story)[0]["id"]), json!({"name": "Mia Holm"})).json();
    app.run_learning();
    let story = app.get_story("twins");
    assert_eq!(get_names_from_left(&story), ["Mia Holm", "Ana Voss"]);
    assert_eq!(pluck_field(&story["links"], "state"), json!(["sure", "confirmed"]));
}

#[test]
fn position_cue_distinguishes_lookalikes() {
    let app = TestApp::start();
    let twins = concat_horizontally(&[load_ana(0), imageops::flip_horizontal(&load_ana(0))]);
    app.add_story("twins", &twins, "Ana Voss, right, and Mia Holm, left, pose in Oslo.");
    app.run_learning();
    let story = app.get_story("twins");
    assert_eq!(get_names_from_left(&story), ["Mia Holm", "Ana Voss"]);
    assert_eq!(pluck_field(&story["links"], "state"), json!(["sure", "sure"]));
}

#[test]
fn tiny_blurred_faces_are_not_added_to_any_person() {
    let app = TestApp::start();
    app.add_portraits();
    app.run_learning();
    let get_person_statistics = || {
        let clustered_face_count =
            app.count_rows("faces where cluster_id in (select cluster_id from faces where person_id is not null)");
        (
            pluck_field(&app.list_items("/v1/people"), "faces"),
            app.count_rows("faces where exemplar_weight > 0"),
            clustered_face_count,
        )
    };
    let before = get_person_statistics();

    for photo_index in 0..5 {
        let mut crowd = RgbImage::new(10 * 32, 5 * 40);
        for index in 0..50 {
            let thumbnail = imageops::thumbnail(&[load_ana, load_bo][index % 2]((index + photo_index) % 3), 32, 40);
            imageops::replace(&mut crowd, &thumbnail, index as i64 % 10 * 32, index as i64 / 10 * 40);
        }
        let crowd = imageops::blur(&crowd, 0.8 + photo_index as f32 / 20.0);
        app.add_story(&format!("crowd-{photo_index}"), &crowd, "Ana Voss and Bo Lind join a rally.");
    }
    assert!(app.count_rows("faces") >= 204, "only {} faces were detected", app.count_rows("faces"));
    for _ in ["before learning", "after learning"] {
        assert_eq!(
            (get_person_statistics(), app.count_rows("faces where suggested_person_id is not null")),
            (before.clone(), 0)
        );
        app.run_learning();
    }
}

#[test]
fn person_ids_are_stable_across_runs() {
    let app = TestApp::start();
    app.add_portraits();
    let get_person_ids =
        |app: &TestApp| ["ana-1", "bo-1"].map(|id| app.get_story(id)["links"][0]["person_id"].as_i64().unwrap());
    let before = get_person_ids(&app);
    app.run_learning();
    app.add_story("more", &concat_horizontally(&[load_bo(2), load_ana(2)]), "Mia Holm watches Bo Lind greet Ana Voss.");
    app.delete("/v1/stories/ana-0");
    let app = app.restart();
    app.run_learning();
    assert_eq!(get_person_ids(&app), before);
    assert_eq!(app.run_learning()["report"]["stories_rewritten"], 0);
}

#[test]
fn periodic_run_follows_each_change() {
    let app = TestApp::start_with(|config| config.learning_interval = Some(Duration::from_millis(100)));
    let wait_for_periodic_run = |story_count: i64| {
        let is_expected_run = |run: &Value| run["periodic"] == true && run["report"]["stories"] == story_count;
        wait_until("a periodic run is done", || is_expected_run(&app.list_items("/v1/learning-runs")[0]));
    };
    app.add_story("ana-0", &load_ana(0), "Ana Voss speaks.");
    wait_for_periodic_run(1);
    assert_eq!(pluck_field(&app.list_items("/v1/pairs"), "name"), json!(["Ana Voss"]));
    app.delete("/v1/stories/ana-0");
    wait_for_periodic_run(0);
    assert_eq!((app.list_items("/v1/pairs"), app.count_rows("pending_changes")), (json!([]), 0));
}

#[test]
fn incremental_run_covers_only_affected_stories() {
    let app = TestApp::start_with(|config| config.max_full_run_stories = 1);
    let caption = "Ana Voss and Bo Lind meet in Oslo.";
    app.add_story("ana-left", &concat_horizontally(&[load_ana(2), load_bo(2)]), caption);
    app.add_story("ana-right", &concat_horizontally(&[load_bo(2), load_ana(2)]), caption);
    (0..20).for_each(|index| {
        _ = app.add_story(&format!("other-{index}"), &create_blank_image(), "Jo Orr and Mia Holm stay away.")
    });
    assert_eq!(app.run_learning()["report"]["whole"], true);
    app.add_portraits();
    let run_incremental = || app.post("/v1/learning-runs/catch-up", json!({})).json()["report"].take();

    let report = run_incremental();
    assert_eq!((&report["whole"], &report["stories"]), (&json!(false), &json!(6)));
    assert_eq!(get_names_from_left(&app.get_story("ana-left")), ["Ana Voss", "Bo Lind"]);
    assert_eq!(get_names_from_left(&app.get_story("ana-right")), ["Bo Lind", "Ana Voss"]);
    let get_cluster_id = |story: &str| get_faces_from_left(&app.get_story(story))[0]["cluster_id"].clone();
    assert_eq!(
        [get_cluster_id("ana-0"), get_cluster_id("bo-1")],
        [get_cluster_id("ana-left"), get_cluster_id("ana-right")]
    );
    let pair = app.list_items(&format!("/v1/pairs?cluster_id={}", get_cluster_id("ana-0")))[0].take();
    assert_eq!((&pair["name"], &pair["p_name_given_face"]), (&json!("Ana Voss"), &json!(1.0)));

    for story in ["ana-0", "ana-1", "ana-left", "ana-right"] {
        app.delete(&format!("/v1/stories/{story}"));
    }
    assert_eq!(run_incremental()["whole"], false);
    assert_eq!(
        (pluck_field(&app.list_items("/v1/pairs"), "name"), app.count_rows("face_clusters")),
        (json!(["Bo Lind"]), 1)
    );
}

#[test]
fn reused_portrait_keeps_its_sure_link() {
    let app = TestApp::start();
    let post_portrait = |index: usize| {
        let fields = [("id", &*index.to_string()), ("name", "Ana Voss")];
        app.post_form("/v1/stories", build_form(encode_jpeg(&load_ana(0)), &fields)).json()
    };
    (0..100).for_each(|index| drop(post_portrait(index)));
    assert_eq!(app.run_learning()["report"]["links"], 100);
    assert_eq!(
        [&app.get_story("0"), &post_portrait(100)].map(|story| story["links"][0]["state"].clone()),
        ["sure", "sure"]
    );
}
