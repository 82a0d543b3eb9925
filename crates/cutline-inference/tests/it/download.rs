//! Download and verification of model files, against a mock hub.

use std::{
    fs::{self, File},
    time::Duration,
};

use cutline_inference::{ModelFile, manifest::REQUIRED_FILES};
use itertools::Itertools;
use tempfile::{TempDir, tempdir};

use crate::mock_hub::MockHub;

const TEST_FILE: ModelFile = ModelFile {
    name: "abc.onnx",
    repository: "owner/abc",
    revision: "0123abcd",
    sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    size_bytes: 3,
};
const PARTIAL_FILE_NAME: &str = "abc.onnx.part";
const PINNED_PATH: &str = "/owner/abc/resolve/0123abcd/abc.onnx";
const MAIN_PATH: &str = "/owner/abc/resolve/main/abc.onnx";

const COMPLETE: &str = "HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\nabc";
const TRUNCATED: &str = "HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\nab";
const LAST_BYTE: &str = "HTTP/1.1 206 Partial Content\r\ncontent-range: bytes 2-2/3\r\ncontent-length: 1\r\n\r\nc";
const CORRUPT: &str = "HTTP/1.1 200 OK\r\n\r\nabd";
const FORBIDDEN: &str = "HTTP/1.1 403 Forbidden\r\n\r\n";
const NOT_FOUND: &str = "HTTP/1.1 404 Not Found\r\n\r\n";
const RANGE_NOT_SATISFIABLE: &str = "HTTP/1.1 416 Range Not Satisfiable\r\n\r\n";
const RATE_LIMITED: &str = "HTTP/1.1 429 Too Many Requests\r\n\r\n";
const UNAVAILABLE: &str = "HTTP/1.1 503 Service Unavailable\r\n\r\n";
const NO_RESPONSE: &str = "";

async fn assert_download_succeeds(hub: &MockHub, models_dir: &TempDir) {
    hub.download(&[TEST_FILE], models_dir.path()).await.unwrap();
    assert_eq!(TEST_FILE.read_verified(models_dir.path()).unwrap(), b"abc");
    assert!(!models_dir.path().join(PARTIAL_FILE_NAME).exists());
}

fn create_directory_with_file(file_name: &str, contents: &str) -> TempDir {
    let directory = tempdir().unwrap();
    fs::write(directory.path().join(file_name), contents).unwrap();
    directory
}

fn get_paths(hub: &MockHub) -> Vec<String> {
    hub.get_requests().into_iter().map(|request| request.path).collect()
}

/// Returns the `Range` header of each request, or an empty string if it has none.
fn get_ranges(hub: &MockHub) -> Vec<String> {
    hub.get_requests().into_iter().map(|request| request.range.unwrap_or_default()).collect()
}

#[tokio::test]
async fn pinned_revision_is_requested() {
    let hub = MockHub::start(&[COMPLETE]).await;
    assert_download_succeeds(&hub, &tempdir().unwrap()).await;
    assert_eq!(get_paths(&hub), [PINNED_PATH]);
    assert_eq!(hub.get_requests()[0].authorization, None);
}

#[tokio::test]
async fn main_is_requested_if_the_pinned_revision_is_not_served() {
    for response in [NOT_FOUND, FORBIDDEN, CORRUPT] {
        let hub = MockHub::start(&[response, COMPLETE]).await;
        assert_download_succeeds(&hub, &tempdir().unwrap()).await;
        assert_eq!(get_paths(&hub), [PINNED_PATH, MAIN_PATH]);
    }
}

#[tokio::test]
async fn transient_failures_are_retried() {
    let hub = MockHub::start(&[UNAVAILABLE, NO_RESPONSE, RATE_LIMITED, COMPLETE]).await;
    assert_download_succeeds(&hub, &tempdir().unwrap()).await;
    assert_eq!(get_paths(&hub), [PINNED_PATH; 4]);
}

#[tokio::test]
async fn unreachable_hub_is_retried_only_for_the_first_file() {
    let hub = MockHub::start(&[NO_RESPONSE]).await;
    hub.download(&REQUIRED_FILES, tempdir().unwrap().path()).await.unwrap_err();
    let attempt_counts = get_paths(&hub).into_iter().dedup_with_count().map(|(count, _)| count).collect_vec();
    assert_eq!(attempt_counts, [4, 1, 1, 1]);
}

#[tokio::test]
async fn truncated_download_is_resumed() {
    // A server that does not support ranges sends the complete file.
    for second_response in [LAST_BYTE, COMPLETE] {
        let hub = MockHub::start(&[TRUNCATED, second_response]).await;
        assert_download_succeeds(&hub, &tempdir().unwrap()).await;
        assert_eq!(get_ranges(&hub), ["", "bytes=2-"]);
    }
}

#[tokio::test]
async fn partial_file_of_a_previous_process_is_resumed() {
    for (contents, expected_ranges) in [("ab", &["bytes=2-"][..]), ("abc", &[])] {
        let hub = MockHub::start(&[LAST_BYTE]).await;
        assert_download_succeeds(&hub, &create_directory_with_file(PARTIAL_FILE_NAME, contents)).await;
        assert_eq!(get_ranges(&hub), expected_ranges);
    }
}

#[tokio::test]
async fn unusable_partial_file_is_downloaded_from_the_start() {
    for (contents, responses) in
        [("xy", &[LAST_BYTE, COMPLETE][..]), ("ab", &[RANGE_NOT_SATISFIABLE, COMPLETE]), ("too long", &[COMPLETE])]
    {
        let hub = MockHub::start(responses).await;
        assert_download_succeeds(&hub, &create_directory_with_file(PARTIAL_FILE_NAME, contents)).await;
        assert_eq!(get_paths(&hub), vec![PINNED_PATH; responses.len()]);
        assert_eq!(get_ranges(&hub).last().unwrap(), "");
    }
}

