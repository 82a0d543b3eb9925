//! The published methods: learning runs, alignment schemes and face searches.

use std::time::Duration;

use cutline_test_support::photos::{concat_horizontally, create_blank_image, load_ana, load_bo};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{TestApp, get_faces_from_left, get_names_from_left, pluck_field, wait_until};

/// Starts a service with the portraits, and a story that only face similarity can resolve.
fn start_with_ambiguous_story() -> TestApp {
    let app = TestApp::start();
    app.add_portraits();
    app.add_story("both", &concat_horizontally(&[load_bo(2), load_ana(2)]), "Ana Voss and Bo Lind meet.");
    app
}

fn run_method(app: &TestApp, settings: &Value) -> Value {
    let run = app.post("/v1/learning-runs", settings.clone()).json();
    assert_eq!(run["status"], "done", "{run}");
    run
}

#[test]
fn every_method_links_the_faces_and_keeps_person_ids() {
    let app = start_with_ambiguous_story();
    app.add_story("empty", &create_blank_image(), "Cy Orr is not here.");
    app.add_story("unnamed", &load_bo(0), "A man smiles.");
    app.run_learning();
    let person_ids = pluck_field(&app.list_items("/v1/people"), "id");

    let mut methods = vec![
        json!({"method": "pham", "scheme": "faces_to_names"}),
        json!({"method": "pham", "scheme": "names_to_faces", "salience": false}),
        json!({"method": "pham", "scheme": "joint", "using": "name_given_face", "require_link": true, "anneal": true}),
        json!({"method": "pham", "scheme": "intersection", "min_named": 0.1, "min_pictured": 0.1}),
        json!({"method": "pham", "init": "story", "cluster_threshold": 0.4}),
        json!({"method": "berg"}),
        json!({"method": "berg", "pca": true, "lda": true}),
    ];
    methods.extend(["epsilon", "knn", "linear"].map(|graph| json!({"method": "guillaumin", "graph": graph})));
    for settings in methods {
        let run = run_method(&app, &settings);
        assert!(settings.as_object().unwrap().iter().all(|(key, value)| run["settings"][key] == *value), "{run}");
        assert!(run["report"]["log_likelihood"][0].is_number(), "{run}");
        assert_eq!(get_names_from_left(&app.get_story("both")), ["Bo Lind", "Ana Voss"], "{settings}");
        assert_eq!(pluck_field(&app.list_items("/v1/people"), "id"), person_ids, "{settings}");
        assert!(app.count_rows("pairs") >= 2, "{settings}");
    }

    // The stored links come from the requested method: no face can outweigh this `null_cost`.
    assert_eq!(run_method(&app, &json!({"method": "guillaumin", "null_cost": 100}))["report"]["links"], 0);
}

#[test]
fn every_method_accepts_zero_or_one_story() {
    let app = TestApp::start();
    for story_count in 0..2 {
        for settings in [
            json!({"method": "pham", "update": "story"}),
            json!({"method": "guillaumin"}),
            json!({"method": "berg", "pca": true, "lda": true}),
        ] {
            assert_eq!(run_method(&app, &settings)["report"]["stories"], story_count);
        }
        app.add_story("ana-0", &load_ana(0), "Ana Voss speaks.");
    }
}

#[test]
fn invalid_settings_are_named_in_the_error() {
    let app = TestApp::start();
    for (settings, expected_text) in [
        (json!({"method": "magic"}), "guillaumin"),
        (json!({"aneal": true}), "unknown field `aneal`"),
        (json!({"anneal": true}), "`anneal` is no option of the default method"),
        (json!({"method": "berg", "k": 3}), "`k` does not apply"),
        (json!({"method": "guillaumin", "graph": "knn", "epsilon": 0.4}), "`epsilon` does not apply"),
        (json!({"method": "pham", "scheme": "intersection", "using": "face_given_name"}), "`using` does not apply"),
        (json!({"method": "pham", "min_named": 2}), "`min_named` is 2; give one from 0 to 1"),
        (json!({"method": "guillaumin", "graph": "knn", "k": 0}), "`k` is 0"),
    ] {
        app.post("/v1/learning-runs", settings).assert_problem(422, expected_text);
    }
    assert_eq!(app.count_rows("learning_runs"), 0);

    app.get("/v1/faces?name=Ana&k=3").assert_problem(422, "give `method` too");
    app.get("/v1/faces?name=Ana&method=greedy&graph=linear&k=3").assert_problem(422, "`k` applies only");
    app.get("/v1/faces?name=Ana&method=greedy&graph=linear&epsilon=NaN").assert_problem(422, "`epsilon` is NaN");
    app.get("/v1/stories/none/alignment").assert_problem(404, "no story");
}

