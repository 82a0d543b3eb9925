//! Several real processes with different roles, on one database and one photo store.

use std::{fs, process::Command, thread};

use cutline::runtime::build_http_client;
use cutline_postgres::LocalPostgres;
use cutline_test_support::photos::{encode_jpeg, load_ana, load_bo};
use serde_json::json;
use sqlx::ConnectOptions;

use crate::support::{
    Client, CommandOutput, ServerProcess, TestDatabase, TestEnvironment, block_on, build_story_form,
    get_names_from_left,
    seaweed::{BUCKET, SeaweedServer},
    wait_until,
};

struct SharedStorage {
    postgres: Option<LocalPostgres>,
    seaweed: SeaweedServer,
    _environment: TestEnvironment,
}

impl SharedStorage {
    fn start() -> Self {
        let (environment, seaweed) = (TestEnvironment::new(), SeaweedServer::start());
        let postgres = block_on(LocalPostgres::start(&environment.get_path(""), build_http_client())).unwrap();
        Self { postgres: Some(postgres), seaweed, _environment: environment }
    }

    fn database(&self) -> TestDatabase {
        TestDatabase(self.postgres.as_ref().unwrap().connect_options())
    }

    fn configure_command<'a>(&self, command: &'a mut Command, role: &str) -> &'a mut Command {
        self.seaweed.configure_command(command).args(["--role", role, "--workers", "1", "--learn-every", "0"]);
        command.env("CUTLINE_DATABASE_URL", self.database().0.to_url_lossy().as_str());
        command.env("CUTLINE_PHOTO_STORE", format!("s3://{BUCKET}/photos"));
        command.env("CUTLINE_LOG", "warn,cutline=debug")
    }
}

impl Drop for SharedStorage {
    fn drop(&mut self) {
        block_on(self.postgres.take().unwrap().stop());
    }
}

/// Counts the analyses that `server` has started for stories whose id starts with `id_prefix`.
fn count_analyses(server: &ServerProcess, id_prefix: &str) -> usize {
    server.read_log().matches(&format!("analysing story=\"{id_prefix}")).count()
}