#[tokio::test]
async fn token_is_not_sent_across_a_redirect_to_another_origin() {
    let build_redirect = |location: &str| format!("HTTP/1.1 302 Found\r\nlocation: {location}\r\n\r\n");
    let cdn = MockHub::start(&[&build_redirect("/second-hop"), LAST_BYTE]).await;
    let mut hub = MockHub::start(&[&build_redirect("/same-origin"), &build_redirect(&cdn.config.endpoint)]).await;
    hub.config.token = Some("test-token".into());
    assert_download_succeeds(&hub, &create_directory_with_file(PARTIAL_FILE_NAME, "ab")).await;

    let get_authorizations =
        |server: &MockHub| server.get_requests().into_iter().map(|request| request.authorization).collect_vec();
    assert_eq!(get_authorizations(&hub), vec![Some("Bearer test-token".into()); 2]);
    assert_eq!(get_authorizations(&cdn), [None, None]);
    assert_eq!(get_ranges(&cdn), ["bytes=2-"; 2]);
}

#[tokio::test]
async fn rejected_token_is_reported_without_its_value() {
    let mut hub = MockHub::start(&[FORBIDDEN]).await;
    hub.config.token = Some("test-token".into());
    let error = hub.download(&[TEST_FILE], tempdir().unwrap().path()).await.unwrap_err();
    assert!(error.contains("HF_TOKEN") && !error.contains("test-token"), "{error}");
}

#[tokio::test]
async fn concurrent_calls_download_a_file_once() {
    let (hub, parent_dir) = (MockHub::start(&[COMPLETE]).await, tempdir().unwrap());
    let models_dir = parent_dir.path().join("new/models");
    tokio::try_join!(hub.download(&[TEST_FILE], &models_dir), hub.download(&[TEST_FILE], &models_dir)).unwrap();
    assert_eq!(TEST_FILE.read_verified(&models_dir).unwrap(), b"abc");
    assert_eq!(hub.get_requests().len(), 1);
}

/// The test's runtime shuts down while `lock_file` is still locked, which would hang if a thread were blocked on it.
#[test]
fn waiting_for_the_lock_does_not_block_runtime_shutdown() {
    let models_dir = tempdir().unwrap();
    let lock_file = File::create(models_dir.path().join(".download.lock")).unwrap();
    lock_file.lock().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let hub = MockHub::start(&[COMPLETE]).await;
        let download = hub.download(&[TEST_FILE], models_dir.path());
        tokio::time::timeout(Duration::from_millis(500), download).await.unwrap_err();
    });
    drop(runtime);
}

#[tokio::test]
async fn complete_directory_needs_no_request_and_no_write() {
    let (hub, models_dir) = (MockHub::start(&[COMPLETE]).await, create_directory_with_file(TEST_FILE.name, "abc"));
    assert_download_succeeds(&hub, &models_dir).await;
    assert!(hub.get_requests().is_empty());
    assert_eq!(fs::read_dir(&models_dir).unwrap().count(), 1);
}

#[tokio::test]
async fn error_lists_every_missing_file_with_its_url_and_the_directory() {
    for (response, expected_cause) in [(FORBIDDEN, "403"), (NO_RESPONSE, "cannot reach the hub")] {
        let (hub, models_dir) = (MockHub::start(&[response]).await, tempdir().unwrap());
        let error = hub.download(&REQUIRED_FILES, models_dir.path()).await.unwrap_err();
        for ModelFile { name, repository, revision, .. } in REQUIRED_FILES {
            assert!(
                error.contains(&format!("{}/{repository}/resolve/{revision}/{name}", hub.config.endpoint)),
                "{error}"
            );
        }
        assert!(error.contains(expected_cause) && error.contains(models_dir.path().to_str().unwrap()), "{error}");
    }
}

#[tokio::test]
async fn invalid_download_is_reported_and_not_installed() {
    for (response, expected_cause, is_resumable) in [
        (TRUNCATED, "truncated", true),
        ("HTTP/1.1 200 OK\r\n\r\nab", "truncated", true),
        (CORRUPT, "checksum mismatch", false),
        ("HTTP/1.1 200 OK\r\n\r\n<html>", "longer than", false),
    ] {
        let (hub, models_dir) = (MockHub::start(&[response]).await, tempdir().unwrap());
        let error = hub.download(&[TEST_FILE], models_dir.path()).await.unwrap_err();
        assert!(error.contains(expected_cause), "{error}");
        assert!(!models_dir.path().join(TEST_FILE.name).exists());
        assert_eq!(models_dir.path().join(PARTIAL_FILE_NAME).exists(), is_resumable, "{error}");
    }
}

#[tokio::test]
async fn invalid_installed_file_is_reported_and_not_loaded() {
    let hub = MockHub::start(&[COMPLETE]).await;
    for (contents, expected_cause) in [("ab", "truncated"), ("abd", "checksum mismatch")] {
        let models_dir = create_directory_with_file(TEST_FILE.name, contents);
        let download_error = hub.download(&[TEST_FILE], models_dir.path()).await.unwrap_err();
        let read_error = format!("{:#}", TEST_FILE.read_verified(models_dir.path()).unwrap_err());
        for error in [download_error, read_error] {
            assert!(error.contains(expected_cause) && error.contains(TEST_FILE.name), "{error}");
        }
    }
}

#[test]
fn test_setup_script_matches_the_manifest() {
    let script = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/test-setup")).unwrap();
    for file in REQUIRED_FILES {
        assert!(script.contains(&format!("{} {}", file.repository, file.name)) && script.contains(file.sha256));
    }
}