#[test]
fn periodic_and_catch_up_runs_use_the_configured_method_whatever_was_requested() {
    let app = TestApp::start_with(|config| {
        config.learning_interval = Some(Duration::from_millis(100));
        config.periodic_method = serde_json::from_value(json!({"method": "berg", "pca": true})).unwrap();
    });
    run_method(&app, &json!({"method": "pham"}));
    app.add_story("ana-0", &load_ana(0), "Ana Voss speaks.");
    wait_until("a periodic run exists", || app.list_items("/v1/learning-runs")[0]["periodic"] == true);
    let catch_up_run = app.post("/v1/learning-runs/catch-up", Value::Null).json();
    for run in [&app.list_items("/v1/learning-runs")[1], &catch_up_run] {
        assert_eq!([&run["settings"]["method"], &run["settings"]["pca"]], [&json!("berg"), &json!(true)]);
    }
}

#[test]
fn every_scheme_lists_null_links_before_and_after_a_run() {
    let app = start_with_ambiguous_story();
    let story = app.add_story(
        "mismatched",
        &concat_horizontally(&[load_ana(1), load_bo(1)]),
        "Ana Voss speaks about Cy Orr, not pictured.",
    );
    let [left, right] = [0, 1].map(|index| get_faces_from_left(&story)[index]["id"].clone());
    let (linked, no_face, no_name) = (json!(["Ana Voss", left]), json!(["Cy Orr", null]), json!([null, right]));
    for is_learned in [false, true] {
        for (scheme, expected) in [
            ("faces_to_names", vec![&linked, &no_face]),
            ("names_to_faces", vec![&linked, &no_name]),
            ("joint", vec![&linked, &no_face, &no_name]),
            ("intersection", vec![&linked, &no_face, &no_name]),
        ] {
            let alignment = app.get(&format!("/v1/stories/mismatched/alignment?scheme={scheme}")).json();
            let links =
                alignment["links"].as_array().unwrap().iter().map(|link| json!([link["name"], link["face_id"]]));
            assert_eq!(json!(links.collect_vec()), json!(expected), "{alignment}");
            assert_eq!(alignment["learned"], is_learned);
        }
        app.run_learning();
    }
    app.add_story("empty", &create_blank_image(), "Nobody is here.");
    assert_eq!(app.get("/v1/stories/empty/alignment").json()["links"], json!([]));
}

#[test]
fn every_search_method_finds_and_paginates_the_faces_of_a_person() {
    let app = start_with_ambiguous_story();
    let ana_face_id = get_faces_from_left(&app.get_story("both"))[1]["id"].clone();
    let search_methods = ["greedy", "document_constraint", "local_search"];
    for (method, graph) in search_methods.into_iter().cartesian_product(["epsilon", "knn", "linear"]) {
        // With so few faces, Ana's are among the nearest neighbours of Bo's. Only the document constraint excludes it.
        if (method, graph) == ("greedy", "knn") {
            continue;
        }
        let path = format!("/v1/faces?name=Ana+Voss&method={method}&graph={graph}");
        let faces = app.list_items(&path);
        let stories =
            pluck_field(&faces, "story_id").as_array().unwrap().iter().map(Value::to_string).sorted().join(" ");
        assert_eq!(stories, r#""ana-0" "ana-1" "both""#, "{path}");
        assert!(pluck_field(&faces, "id").as_array().unwrap().contains(&ana_face_id), "{path}");

        let first_page = app.get(&format!("{path}&limit=2")).json();
        let remaining_items = app.list_items(&format!("{path}&cursor={}", first_page["next"].as_str().unwrap()));
        assert_eq!(json!([first_page["items"][0], first_page["items"][1], remaining_items[0]]), faces);
    }
}
