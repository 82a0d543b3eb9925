//! Installation of the binaries from a mock release server.

use std::{
    fs::{self, Permissions},
    io::{self, Read},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use backon::{ConstantBuilder, Retryable};
use cutline_postgres::install_binaries;
use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

use crate::create_http_client;

const WORKING_SCRIPT: &str = "#!/bin/sh\necho 'postgres (PostgreSQL) 17.12'\n";
const OLD_GLIBC_SCRIPT: &str = "#!/bin/sh\necho 'libc.so.6: version GLIBC_2.36 not found' >&2\nexit 1\n";

/// The behaviour of the mock server.
#[derive(Clone, Copy, PartialEq)]
enum Scenario {
    Success,
    NotFound,
    WrongChecksum,
    OldGlibc,
    /// The first response with the archive is truncated.
    TruncatedOnce,
    /// The response with the archive stops halfway, and the connection stays open.
    Stalled,
    /// The archive has so many files that a test can cancel its extraction.
    SlowExtraction,
}

struct MockServer {
    url: String,
    requested_paths: Arc<Mutex<Vec<String>>>,
    cache_dir: TempDir,
}

impl MockServer {
    async fn start(scenario: Scenario) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requested_paths = Arc::<Mutex<Vec<String>>>::default();
        tokio::spawn(serve_requests(listener, scenario, requested_paths.clone()));
        // When the tests run as root, another user executes the binaries.
        let cache_dir = tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir().unwrap();
        Self { url, requested_paths, cache_dir }
    }

    async fn install(&self, major_version: u32) -> Result<PathBuf, String> {
        let result = install_binaries(&self.url, major_version, self.cache_dir.path(), create_http_client()).await;
        result.map_err(|error| format!("{error:#}"))
    }

    fn count_archive_requests(&self) -> usize {
        self.requested_paths.lock().unwrap().iter().filter(|path| path.ends_with(".tar.gz")).count()
    }

    fn list_cache_dir(&self) -> Vec<String> {
        fs::read_dir(&self.cache_dir).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    /// Starts an installation, and drops its future once `should_cancel` holds.
    async fn cancel_install_when(&self, should_cancel: impl Fn() -> bool) {
        tokio::select! {
            result = self.install(17) => panic!("the installation was not cancelled: {result:?}"),
            () = wait_until(should_cancel) => {}
        }
    }
}

async fn serve_requests(listener: TcpListener, scenario: Scenario, requested_paths: Arc<Mutex<Vec<String>>>) {
    let mut should_truncate = matches!(scenario, Scenario::TruncatedOnce | Scenario::Stalled);
    while let Ok((mut stream, _)) = listener.accept().await {
        let mut lines = BufReader::new(&mut stream).lines();
        let request_line = lines.next_line().await.unwrap().unwrap();
        while lines.next_line().await.unwrap().is_some_and(|line| !line.is_empty()) {}
        let path = request_line.split(' ').nth(1).unwrap();
        let (archive_name, suffix) = path.rsplit('/').next().unwrap().split_once(".tar.gz").unwrap();

        let archive = build_archive(archive_name, scenario);
        let is_archive_request = suffix.is_empty();
        let body = match scenario {
            _ if is_archive_request => archive,
            Scenario::WrongChecksum => "0".repeat(64).into(),
            _ => format!("{}  {archive_name}.tar.gz\n", hex::encode(Sha256::digest(archive))).into(),
        };
        let status = if scenario == Scenario::NotFound { "404 Not Found" } else { "200 OK" };
        let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
        let is_truncated = is_archive_request && std::mem::take(&mut should_truncate);
        let sent_length = if is_truncated { body.len() / 2 } else { body.len() };
        requested_paths.lock().unwrap().push(path.into());
        let _ = stream.write_all(&[head.as_bytes(), &body[..sent_length]].concat()).await;
        if is_truncated && scenario == Scenario::Stalled {
            let _ = stream.read_u8().await; // Returns when the client disconnects.
        }
    }
}

/// Builds an archive with the layout of a release, whose binaries are shell scripts.
fn build_archive(root_name: &str, scenario: Scenario) -> Vec<u8> {
    let script = if scenario == Scenario::OldGlibc { OLD_GLIBC_SCRIPT } else { WORKING_SCRIPT };
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut append_file = |path: &str, contents: &mut dyn Read, size: usize| {
        let mut header = tar::Header::new_gnu();
        header.set_size(size as u64);
        header.set_mode(0o755);
        builder.append_data(&mut header, Path::new(root_name).join(path), contents).unwrap();
    };
    for path in ["bin/postgres", "bin/initdb"] {
        append_file(path, &mut script.as_bytes(), script.len());
    }
    for index in 0..if scenario == Scenario::SlowExtraction { 50_000 } else { 0 } {
        append_file(&format!("share/{index}"), &mut io::empty(), 0);
    }
    builder.into_inner().unwrap().finish().unwrap()
}

async fn wait_until(condition: impl Fn() -> bool) {
    let backoff = ConstantBuilder::new().with_delay(Duration::from_millis(2)).with_max_times(15_000);
    (|| async { condition().then_some(()).ok_or("timed out") }).retry(backoff).await.unwrap();
}

#[tokio::test]
async fn pinned_release_of_the_requested_major_version_is_installed() {
    let server = MockServer::start(Scenario::Success).await;
    for (major_version, release) in [(17, "17.12.0"), (15, "15.20.0")] {
        let bin_dir = server.install(major_version).await.unwrap();
        assert_eq!(bin_dir, server.cache_dir.path().join(format!("v{major_version}/bin")));
        assert_eq!(fs::read_to_string(bin_dir.join("initdb")).unwrap(), WORKING_SCRIPT);
        let path = server.requested_paths.lock().unwrap().pop().unwrap();
        assert!(path.starts_with(&format!("/{release}/postgresql-{release}-{}-", std::env::consts::ARCH)), "{path}");
    }
}

#[tokio::test]
async fn concurrent_installations_download_once() {
    let server = MockServer::start(Scenario::Success).await;
    tokio::try_join!(server.install(17), server.install(17)).unwrap();
    assert_eq!(server.count_archive_requests(), 1);
}

#[tokio::test]
async fn truncated_download_is_retried() {
    let server = MockServer::start(Scenario::TruncatedOnce).await;
    server.install(17).await.unwrap();
    assert_eq!(server.count_archive_requests(), 2);
}

#[tokio::test]
async fn failed_download_names_the_remedy_and_installs_nothing() {
    for (scenario, major_version, expected_cause) in [
        (Scenario::NotFound, 17, "404"),
        (Scenario::WrongChecksum, 17, "checksum mismatch"),
        (Scenario::Success, 99, "no release is pinned"),
    ] {
        let server = MockServer::start(scenario).await;
        let error = server.install(major_version).await.unwrap_err();
        assert!(error.contains(expected_cause) && error.contains("CUTLINE_DATABASE_URL"), "{error}");
        assert!(server.list_cache_dir().is_empty());
    }
}

#[tokio::test]
async fn binaries_that_cannot_run_name_the_remedy_and_are_downloaded_once() {
    let server = MockServer::start(Scenario::OldGlibc).await;
    for _ in 0..2 {
        let error = server.install(17).await.unwrap_err();
        for expected in ["glibc 2.36", "package manager", "CUTLINE_DATABASE_URL", "GLIBC_2.36 not found"] {
            assert!(error.contains(expected), "{error}");
        }
    }
    assert_eq!(server.count_archive_requests(), 1);
}

#[tokio::test]
async fn cancelled_download_leaves_no_files_and_no_lock() {
    let server = MockServer::start(Scenario::Stalled).await;
    server.cancel_install_when(|| server.count_archive_requests() == 1).await;
    assert!(server.list_cache_dir().is_empty());
    server.install(17).await.unwrap();
}

#[test]
fn cancelled_extraction_leaves_no_files_after_runtime_shutdown() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let server = runtime.block_on(MockServer::start(Scenario::SlowExtraction));
    runtime.block_on(server.cancel_install_when(|| !server.list_cache_dir().is_empty()));
    // This waits for the extraction task, which would complete the installation if it ignored the cancellation.
    drop(runtime);
    assert!(server.list_cache_dir().is_empty());
}

#[tokio::test]
async fn staging_directory_of_a_killed_process_is_removed() {
    let server = MockServer::start(Scenario::Success).await;
    fs::create_dir_all(server.cache_dir.path().join(".staging/partial/bin")).unwrap();
    server.install(17).await.unwrap();
    assert_eq!(server.list_cache_dir(), ["v17"]);
}
