//! The review queue with several editors: reservations and filters.

use std::thread;

use cutline_test_support::photos::{load_ana, load_bo};
use serde_json::{Value, json};

use crate::support::{Client, TestApp, pluck_field};

/// Starts with a shoot in which one face recurs in `ana-0` to `ana-2` and another in `bo-0` to `bo-2`. The queue has
/// one question for each of the two.
fn start_with_shoot() -> TestApp {
    let app = TestApp::start();
    for index in 0..3 {
        for (prefix, portrait) in [("ana", load_ana(index)), ("bo", load_bo(index))] {
            app.add_story(&format!("{prefix}-{index}"), &portrait, "Ana Voss, Bo Lind and Mia Holm attend the summit.");
        }
    }
    app.run_learning();
    assert_eq!(app.list_items("/v1/review").as_array().unwrap().len(), 2);
    app
}

fn reserve_next(client: &Client, request: Value) -> Value {
    client.post("/v1/review/next", request).json()
}

/// Returns the face of a frame that shows the same person as `question`, in another story.
fn get_other_frame(app: &TestApp, question: &Value) -> Value {
    let (prefix, index) = question["story_id"].as_str().unwrap().split_once('-').unwrap();
    app.get_story(&format!("{prefix}-{}", u8::from(index == "0")))["faces"][0]["id"].clone()
}

#[test]
fn sessions_get_different_questions() {
    let app = start_with_shoot();
    let queue = app.list_items("/v1/review");
    let expected = [
        ("first", json!({"question": queue[0], "upcoming": [queue[1]], "reserved_count": 0})),
        ("second", json!({"question": queue[1], "upcoming": [], "reserved_count": 1})),
        ("third", json!({"question": null, "upcoming": [], "reserved_count": 2})),
        ("first", json!({"question": queue[0], "upcoming": [], "reserved_count": 1})),
    ];
    for (session, expected_response) in expected {
        assert_eq!(reserve_next(&app, json!({"session": session})), expected_response, "{session}");
    }
    assert_eq!(app.list_items("/v1/review"), queue);
}

#[test]
fn concurrent_requests_to_two_processes_get_different_questions() {
    let app = start_with_shoot();
    let replica = app.start_replica();
    // Pauses a request after it has chosen a question and before it reserves it.
    let lock = app.execute_sql("begin; lock table review_reservations in share mode");
    let face_ids = thread::scope(|scope| {
        let requests = [(&*app, "first"), (&*replica, "second")].map(|(client, session)| {
            scope.spawn(move || reserve_next(client, json!({"session": session}))["question"]["face_id"].as_i64())
        });
        app.wait_until_blocked(2);
        drop(lock);
        requests.map(|request| request.join().unwrap().unwrap())
    });
    assert_ne!(face_ids[0], face_ids[1]);
}

#[test]
fn skipping_a_question_skips_its_shoot_and_releases_it() {
    let app = start_with_shoot();
    let queue = app.list_items("/v1/review");
    reserve_next(&app, json!({"session": "first"}));
    let next = reserve_next(&app, json!({"session": "first", "skip": [queue[0]["face_id"]]}));
    assert_eq!((&next["question"], &next["upcoming"]), (&queue[1], &json!([])));
    assert_eq!(reserve_next(&app, json!({"session": "second"}))["question"], queue[0]);
}

#[test]
fn expired_reservation_passes_to_another_session() {
    let app = start_with_shoot();
    let first = reserve_next(&app, json!({"session": "first"}));
    app.execute_sql("update review_reservations set expires_at = expires_at - interval '5 minutes'");
    assert_eq!(reserve_next(&app, json!({"session": "second"})), first);
    assert_ne!(reserve_next(&app, json!({"session": "first"}))["question"], first["question"]);
}

