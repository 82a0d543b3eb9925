//! `SIGKILL` of the service and of its Postgres, during ingest and learning runs.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

use cutline_test_support::photos::{encode_jpeg, load_ana, load_bo};
use nix::sys::signal::Signal;
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use super::photo_files::{backdate_photo_files, list_photo_files};
use crate::support::{
    Client, ServerProcess, TestDatabase, TestEnvironment, block_on, build_form, get_names_from_left,
    process::signal_postgres, wait_until,
};

/// Has one row if the counts that a run publishes first agree with those that it publishes last.
const CONSISTENT_MODEL: &str = "archive left join lateral (
        select report from learning_runs where status = 'done' order by finished_at desc limit 1) as run on true
    where (select count(*) from faces where cluster_id is not null)
            <= (select coalesce(sum(face_count), 0) from face_clusters)
      and (select coalesce(sum(face_count), 0) from face_clusters) = coalesce((report->'faces')::bigint, 0)
      and (select coalesce(sum(mention_count), 0) from people) = archive.mention_count
      and coalesce((report->'names')::bigint, 0) = archive.mention_count";

#[derive(Clone, Copy, Debug, PartialEq)]
enum StoryState {
    Absent,
    Ana,
    Bo,
}

impl StoryState {
    fn encode_photo(self) -> Vec<u8> {
        encode_jpeg(&if self == Self::Ana { load_ana(0) } else { load_bo(0) })
    }

    fn name(self) -> &'static str {
        if self == Self::Ana { "Ana Voss" } else { "Bo Lind" }
    }
}

/// The client's view of one story.
#[derive(Debug)]
struct WriteHistory {
    story_id: String,
    /// The last acknowledged state, and the state of any unacknowledged request after it.
    possible_states: Vec<StoryState>,
    post_count: i64,
}

/// Returns whether `request` was acknowledged. The only allowed failures are a connection error and a 503.
fn try_send(request: RequestBuilder) -> bool {
    let Ok(response) = block_on(async { request.send().await }) else { return false };
    assert!(response.status().is_success() || response.status() == 503, "{response:?}");
    response.status().is_success()
}

/// Posts a story and, depending on `index`, replaces or deletes it. Stories with an even `index` are queued.
fn write_story(client: &Client, index: usize) -> WriteHistory {
    use StoryState::*;
    let mut history = WriteHistory { story_id: format!("story-{index}"), possible_states: vec![Absent], post_count: 0 };
    for &state in [&[Ana][..], &[Bo], &[Ana, Bo], &[Bo], &[Ana, Absent]][index % 5] {
        let request = if state == Absent {
            client.build_request(Method::DELETE, &format!("/v1/stories/{}", history.story_id))
        } else {
            history.post_count += 1;
            let form = build_form(state.encode_photo(), &[("id", &history.story_id), ("name", state.name())]);
            let request = client.build_request(Method::POST, "/v1/stories").multipart(form);
            if index.is_multiple_of(2) { request.header("prefer", "respond-async") } else { request }
        };
        if !try_send(request) {
            history.possible_states.push(state);
            thread::sleep(Duration::from_millis(100));
            break;
        }
        history.possible_states = vec![state];
    }
    history
}

fn kills_service(round: usize) -> bool {
    matches!(round % 3, 0 | 2)
}

fn kills_postgres(round: usize) -> bool {
    matches!(round % 3, 1 | 2)
}

/// Kills the service, its Postgres or both, while three clients write stories.
fn run_round(
    environment: &TestEnvironment,
    server: &ServerProcess,
    round: usize,
    next_index: &AtomicUsize,
) -> Vec<WriteHistory> {
    let data_dir = environment.get_path("data");
    let (database, is_killed) = (TestDatabase::in_data_dir(&data_dir), AtomicBool::new(false));
    let write_stories = || {
        let write_next = || (!is_killed.load(SeqCst)).then(|| write_story(server, next_index.fetch_add(1, SeqCst)));
        std::iter::from_fn(write_next).take(500).collect::<Vec<_>>()
    };
    let build_run_request = || server.build_request(Method::POST, "/v1/learning-runs").json(&json!({}));
    thread::scope(|scope| {
        let min_index = next_index.load(SeqCst) + 13;
        let writers = [(); 3].map(|()| scope.spawn(write_stories));
        wait_until("enough stories are posted", || next_index.load(SeqCst) >= min_index);
        let mut locks = Vec::new();
        if round % 4 < 2 {
            // Pauses a run in the middle of publishing, and then a post between its photo and its row.
            locks.push(database.execute_sql("begin; lock table pairs in share mode"));
            assert!(try_send(build_run_request().header("prefer", "respond-async")));
            wait_until("the run is publishing", || {
                database.count_rows("pg_locks where not granted and relation = 'pairs'::regclass") > 0
            });
            locks.push(database.execute_sql("begin; lock table graphile_worker._private_jobs in share mode"));
            let blocked_writes =
                "pg_locks join pg_stat_activity using (pid) where not granted and query ~ 'stories|add_job'";
            wait_until("a story is being stored", || database.count_rows(blocked_writes) > 0);
        } else {
            scope.spawn(|| {
                while !is_killed.load(SeqCst) && try_send(build_run_request().timeout(Duration::from_secs(5))) {
                    thread::yield_now()
                }
            });
            thread::sleep(Duration::from_millis(fastrand::Rng::with_seed(round as u64).u64(200..900)));
        }
        if kills_service(round) {
            server.send_signal(Signal::SIGKILL);
        }
        if kills_postgres(round) {
            signal_postgres(&data_dir, Signal::SIGKILL);
        }
        is_killed.store(true, SeqCst);
        drop(locks);
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    })
}

