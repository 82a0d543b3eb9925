//! `cutline reanalyse`, and serving with another embedding model.

mod model;

use std::{
    collections::BTreeMap,
    fs,
    process::{Command, Stdio},
};

use cutline::{
    db::{Database, decode_embedding, get_embedder_id, open_archive},
    stories::get_story_record,
};
use cutline_inference::manifest::YUNET;
use cutline_linking::math::dot;
use cutline_test_support::photos::{concat_horizontally, get_models_directory, load_ana, load_bo, rotate_image};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, ConnectOptions};

use crate::support::{
    Client, CommandOutput, TestApp, TestEnvironment, block_on, get_names_from_left, pluck_field, wait_until,
};

fn create_environment() -> TestEnvironment {
    let environment = TestEnvironment::new();
    environment.write_file("wide.onnx", model::build_onnx_file());
    environment.write_file("wide.toml", model::SETTINGS);
    environment
}

fn build_reanalyze_command(environment: &TestEnvironment, app: &TestApp, extra_args: &[&str]) -> Command {
    environment
        .build_command_for(app, &[&["reanalyse", "--config", "wide.toml", "--workers", "1"], extra_args].concat())
}

fn load_embeddings(app: &TestApp, table: &str) -> BTreeMap<i64, Vec<f32>> {
    let select = sqlx::query_as(AssertSqlSafe(format!("select face_id, vector from {table} where vector is not null")));
    let rows: Vec<(i64, Vec<u8>)> = block_on(select.fetch_all(&mut app.execute_sql(""))).unwrap();
    rows.iter().map(|(face, bytes)| (*face, decode_embedding(bytes))).collect()
}

/// The ids of all faces, links and people, with the decisions, edits and erasures.
fn snapshot_identities(client: &Client) -> Value {
    let stories = client.list_items("/v1/stories");
    let summarize = |story: &Value| {
        let fields = [("faces", "id"), ("faces", "decision"), ("links", "face_id"), ("links", "person_id")];
        json!([story["id"], fields.map(|(list, field)| pluck_field(&story[list], field))])
    };
    let stories: Vec<_> = stories.as_array().unwrap().iter().map(summarize).collect();
    json!([
        stories,
        pluck_field(&client.list_items("/v1/people"), "id"),
        client.list_items("/v1/edits"),
        client.list_items("/v1/erasures")
    ])
}

/// The best name for the one face of a photo, if any, and its confidence.
fn get_best_match(client: &Client, photo: &image::RgbImage) -> (Value, f64) {
    let best = client.identify_faces(photo)["faces"][0]["match"].take();
    (best["name"].clone(), best["confidence"].as_f64().unwrap_or(0.0))
}

#[test]
fn killed_reanalysis_resumes_and_keeps_identities() {
    let (app, environment) = (TestApp::start(), create_environment());
    for (id, name, photo) in [("erased before", "Jo Orr", load_bo(0)), ("erased meanwhile", "Per Ek", load_bo(1))] {
        app.add_story(id, &photo, &format!("{name} waits."));
        app.decide_first_face(id, json!({"name": name}));
        if name == "Jo Orr" {
            assert_eq!(app.delete(&format!("/v1/people/{}", app.get_first_person_id(id))).status, 204);
        }
    }
    app.add_story("ana-0", &load_ana(0), "Ana Voss poses for a portrait in Oslo.");
    app.add_story("ana-1", &load_ana(1), "Ana Voss speaks to reporters.");
    app.add_story("rejected", &rotate_image(&load_ana(1), 5.0), "Mia Holm is away.");
    app.decide_first_face("rejected", json!({"person_id": null}));
    app.decide_first_face("ana-0", json!({"name": "Ana Voss"}));

    // The command is killed at the third story that has an embedding.
    let face = app.get_story("ana-1")["faces"][0]["id"].clone();
    let lock = app.execute_sql(&format!("begin; select from faces where id = {face} for update"));
    let mut killed = build_reanalyze_command(&environment, &app, &[]).stdout(Stdio::null()).spawn().unwrap();
    app.wait_until_blocked(1);
    killed.kill().and_then(|()| killed.wait()).unwrap();
    app.execute_sql("select pg_terminate_backend(pid, 60000) from pg_locks where not granted");
    drop(lock);
    assert_eq!(load_embeddings(&app, "next_vectors").len(), 2);

    // The service still uses only the old model, and an erasure also deletes the new embeddings.
    assert_eq!(app.delete(&format!("/v1/people/{}", app.get_first_person_id("erased meanwhile"))).status, 204);
    assert_eq!(load_embeddings(&app, "next_vectors").len(), 1);
    let resumed = CommandOutput::capture(&mut build_reanalyze_command(&environment, &app, &[]));
    assert!(resumed.stdout.contains("2 faces to embed"), "{resumed:?}");
    resumed.assert_failure("a service still runs on this archive");
    app.add_story("since", &concat_horizontally(&[load_ana(0), load_ana(1)]), "Ana Voss, left, and Eva Berg, right.");
    app.decide_first_face("since", json!({"name": "Ana Voss"}));
    app.run_learning();
    let (before, old, expected_match) =
        (snapshot_identities(&app), load_embeddings(&app, "face_vectors"), get_best_match(&app, &load_ana(2)));
    assert!(old.len() == 5 && old.values().all(|vector| vector.len() == 128) && expected_match.0 == "Ana Voss");

    block_on(app.service.shut_down());
    let url = app.config.database.to_url_lossy();
    let shared_variables = [("CUTLINE_DATABASE_URL", url.as_str()), ("CUTLINE_API_KEY", &app.key)];
    CommandOutput::capture(
        environment.build_command_for(&app, &["serve", "--config", "wide.toml"]).envs(shared_variables),
    )
    .assert_failure("run `cutline reanalyse` with the current settings, which embeds the faces again and keeps all");
    let switched = CommandOutput::capture(&mut build_reanalyze_command(&environment, &app, &[])).assert_success();
    assert!(switched.contains("2 faces to embed") && switched.contains("Switched to onnx@"), "{switched}");
    assert!(
        CommandOutput::capture(&mut build_reanalyze_command(&environment, &app, &[]))
            .assert_success()
            .contains("already")
    );

    let new = load_embeddings(&app, "face_vectors");
    assert!(new.keys().eq(old.keys()) && app.count_rows("next_vectors") == 0);
    for (new, old) in new.values().zip(old.values()) {
        assert!(new.len() == model::DIMENSIONS && dot(new, &model::predict_embedding(old)) > 0.999);
    }
    let server = environment.start_server(|command| {
        command.envs(shared_variables).env("CUTLINE_DATA_DIR", app.data_dir()).args(["--config", "wide.toml"])
    });
    let client = Client::new(&server.url, &app.key);
    assert_eq!(snapshot_identities(&client), before);
    let (name, confidence) = get_best_match(&client, &load_ana(2));
    assert!(
        name == expected_match.0 && (confidence - expected_match.1).abs() < 0.05,
        "{confidence} for {expected_match:?}"
    );
    // On SFace's scale, this unknown person's cosines would match Ana.
    assert_eq!(get_best_match(&client, &load_bo(2)).0, Value::Null);
    assert_eq!(client.add_story("new", &load_ana(2), "Ana Voss waves.")["links"][0]["reason"], "likeness");
    assert!(get_names_from_left(&client.add_story("again", &load_bo(0), "A speech.")).is_empty());
    assert_eq!(
        load_embeddings(&app, "face_vectors").values().map(Vec::len).collect::<Vec<_>>(),
        [model::DIMENSIONS; 6]
    );
    drop(server);

    // Without `embedder`, the archive returns to SFace.
    CommandOutput::capture(&mut environment.build_command_for(&app, &["reanalyse"])).assert_success();
    assert!(load_embeddings(&app, "face_vectors").iter().take(5).eq(&old));
}