#[test]
fn two_apis_and_two_workers_survive_the_loss_of_one_each() {
    let storage = SharedStorage::start();
    let environments = [(); 5].map(|()| TestEnvironment::new());

    // Without a worker, a story stays queued.
    let mut first_api =
        environments[0].start_server(|command| storage.configure_command(command, "api").args(["--wait-seconds", "1"]));
    let build_early_story = || build_story_form("ana-0", &load_ana(0), "Ana Voss poses for a portrait in Oslo.");
    let response = first_api.post_form("/v1/stories", build_early_story());
    response.assert_problem(503, "within 1 s; it is stored and stays queued");
    assert_eq!(first_api.enqueue_story(build_early_story()).json()["status"], "queued");

    let [second_api, mut killed_worker, surviving_worker] = thread::scope(|scope| {
        let handles = [(1, "api"), (2, "worker"), (3, "worker")].map(|(index, role)| {
            let (environment, storage) = (&environments[index], &storage);
            scope.spawn(move || environment.start_server(|command| storage.configure_command(command, role)))
        });
        handles.map(|handle| handle.join().unwrap())
    });
    let has_key_file = |environment: &TestEnvironment| environment.get_path("data/api-key").exists();
    assert!(!environments[1..].iter().any(has_key_file), "an archive must have only one first key");
    let client = Client::new(&second_api.url, &first_api.key);
    assert_eq!(surviving_worker.get("/readyz").status, 200);
    surviving_worker.get("/v1/stories").assert_problem(404, "is a worker");

    assert_eq!(get_names_from_left(&client.wait_until_finished("/v1/stories/ana-0")), ["Ana Voss"]);
    let story = client.add_story("ana-1", &load_ana(1), "Ana Voss speaks to reporters.");
    assert_eq!(get_names_from_left(&story), ["Ana Voss"]);
    client.add_story("unnamed", &load_bo(0), "A speech in Bergen.");
    for id in ["ana-0", "ana-1", "unnamed"] {
        assert_eq!(count_analyses(&killed_worker, id) + count_analyses(&surviving_worker, id), 1, "{id}");
    }

    // The gallery of each API process follows the changes of the other processes.
    let wait_until_identified = |photo, expected_name: &str| {
        for api in [&*first_api, &client] {
            let is_identified = || api.identify_faces(&photo)["faces"][0]["candidates"][0]["name"] == expected_name;
            wait_until(&format!("{expected_name} is identified"), is_identified);
        }
    };
    first_api.run_learning();
    wait_until_identified(load_ana(2), "Ana Voss");
    client.decide_first_face("unnamed", json!({"name": "Bo Lind"}));
    wait_until_identified(load_bo(1), "Bo Lind");

    // Each worker takes two jobs, and blocks when it stores their faces.
    let lock = storage.database().execute_sql("begin; lock table face_vectors in share mode");
    let late_ids = ["late-0", "late-1", "late-2", "late-3"];
    for id in late_ids {
        assert_eq!(first_api.enqueue_story(build_story_form(id, &load_ana(2), "Ana Voss waves.")).status, 202);
    }
    wait_until("both workers have two jobs in progress", || {
        [&killed_worker, &surviving_worker].iter().all(|worker| count_analyses(worker, "late") == 2)
    });
    for server in [&mut killed_worker, &mut first_api] {
        server.child.kill().unwrap();
        server.child.wait().unwrap();
    }
    drop(lock);

    // These checks use the time until the lost jobs are recovered: a process with another photo store must not start.
    let start_misconfigured_worker = |variable: &str, value: &str| {
        let mut command = environments[4].build_command(&["serve"]);
        CommandOutput::capture(storage.configure_command(&mut command, "worker").env(variable, value))
    };
    start_misconfigured_worker("CUTLINE_PHOTO_STORE", "").assert_failure("is not this database's photo store");
    start_misconfigured_worker("AWS_SECRET_ACCESS_KEY", "mistyped").assert_failure("cannot use the photo store s3://");

    for id in late_ids {
        assert_eq!(get_names_from_left(&client.wait_until_finished(&format!("/v1/stories/{id}"))), ["Ana Voss"]);
        assert!(client.get(&format!("/v1/stories/{id}/image")).body == encode_jpeg(&load_ana(2)), "{id}");
    }
    let events = client.list_items("/v1/events");
    let analysis_events = events.as_array().unwrap().iter().filter(|event| event["type"] == "story.analysed");
    assert_eq!(analysis_events.count(), 7, "{events}");
    assert_eq!([&first_api, &second_api].map(|api| count_analyses(api, "")), [0, 0]);
}

#[test]
fn moved_data_directory_keeps_photos_and_key() {
    let (source, destination) = (TestEnvironment::new(), TestEnvironment::new());
    let expected_key = {
        let server = source.start_server(|command| command);
        server.add_story("ana", &load_ana(0), "Ana Voss speaks.");
        server.key.clone()
    };
    fs::rename(source.get_path("data"), destination.get_path("data")).unwrap();
    let server = destination.start_server(|command| command);
    assert_eq!(server.key, expected_key);
    assert!(server.get("/v1/stories/ana/image").body == encode_jpeg(&load_ana(0)));
}

/// Runs `cutline serve` with the URL of a database that does not exist.
fn serve_without_database(args: &[&str]) -> CommandOutput {
    let environment = TestEnvironment::new();
    let database_url = format!("postgres:///cutline?host={}", environment.get_path("none").display());
    CommandOutput::capture(environment.build_command(&["serve", "--database-url", &database_url]).args(args))
}

#[test]
fn worker_role_requires_database_url() {
    TestEnvironment::new().run_command(&["serve", "--role", "worker"]).assert_failure("need --database-url");
}

#[test]
fn api_role_rejects_watch() {
    serve_without_database(&["--role", "api", "--watch", "."]).assert_failure("give --watch to a worker");
}

#[test]
fn photo_store_must_be_s3_url() {
    serve_without_database(&["--photo-store", "newsroom/photos"]).assert_failure("must be written s3://BUCKET");
}
