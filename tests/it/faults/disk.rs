//! A full disk causes a clear error and no corruption, and the service recovers once there is space.

use std::{fs, io, path::PathBuf, process::Command};

use cutline::photos::MIN_FREE_BYTES;
use cutline_test_support::photos::{encode_jpeg, load_ana, load_bo};
use nix::unistd::Uid;
use serde_json::json;

use super::{
    large_images::{MB, encode_padded_jpeg},
    photo_files::list_photo_files,
};
use crate::support::{Client, Response, TestDatabase, TestEnvironment, build_form, get_names_from_left, wait_until};

fn post_story(client: &Client, id: &str, size_mb: usize) -> Response {
    let file = encode_padded_jpeg(&load_bo(0), size_mb * MB);
    client.post_form("/v1/stories", build_form(file, &[("id", id), ("name", "Bo Lind")]))
}

#[test]
fn partly_written_photo_is_rejected_and_replaces_nothing() {
    let environment = TestEnvironment::new();
    let server = environment.start_server(|command| command);
    let story = server.add_story("wire-1", &load_ana(0), "Ana Voss speaks.");
    let original_file = encode_jpeg(&load_ana(0));

    server.set_soft_limit("fsize", MB);
    post_story(&server, "wire-1", 2).assert_problem(503, "the photo store has no space left");
    assert_eq!(server.get_story("wire-1"), story);
    assert_eq!(server.get("/v1/stories/wire-1/image").body, original_file);
    let paths = list_photo_files(&environment.get_path("data/photos"));
    assert_eq!(paths.iter().map(|path| path.metadata().unwrap().len()).sum::<u64>(), original_file.len() as u64);

    server.set_soft_limit("fsize", "unlimited");
    assert_eq!(get_names_from_left(&post_story(&server, "wire-1", 2).json()), ["Bo Lind"]);
}

/// Wraps `command` in a mount namespace, in which the data directory is a tmpfs of `size_bytes`.
fn mount_small_disk(command: &mut Command, size_bytes: u64) -> &mut Command {
    let (unshare_flags, drop_root) = match Uid::effective().is_root() {
        true => ("--mount", ""),
        // Mounting requires the root user of a new namespace, as which Postgres refuses to run.
        false => ("-rm", "unshare --map-user=1000 --map-group=1000"),
    };
    let script = format!("mount -t tmpfs -o size={size_bytes} small data && exec {drop_root} \"$@\"");
    let mut wrapper = Command::new("unshare");
    wrapper.args([unshare_flags, "sh", "-c", &script, "sh"]).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => wrapper.env(name, value),
            None => wrapper.env_remove(name),
        };
    }
    wrapper.current_dir(command.get_current_dir().unwrap());
    *command = wrapper;
    command
}

#[test]
#[ignore = "long: scripts/test-long"]
fn service_and_postgres_recover_from_full_disk() {
    let environment = TestEnvironment::new();
    fs::create_dir(environment.get_path("data")).unwrap();
    let server = environment.start_server(|command| {
        mount_small_disk(command.env("CUTLINE_API_KEY", "my-own-key"), MIN_FREE_BYTES + (128 << 20))
    });
    let client = Client::new(&server.url, "my-own-key");
    let data_dir = PathBuf::from(format!("/proc/{}/cwd/data", server.child.id()));

    // Photos leave `MIN_FREE_BYTES` free.
    let story_count = (0..).take_while(|index| post_story(&client, &index.to_string(), 8).status == 200).count();
    post_story(&client, "more", 8).assert_problem(503, "the photo store has no space left");
    assert_eq!((client.get("/readyz").status, &client.run_learning()["report"]["links"]), (200, &json!(story_count)));
    assert_eq!([client.delete("/v1/stories/1").status, post_story(&client, "1", 1).status], [204, 200]);

    // Another file fills the disk. Edits succeed until the database has to grow.
    let fill_result = io::copy(&mut io::repeat(1), &mut fs::File::create(data_dir.join("filler")).unwrap());
    assert_eq!(fill_result.unwrap_err().kind(), io::ErrorKind::StorageFull);
    let person_path = format!("/v1/people/{}", client.get_first_person_id("0"));
    let mut renames =
        (0..).map(|index| (index, client.patch(&person_path, json!({"name": format!("Bo Lind {index}")}))));
    let (rename_count, rejection) = renames.find(|(_, response)| response.status != 200).unwrap();
    rejection.assert_problem(503, "the database has no space left");
    assert_eq!(client.get_story("0")["status"], "done");

    // Postgres exits when its write-ahead log cannot grow. It may run again briefly on recycled segments.
    let database = TestDatabase::in_data_dir(&data_dir);
    wait_until("Postgres is down and the service is not ready", || {
        let is_down =
            database.try_execute_sql("select pg_logical_emit_message(true, 'filler', repeat('x', 8000000))").is_err();
        let rejection = is_down.then(|| client.get("/readyz")).filter(|response| response.status != 200);
        rejection.inspect(|response| response.assert_problem(503, "the database")).is_some()
    });

    fs::remove_file(data_dir.join("filler")).unwrap();
    wait_until("the service is ready again", || client.get("/readyz").status == 200);
    assert_eq!(database.count_rows("edits"), rename_count);
    database.execute_sql(
        "create extension amcheck;
         select bt_index_check(pg_class.oid, true) from pg_class join pg_am on pg_am.oid = relam where amname = 'btree'",
    );
    assert_eq!(database.count_rows("(select verify_heapam(oid) from pg_class where relkind = 'r') as corruption"), 0);
    let expected_file = encode_padded_jpeg(&load_bo(0), 8 * MB);
    for id in 2..story_count {
        assert!(client.get(&format!("/v1/stories/{id}/image")).body == expected_file, "{id}");
    }
    // The write-ahead log has grown into the reserved space, so a new photo fits only after deletions.
    (2..story_count).for_each(|id| assert_eq!(client.delete(&format!("/v1/stories/{id}")).status, 204));
    assert_eq!(post_story(&client, "after", 1).status, 200);
    assert_eq!(list_photo_files(&data_dir.join("photos")).len(), 3);
    assert_eq!(client.run_learning()["report"]["links"], 3);
}