#[test]
fn preferred_face_is_given_only_while_it_is_an_available_question() {
    let app = start_with_shoot();
    let queue = app.list_items("/v1/review");
    let frame_id = get_other_frame(&app, &queue[1]);
    let next = reserve_next(&app, json!({"session": "first", "face_id": frame_id}));
    assert_eq!((&next["question"]["face_id"], &next["upcoming"]), (&frame_id, &json!([queue[0]])));
    let next = reserve_next(&app, json!({"session": "second", "face_id": queue[1]["face_id"]}));
    assert_eq!((&next["question"], &next["upcoming"]), (&queue[0], &json!([])));

    app.put(&format!("/v1/faces/{frame_id}/person"), json!({"person_id": queue[1]["person_id"]})).json();
    assert_eq!(reserve_next(&app, json!({"session": "first", "face_id": frame_id}))["question"], json!(null));
}

#[test]
fn filters_apply_before_a_shoot_is_reduced_to_one_question() {
    let app = start_with_shoot();
    app.execute_sql(
        "update stories set source = 'desk ' || right(id, 1),
             created_at = '2020-01-01T12:00:00Z'::timestamptz + right(id, 1)::integer * interval '24 hours'
         where id like 'ana-%';
         update stories set source = null where id like 'bo-%'",
    );
    assert_eq!(app.list_items("/v1/sources"), json!(["desk 0", "desk 1", "desk 2"]));
    for index in 0..3 {
        let (story_id, source) = (format!("ana-{index}"), format!("desk {index}"));
        let [after, before] = [1, 2].map(|day| format!("2020-01-0{}T00:00:00Z", index + day));
        for query in [format!("source={source}"), format!("added_after={after}&added_before={before}")] {
            assert_eq!(pluck_field(&app.list_items(&format!("/v1/review?{query}")), "story_id"), json!([story_id]));
        }
        for request in [
            json!({"session": "first", "source": source}),
            json!({"session": "first", "added_after": after, "added_before": before}),
        ] {
            assert_eq!(reserve_next(&app, request)["question"]["story_id"], story_id);
        }
    }
}

#[test]
fn person_filter_matches_links_and_suggestions() {
    let app = start_with_shoot();
    let person_ids = pluck_field(&app.get_story("ana-0")["names"], "person_id");
    app.execute_sql(&format!(
        "update faces set (mention_id, person_id, confidence, prior_probability, reason, similar_story_count)
             = (null, null, null, null, null, null), suggested_person_id = {}, suggested_confidence = 0.3;
         update faces set (mention_id, person_id, confidence, prior_probability, reason, similar_story_count)
             = (select id, person_id, 0.5, 0.5, 'likeness', 0 from mentions
                where story_key = faces.story_key and person_id = {})
         where story_key = (select key from stories where id = 'bo-1')",
        person_ids[0], person_ids[1]
    ));
    let list_questions = |index: usize| app.list_items(&format!("/v1/review?person_id={}", person_ids[index]));
    assert_eq!(pluck_field(&list_questions(0), "name"), json!(["Ana Voss", "Ana Voss"]));
    assert_eq!((pluck_field(&list_questions(1), "story_id"), list_questions(2)), (json!(["bo-1"]), json!([])));
    let next = reserve_next(&app, json!({"session": "first", "person_id": person_ids[1]}));
    assert_eq!(next["question"], list_questions(1)[0]);
}

#[test]
fn questions_and_faces_have_the_etag_of_their_story() {
    let app = start_with_shoot();
    app.decide_first_face("bo-0", json!({"name": "Bo Lind"}));
    for path in ["/v1/review", "/v1/faces?name=Bo Lind"] {
        let item = &app.list_items(path)[0];
        let story = app.get(&format!("/v1/stories/{}", item["story_id"].as_str().unwrap()));
        assert_eq!(item["story_etag"], story.get_header("etag"), "{path}");
    }
}

#[test]
fn invalid_requests_name_their_cause() {
    let app = TestApp::start();
    for (request, status, expected_text) in [
        (json!({}), 422, "session"),
        (json!({"session": ""}), 422, "`session` has 0 characters"),
        (json!({"session": "first", "skip": vec![1; 10_001]}), 422, "`skip` has 10001 faces"),
        (json!({"session": "first", "added_after": "-9999-01-01T00:00:00Z"}), 422, "added_after"),
        (json!({"session": "first", "person_id": 999}), 404, "no person"),
    ] {
        app.post("/v1/review/next", request).assert_problem(status, expected_text);
    }
    app.get("/v1/review?added_before=yesterday").assert_problem(400, "added_before");
}
