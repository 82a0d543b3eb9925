//! Durability, isolation and crash recovery of the local server.

use std::{
    env,
    fs::{self, Permissions},
    io::{BufRead, BufReader, Read},
    os::unix::{
        fs::{MetadataExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};

use backon::{ConstantBuilder, Retryable};
use cutline_postgres::{ClusterHandle, LocalPostgres};
use nix::{
    sys::signal::{Signal, kill},
    unistd::{Pid, Uid, User, getpgid},
};
use sqlx::{ConnectOptions, postgres::PgConnectOptions};
use tempfile::TempDir;

use crate::create_http_client;

const NOTE: &str = "Köhler";
const CHILD_DATA_DIR_VARIABLE: &str = "CUTLINE_TEST_CHILD_DATA_DIR";

/// Creates a directory that other users cannot access, like root's home directory.
fn create_private_directory() -> TempDir {
    tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().unwrap()
}

async fn start_postgres(data_dir: &Path) -> LocalPostgres {
    LocalPostgres::start(data_dir, create_http_client()).await.unwrap()
}

/// Starts a server, and commits a table that contains [`NOTE`].
async fn start_postgres_with_note(data_dir: &Path) -> LocalPostgres {
    let postgres = start_postgres(data_dir).await;
    let mut connection = postgres.connect_options().connect().await.unwrap();
    sqlx::query("CREATE TABLE notes AS SELECT 'Köhler' AS note").execute(&mut connection).await.unwrap();
    postgres
}

async fn get_start_error(data_dir: &Path) -> String {
    format!("{:#}", LocalPostgres::start(data_dir, create_http_client()).await.unwrap_err())
}

async fn query_string(options: PgConnectOptions, sql: &'static str) -> sqlx::Result<String> {
    sqlx::query_scalar(sql).fetch_one(&mut options.connect().await?).await
}

async fn read_note(options: PgConnectOptions) -> sqlx::Result<String> {
    query_string(options, "SELECT note FROM notes").await
}

async fn assert_note_survives_restart(data_dir: &Path) {
    let postgres = start_postgres(data_dir).await;
    assert_eq!(read_note(postgres.connect_options()).await.unwrap(), NOTE);
    postgres.stop().await;
}

fn read_server_pid(data_dir: &Path) -> Pid {
    let contents = fs::read_to_string(data_dir.join("postgres/cluster/postmaster.pid")).unwrap();
    Pid::from_raw(contents.lines().next().unwrap().parse().unwrap())
}

#[tokio::test]
async fn data_persists_under_a_long_private_path() {
    let directory = create_private_directory();
    let data_dir = directory.path().join("the picture desk's \"archive\", ".repeat(5));
    start_postgres_with_note(&data_dir).await.stop().await;
    assert!(!data_dir.join("postgres/cluster/postmaster.pid").exists());
    assert_note_survives_restart(&data_dir).await;
}

#[tokio::test]
async fn new_cluster_has_the_expected_settings() {
    let directory = create_private_directory();
    let postgres = start_postgres(directory.path()).await;
    for (sql, expected) in [
        ("SELECT current_database()::text", "cutline"),
        ("SHOW server_encoding", "UTF8"),
        ("SHOW is_superuser", "on"),
        ("SHOW fsync", "on"),
        ("SHOW jit", "off"),
        ("SHOW listen_addresses", ""),
    ] {
        assert_eq!(query_string(postgres.connect_options(), sql).await.unwrap(), expected, "{sql}");
    }
    postgres.stop().await;
}

#[tokio::test]
async fn server_is_isolated_from_other_users_services_and_the_terminal() {
    let directory = create_private_directory();
    let data_dir = directory.path();
    let postgres = start_postgres(data_dir).await;

    let metadata = data_dir.join("postgres").metadata().unwrap();
    assert_eq!((metadata.uid(), metadata.mode() & 0o777), (Uid::effective().as_raw(), 0o700));
    if Uid::effective().is_root() {
        let owner = data_dir.join("postgres/cluster").metadata().unwrap().uid();
        assert_eq!(User::from_uid(owner.into()).unwrap(), None, "the server's user id must belong to no account");
    }
    let server_pid = read_server_pid(data_dir);
    assert_eq!(getpgid(Some(server_pid)), Ok(server_pid), "Ctrl-C must not reach the server");
    assert!(get_start_error(data_dir).await.contains("another Cutline service"));
    postgres.stop().await;
}

#[tokio::test]
async fn killed_server_is_restarted() {
    let directory = create_private_directory();
    let postgres = start_postgres_with_note(directory.path()).await;
    let killed_pid = read_server_pid(directory.path());
    kill(killed_pid, Signal::SIGKILL).unwrap();

    let backoff = ConstantBuilder::new().with_delay(Duration::from_millis(100)).with_max_times(1200);
    let note = (|| read_note(postgres.connect_options())).retry(backoff).await;
    assert_eq!(note.unwrap(), NOTE);
    assert_ne!(read_server_pid(directory.path()), killed_pid);
    postgres.stop().await;
}

#[tokio::test]
async fn start_removes_the_files_of_a_crash() {
    let directory = create_private_directory();
    fs::create_dir_all(directory.path().join("postgres/cluster.new/base")).unwrap();
    start_postgres_with_note(directory.path()).await.stop().await;

    // A power failure leaves empty lock files, which Postgres rejects. A restored copy is owned by whoever copied it.
    let cluster_dir = directory.path().join("postgres/cluster");
    fs::write(cluster_dir.join("postmaster.pid"), "").unwrap();
    fs::write(cluster_dir.join(".s.PGSQL.5432.lock"), "").unwrap();
    chown(&cluster_dir, Some(Uid::effective().as_raw()), None).unwrap();
    assert_note_survives_restart(directory.path()).await;
}

#[tokio::test]
async fn failed_start_names_the_cause_and_preserves_the_cluster() {
    let directory = create_private_directory();
    start_postgres_with_note(directory.path()).await.stop().await;

    for (file_name, invalid_contents, expected_messages) in [
        ("PG_VERSION", "99\n", &["made by Postgres 99", "cutline backup"][..]),
        ("postgresql.auto.conf", "work_memory = 1\n", &["work_memory"]),
    ] {
        let path = directory.path().join("postgres/cluster").join(file_name);
        let original_contents = fs::read(&path).unwrap();
        fs::write(&path, invalid_contents).unwrap();
        let error = get_start_error(directory.path()).await;
        assert!(expected_messages.iter().all(|message| error.contains(message)), "{error}");
        fs::write(&path, original_contents).unwrap();
    }
    assert_note_survives_restart(directory.path()).await;
}

#[tokio::test]
async fn handle_stops_only_a_server_that_it_started() {
    let directory = create_private_directory();
    let pid_file = directory.path().join("postgres/cluster/postmaster.pid");
    let read_note_through_handle = async || {
        let handle = ClusterHandle::open(directory.path(), create_http_client()).await.unwrap();
        assert_eq!(read_note(handle.connect_options()).await.unwrap(), NOTE);
        handle.close().await;
    };

    let postgres = start_postgres_with_note(directory.path()).await;
    read_note_through_handle().await;
    assert!(pid_file.exists());
    postgres.stop().await;

    read_note_through_handle().await;
    assert!(!pid_file.exists());
}

#[tokio::test]
async fn handle_does_not_create_a_cluster() {
    let directory = create_private_directory();
    let data_dir = directory.path().to_owned();
    // Spawning also checks that the future is `Send`.
    let task = tokio::spawn(async move { ClusterHandle::open(&data_dir, create_http_client()).await });
    let error = task.await.unwrap().err().unwrap();
    assert!(error.to_string().contains("cannot open an archive"), "{error}");
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
}

/// The service to kill is a child process that runs this same test, as a non-root user with a relative data directory.
#[tokio::test]
async fn orphaned_server_is_replaced_after_the_service_is_killed() {
    if let Some(data_dir) = env::var_os(CHILD_DATA_DIR_VARIABLE) {
        let _postgres = start_postgres_with_note(data_dir.as_ref()).await;
        println!("note committed");
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let directory = create_private_directory();
    let mut service = spawn_service(directory.path());
    let mut lines = BufReader::new(service.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("note committed")));
    service.kill().unwrap();
    service.wait().unwrap();

    let data_dir = directory.path().join("data");
    let orphan_pid = read_server_pid(&data_dir);
    let postgres = start_postgres(&data_dir).await;
    assert_eq!(read_note(postgres.connect_options()).await.unwrap(), NOTE);
    assert_ne!(read_server_pid(&data_dir), orphan_pid);
    postgres.stop().await;
}

fn spawn_service(working_directory: &Path) -> Child {
    let is_root = Uid::effective().is_root();
    // Another user can execute `/proc/self/exe` even if the test binary is under root's home directory.
    let mut command = Command::new(if is_root { "/proc/self/exe".into() } else { env::current_exe().unwrap() });
    if is_root {
        let nobody = User::from_name("nobody").unwrap().unwrap();
        chown(working_directory, Some(nobody.uid.as_raw()), None).unwrap();
        command.uid(nobody.uid.as_raw()).gid(nobody.gid.as_raw());
    }
    command.args(["--exact", "server::orphaned_server_is_replaced_after_the_service_is_killed", "--nocapture"]);
    command.env(CHILD_DATA_DIR_VARIABLE, "data");
    command.current_dir(working_directory).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}