#[test]
fn service_disconnected_during_the_switch_cannot_reconnect() {
    let app = TestApp::start();
    block_on(app.service.shut_down());
    let embedder_id = block_on(get_embedder_id(&mut app.execute_sql(""))).unwrap();
    let service_database = block_on(open_archive(app.config.database.clone(), &embedder_id)).unwrap();
    let try_switch = async || {
        let database = Database::connect(app.config.database.clone()).await.unwrap();
        let Some(mut transaction) = database.try_lock_maintenance().await.unwrap() else { return false };
        transaction.execute_script("update archive set embedder = 'another'").await.unwrap();
        transaction.commit().await.is_ok()
    };
    assert!(!block_on(try_switch()));
    app.execute_sql("select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory'");
    wait_until("the embedder is switched", || block_on(try_switch()));
    assert!(block_on(service_database.ping()).is_err());
}

#[test]
fn invalid_reanalysis_is_rejected_without_changes() {
    let (app, environment) = (TestApp::start(), create_environment());
    for n in 0..3 {
        app.add_story(&format!("ana-{n}"), &load_ana(n), "Ana Voss speaks.");
        app.add_story(&format!("bo-{n}"), &load_bo(n), "Bo Lind speaks.");
    }
    app.add_story("lost", &load_ana(0), "A speech.");
    app.decide_first_face("lost", json!({"name": "Ana Voss"}));
    let lost = block_on(get_story_record(app.service.database().pool(), "lost")).unwrap().photo_path;
    block_on(app.service.shut_down());
    let before = load_embeddings(&app, "face_vectors");
    let run =
        |extra_args: &[&str]| CommandOutput::capture(&mut build_reanalyze_command(&environment, &app, extra_args));

    environment.write_file("truncated.onnx", &model::build_onnx_file()[..1_000_000]);
    let detector = get_models_directory().join(YUNET.name);
    fs::copy(detector, environment.get_path("detector.onnx")).unwrap();
    run(&["--embedder", "truncated.onnx"]).assert_failure("truncated.onnx: the file is truncated");
    run(&["--embedder", "detector.onnx"]).assert_failure("1 × 3 × 112 × 112");
    run(&["--embedder-same", "0.6"]).assert_failure("must be strictly increasing");
    run(&["--embedder-std", "0"]).assert_failure("`embedder_std`");
    CommandOutput::capture(&mut environment.build_command_for(&app, &["reanalyse", "--embedder", "wide.onnx"]))
        .assert_failure("needs `embedder_threshold`");

    // Wrong preprocessing makes all faces similar, and so does another model's threshold.
    run(&["--embedder-std", "65000"]).assert_failure("cannot tell the archive's people apart");
    assert!(run(&["--abandon"]).assert_success().contains("Deleted 7 embeddings"));
    fs::remove_file(app.photos_dir().join(lost)).unwrap();
    run(&[]).assert_failure("lost: the photo store has no file");
    let for_arcface = ["--skip-lost-photos", "--embedder-strangers", "0", "--embedder-threshold", "0.2"];
    run(&for_arcface).assert_failure("their faces give embedder_strangers = 0.5");
    assert!(load_embeddings(&app, "face_vectors") == before);

    assert!(run(&["--skip-lost-photos"]).assert_success().contains("1 faces could not be embedded"));
    assert_eq!(
        load_embeddings(&app, "face_vectors").values().map(Vec::len).collect::<Vec<_>>(),
        [model::DIMENSIONS; 6]
    );
    assert_eq!(app.count_rows("faces where reason = 'confirmed'"), 1);
}
