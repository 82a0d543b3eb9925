//! Start-up and shutdown under an orchestrator.

use std::{
    io::ErrorKind,
    net::{TcpListener, TcpStream},
    thread,
};

use cutline::runtime::build_http_client;
use cutline_postgres::LocalPostgres;
use cutline_test_support::photos::{load_ana, load_bo};
use nix::sys::signal::Signal;

use crate::support::{TestDatabase, TestEnvironment, block_on, build_story_form, get_names_from_left, wait_until};

/// Returns a model hub that never responds, and its URL.
fn bind_unresponsive_hub() -> (TcpListener, String) {
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    hub.set_nonblocking(true).unwrap();
    let url = format!("http://{}", hub.local_addr().unwrap());
    (hub, url)
}

/// Dropping the server also asserts that `SIGTERM` stops it cleanly in this state.
#[test]
fn service_is_live_but_not_ready_during_model_download() {
    let (environment, (hub, hub_url)) = (TestEnvironment::new(), bind_unresponsive_hub());
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let server = environment.spawn_server(&format!("http://{address}"), |command| {
        command.args(["--listen", &address, "--models-dir", "none"]).env("HF_ENDPOINT", &hub_url).env("NO_PROXY", "*")
    });
    let mut connections = Vec::new();
    wait_until("the download has started", || hub.accept().map(|connection| connections.push(connection)).is_ok());
    assert_eq!(server.get("/healthz").status, 200);
    for path in ["/readyz", "/v1/stories", "/"] {
        server.get(path).assert_problem(503, "is starting");
    }
}

#[test]
fn service_starts_offline_and_drains_on_sigterm() {
    let (environment, (hub, hub_url)) = (TestEnvironment::new(), bind_unresponsive_hub());
    let network_variables = ["HF_ENDPOINT", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].map(|name| (name, &hub_url));
    let mut server = environment.start_server(|command| command.envs(network_variables).args(["--workers", "2"]));
    let data_dir = environment.get_path("data");
    let database = TestDatabase::in_data_dir(&data_dir);

    thread::scope(|scope| {
        let lock = database.execute_sql("begin; lock table mentions in share mode");
        let request = scope.spawn(|| server.add_story("request", &load_ana(0), "Ana Voss speaks."));
        server.enqueue_story(build_story_form("job", &load_bo(0), "Bo Lind speaks.")).json();
        database.wait_until_blocked(2);
        server.send_signal(Signal::SIGTERM);
        wait_until("connections are refused", || TcpStream::connect(server.url.trim_start_matches("http://")).is_err());
        drop(lock);
        assert_eq!(get_names_from_left(&request.join().unwrap()), ["Ana Voss"]);
    });
    assert!(server.child.wait().unwrap().success() && !server.read_log().contains("WARN"), "{}", server.read_log());
    assert_eq!(hub.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    let postgres = block_on(LocalPostgres::start(&data_dir, build_http_client())).unwrap();
    assert_eq!(database.count_rows("stories where status = 'done'"), 2);
    assert_eq!(database.count_rows("graphile_worker.jobs"), 0);
    block_on(postgres.stop());
}