/// Asserts that the story is completely in one of its possible states, and was analysed at most once for each post.
fn assert_story_matches(client: &Client, database: &TestDatabase, history: &WriteHistory) {
    let WriteHistory { story_id, possible_states, post_count } = history;
    let path = format!("/v1/stories/{story_id}");
    if client.get(&path).status == 404 {
        return assert!(possible_states.contains(&StoryState::Absent), "{history:?} is lost");
    }
    let (story, photo) = (client.get(&path).json(), client.get(&format!("{path}/image")).body);
    let is_stored = |&state: &StoryState| {
        state != StoryState::Absent && get_names_from_left(&story) == [state.name()] && photo == state.encode_photo()
    };
    assert!(possible_states.iter().any(is_stored), "{history:?} does not match {story}");
    assert_eq!((&story["status"], story["names"].as_array().unwrap().len()), (&json!("done"), 1));
    let event_count = database.count_rows(&format!("events where kind = 'story.analysed' and story_id = '{story_id}'"));
    assert!((1..=*post_count).contains(&event_count), "{history:?} was analysed {event_count} times");
}

/// `on_poll` is called repeatedly while the last jobs are recovered.
fn assert_crashes_lose_nothing(round_count: usize, on_poll: impl Fn(&TestDatabase)) {
    let (environment, next_index) = (TestEnvironment::new(), AtomicUsize::new(0));
    let database = TestDatabase::in_data_dir(&environment.get_path("data"));
    let photos_dir = environment.get_path("data/photos");
    let start_server = || environment.start_server(|command| command.args(["--workers", "2", "--learn-every", "0"]));
    let (mut server, mut histories, mut last_kill_at) = (start_server(), Vec::new(), Instant::now());
    for round in 0..round_count {
        histories.extend(run_round(&environment, &server, round, &next_index));
        last_kill_at = Instant::now();
        if kills_service(round) {
            server.child.wait().unwrap();
            server = start_server();
        }
        wait_until("the service is ready again", || server.get("/readyz").status == 200);
        assert_eq!(database.count_rows(CONSISTENT_MODEL), 1, "after round {round}");
    }
    wait_until("all jobs are finished", || {
        on_poll(&database);
        let unfinished_run_count = database.count_rows("learning_runs where status in ('queued', 'running')");
        unfinished_run_count + database.count_rows("stories where status = 'queued'") == 0
    });
    let recovery_time = last_kill_at.elapsed();
    assert!(recovery_time < Duration::from_secs(60), "{recovery_time:?}");
    assert_eq!(database.count_rows("learning_runs where status <> 'done'"), 0);
    assert_eq!(database.count_rows(CONSISTENT_MODEL), 1);

    // The service sweeps the photo store at start-up.
    let (story_count, file_count) = (database.count_rows("stories") as usize, list_photo_files(&photos_dir).len());
    drop(server);
    backdate_photo_files(&photos_dir);
    let server = start_server();
    wait_until("only referenced photos remain", || list_photo_files(&photos_dir).len() == story_count);

    // Reading the feed publishes the pending events.
    server.get("/v1/events?cursor=latest").json();
    for history in &histories {
        assert_story_matches(&server, &database, history);
    }
    println!(
        "{round_count} kills: {} stories, {} of them unacknowledged; {} runs; {} files swept; \
         all done {recovery_time:.0?} after the last kill",
        histories.len(),
        histories.iter().filter(|history| history.possible_states.len() > 1).count(),
        database.count_rows("learning_runs"),
        file_count - story_count,
    );
}

#[test]
fn killing_service_and_postgres_loses_nothing() {
    assert_crashes_lose_nothing(2, TestDatabase::expire_dead_workers);
}

#[test]
#[ignore = "long: scripts/test-long"]
fn twenty_kills_lose_nothing() {
    assert_crashes_lose_nothing(20, |_| thread::sleep(Duration::from_millis(250)));
}
