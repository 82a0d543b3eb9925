//! A small archive with every kind of edit and of unfinished job. Its images and embeddings are synthetic.

use cutline::{
    auth::{hash_key, insert_key},
    db::{Cache, Invalidation},
    error::Result,
    http::Scope,
    stories::{find_story_record, requeue_story},
};
use cutline_linking::Method;
use cutline_test_support::photos::encode_jpeg;
use image::RgbImage;
use serde_json::{Value, json};

use crate::support::{Client, TestApp, block_on, build_form, get_names_from_left, pluck_field};

/// A key with the scope `read`.
const READ_KEY: &str = "cutline_the-sample-archives-reader";

/// Each story's id, its caption, and the seed of the person whose face it has, or 0 for no face.
const STORIES: [(&str, &str, u64); 10] = [
    ("ana-0", "Ana Voss speaks.", 1),
    ("ana-1", "Ana Voss waves.", 1),
    ("namesake", "Ana Voss rows.", 1),
    ("rejected", "Ana Voss is away.", 2),
    ("bo", "Bo Lind votes.", 3),
    ("merged", "Ivo Berg votes.", 4),
    ("erased", "Jo Orr smiles.", 5),
    ("named", "A speech\tin Oslo,\nwith a \\N and \\. in its caption.", 6),
    ("undone", "Mia Holm sings.", 7),
    ("waiting", "Mia Holm listens.", 0),
];

fn generate_image(story_index: usize) -> RgbImage {
    RgbImage::from_pixel(48, 32, [20 * story_index as u8, 128, 200].into())
}

/// Returns a stored unit vector: a direction for the person, plus noise for the story.
fn generate_embedding(person_seed: u64, story_index: usize) -> Vec<u8> {
    let mut person_rng = fastrand::Rng::with_seed(person_seed);
    let mut noise_rng = fastrand::Rng::with_seed(100 + story_index as u64);
    let values: Vec<_> = (0..128).map(|_| person_rng.f32() - 0.5 + 0.6 * (noise_rng.f32() - 0.5)).collect();
    let norm = values.iter().map(|value| value * value).sum::<f32>().sqrt();
    values.iter().flat_map(|value| (value / norm).to_le_bytes()).collect()
}

pub fn create_sample_archive() -> TestApp {
    let app = TestApp::start();
    for (index, (id, caption, person_seed)) in STORIES.into_iter().enumerate() {
        app.add_story(id, &generate_image(index), caption);
        app.execute_sql(&format!(
            "with face as (
                 insert into faces (story_key, ordinal, x, y, w, h, score)
                 select key, 1, 0.35, 0.2, 0.3, 0.45, 0.93 from stories where id = '{id}' and {person_seed} > 0
                 returning id)
             insert into face_vectors select id, 120, 0.6, 0.1, 11, '\\x{}' from face",
            hex::encode(generate_embedding(person_seed, index))
        ));
    }
    app.run_learning();
    make_edits(&app);
    app.run_learning();
    assert_eq!(app.get(app.get_story("bo")["faces"][0]["url"].as_str().unwrap()).status, 200);

    block_on(insert_key(app.service.database(), "reader", &hash_key(READ_KEY), Scope::Read, None)).unwrap();
    app.get("/v1/events").json();
    add_unfinished_work(&app);
    app.execute_sql(
        "insert into webhooks (url, secret, enabled, cursor) values ('https://cms.example/hook', 'secret', false, 0)",
    );
    app
}

fn make_edits(app: &TestApp) {
    let get_person_path = |story_id: &str| format!("/v1/people/{}", app.get_first_person_id(story_id));
    app.decide_first_face("ana-0", json!({"name": "Ana Voss"}));
    app.decide_first_face("rejected", json!({"person_id": null}));
    app.decide_first_face("named", json!({"name": "Eva Köhler"}));
    app.undo_edit(&app.decide_first_face("undone", json!({"person_id": null}))).json();
    app.patch(&get_person_path("ana-0"), json!({"external_ids": {"wikidata": "Q42"}})).json();
    let face_ids = [app.get_story("namesake")["faces"][0]["id"].take()];
    app.post(&(get_person_path("ana-0") + "/split"), json!({"face_ids": face_ids})).json();
    app.post(&(get_person_path("merged") + "/merge"), json!({"into": app.get_first_person_id("bo")})).json();
    assert_eq!(app.delete(&get_person_path("erased")).status, 204);
}

/// Replaces the gallery in a commit from outside the service.
struct NoCache;

impl Cache for NoCache {
    async fn refresh(&self, _: Invalidation) -> Result<()> {
        Ok(())
    }
}

/// Queues a story and a learning run without their jobs, so that only a restore finishes them.
fn add_unfinished_work(app: &TestApp) {
    let database = app.service.database();
    block_on(async {
        let record = find_story_record(database.pool(), "waiting").await.unwrap().unwrap();
        let mut transaction = database.lock_people_shared().await.unwrap();
        requeue_story(&mut transaction, record.key).await.unwrap();
        let insert =
            sqlx::query("insert into learning_runs (settings, periodic, allows_incremental) values ($1, false, false)");
        insert.bind(sqlx::types::Json(Method::default())).execute(transaction.connection()).await.unwrap();
        transaction.commit_and_refresh(&NoCache).await.unwrap();
    });
}

/// Asserts that `client` reaches a complete copy of the sample archive, and that the copy can be edited.
pub fn assert_serves_sample(client: &Client) {
    assert_eq!(client.wait_until_finished("/v1/stories/waiting")["names"][0]["text"], "Mia Holm");
    assert_eq!(client.wait_until_finished("/v1/learning-runs/3")["status"], "done");
    client.run_learning();
    for (index, (id, caption, _)) in STORIES.into_iter().enumerate() {
        assert_eq!(client.get_story(id)["caption"], caption);
        let photo = image::load_from_memory(&client.get(&format!("/v1/stories/{id}/image")).body).unwrap().into_rgb8();
        assert!(photo[(0, 0)][0].abs_diff(generate_image(index)[(0, 0)][0]) < 5, "{id}");
    }
    assert_eq!(
        STORIES.map(|(id, ..)| get_names_from_left(&client.get_story(id)).concat()),
        ["Ana Voss", "Ana Voss", "Ana Voss", "-", "Bo Lind", "Bo Lind", "", "Eva Köhler", "Mia Holm", ""]
    );
    assert_eq!(client.get_story("ana-0")["links"][0]["state"], "confirmed");
    assert_eq!(client.get_story("ana-1")["links"][0]["reason"], "likeness", "the embeddings must decode unchanged");
    let ana_id = client.get_first_person_id("ana-0");
    assert_ne!(client.get_first_person_id("namesake"), ana_id);
    assert_eq!(client.get(&format!("/v1/people/{ana_id}")).json()["external_ids"]["wikidata"], "Q42");
    assert_eq!(pluck_field(&client.list_items("/v1/erasures"), "name"), json!(["Jo Orr"]));
    assert_eq!(pluck_field(&client.list_items("/v1/webhooks"), "url"), json!(["https://cms.example/hook"]));
    assert_eq!(client.list_items("/v1/events")[0]["data"]["story_id"], "ana-0");
    let reader = Client::new(&client.url, READ_KEY);
    assert_eq!([reader.get("/v1/people").status, reader.delete("/v1/stories/bo").status], [200, 403]);

    let edits = client.list_items("/v1/edits");
    let expected_kinds = json!(["erase", "merge", "split", "update", "reject", "confirm", "reject", "confirm"]);
    assert_eq!(pluck_field(&edits, "kind"), expected_kinds);
    assert_ne!(edits[4]["undone_at"], Value::Null);
    client.undo_edit(&edits[1]).json();
    client.undo_edit(&edits[2]).json();
    assert_eq!(get_names_from_left(&client.get_story("merged")), ["Ivo Berg"]);
    assert_eq!(client.get_first_person_id("namesake"), client.get_first_person_id("ana-0"));

    // The sequences continue, and deletions cascade.
    let form = build_form(encode_jpeg(&generate_image(11)), &[("id", "new"), ("name", "Per Ek")]);
    client.post_form("/v1/stories", form).json();
    assert_eq!(client.decide_first_face("bo", json!({"name": "Per Ek"}))["id"], 9);
    let crop_url = client.get_story("bo")["faces"][0]["url"].as_str().unwrap().to_owned();
    assert_eq!([client.delete("/v1/stories/bo").status, client.get(&crop_url).status], [204, 404]);
}
