//! `GET /metrics`, on an API process and on a worker.

use std::{collections::HashMap, fs, time::Duration};

use cutline_test_support::photos::load_ana;
use itertools::Itertools;
use regex::Regex;
use reqwest::Method;

use super::external_database::{ADMIN_KEY, ExternalDatabase};
use crate::support::{Client, Response, ServerProcess, TestEnvironment, block_on, build_story_form, wait_until};

/// Returns the value of each series, keyed by its name without the prefix `cutline_`, followed by its labels.
fn scrape_metrics(server: &ServerProcess) -> HashMap<String, f64> {
    let response = Client::new(&server.url, ADMIN_KEY).get("/metrics");
    assert!(response.get_header("content-type").starts_with("text/plain; version=0.0.4"), "{response:?}");
    let lines = str::from_utf8(&response.body).unwrap().lines().filter(|line| !line.starts_with('#'));
    let samples = lines.map(|line| line.strip_prefix("cutline_").unwrap().rsplit_once(' ').unwrap());
    samples.map(|(series, value)| (series.into(), value.parse().unwrap())).collect()
}

/// Sends an unknown story id, an unknown path and an unknown method, each unique to `index`.
fn send_unknown_requests(client: &Client, index: u8) {
    client.get(&format!("/v1/stories/missing-{index}"));
    client.get(&format!("/missing-{index}"));
    Response::fetch(client.build_request(format!("UNKNOWN{index}").parse().unwrap(), "/v1/stories"));
}

fn assert_documented(metrics: &HashMap<String, f64>) {
    let documentation = fs::read_to_string("docs/operations.md").unwrap();
    let series_suffix = Regex::new(r"(_bucket|_sum|_count)?(\{.*)?$").unwrap();
    for name in metrics.keys().map(|series| series_suffix.replace(series, "")).unique() {
        assert!(documentation.contains(&format!("`{name}`")), "docs/operations.md lacks the metric {name}");
    }
}

#[test]
fn metrics_follow_stories_from_api_through_queue_to_worker() {
    let (mut database, environments) = (ExternalDatabase::start(), [TestEnvironment::new(), TestEnvironment::new()]);
    let api = environments[0].start_server(|command| database.configure_command(command).args(["--role", "api"]));
    let client = Client::new(&api.url, ADMIN_KEY);
    for id in ["one", "two"] {
        assert_eq!(client.enqueue_story(build_story_form(id, &load_ana(0), "Ana Voss speaks.")).status, 202);
    }
    database.execute_sql("update graphile_worker._private_jobs set created_at = created_at - interval '1 hour'");
    send_unknown_requests(&client, 0);
    // The first scrape adds the series of its own route.
    scrape_metrics(&api);
    let series_count = scrape_metrics(&api).len();
    (1..5).for_each(|index| send_unknown_requests(&client, index));

    let metrics = scrape_metrics(&api);
    assert_eq!(metrics.len(), series_count, "clients must not be able to add series");
    for (series, expected_value) in [
        (r#"http_requests_total{method="POST",route="/v1/stories",status="202"}"#, 2.0),
        (r#"http_requests_total{method="GET",route="/v1/stories/{id}",status="404"}"#, 5.0),
        (r#"http_requests_total{method="GET",route="other",status="404"}"#, 5.0),
        (r#"http_requests_total{method="other",route="/v1/stories",status="405"}"#, 5.0),
        (r#"http_request_duration_seconds_count{method="POST",route="/v1/stories"}"#, 2.0),
        ("http_requests_in_flight", 1.0),
        (r#"queue_depth{queue="analyse_story"}"#, 2.0),
        (r#"queue_depth{queue="learn"}"#, 0.0),
        (r#"queue_age_seconds{queue="learn"}"#, 0.0),
        ("learned_timestamp_seconds", 0.0),
        ("database_up", 1.0),
    ] {
        assert_eq!(metrics.get(series), Some(&expected_value), "{series} in {metrics:?}");
    }
    assert!(metrics[r#"queue_age_seconds{queue="analyse_story"}"#] >= 3600.0);

    // No worker is running, so the client times out and disconnects.
    let request = client.build_request(Method::POST, "/v1/learning-runs").timeout(Duration::from_secs(1));
    assert!(block_on(async { request.send().await }).unwrap_err().is_timeout());
    let disconnect_series = r#"http_requests_total{method="POST",route="/v1/learning-runs",status="499"}"#;
    wait_until("the disconnect is counted", || scrape_metrics(&api).contains_key(disconnect_series));

    let worker = environments[1].start_server(|command| database.configure_command(command).args(["--role", "worker"]));
    worker.get("/metrics").assert_problem(401, "key");
    let is_idle =
        || scrape_metrics(&worker).iter().all(|(series, value)| !series.starts_with("queue_") || *value == 0.0);
    wait_until("the queues are empty", is_idle);
    let previous_run_count = scrape_metrics(&worker)[r#"learning_runs_total{status="done"}"#];
    client.run_learning();
    wait_until("the job of the run has ended", is_idle);
    let metrics = scrape_metrics(&worker);
    let run_count = metrics[r#"learning_runs_total{status="done"}"#];
    assert_eq!([run_count - previous_run_count, metrics[r#"learning_runs_total{status="failed"}"#]], [1.0, 0.0]);
    assert_eq!(metrics[r#"learning_run_duration_seconds_count{kind="whole"}"#], run_count);
    let story_stages = ["wait", "decode", "faces", "names", "link"].map(|stage| (stage, 2.0));
    let run_stages = ["learn_read", "learn_align", "learn_publish"].map(|stage| (stage, run_count));
    for (stage, expected_count) in story_stages.into_iter().chain(run_stages) {
        assert_eq!(metrics[&format!(r#"stage_duration_seconds_count{{stage="{stage}"}}"#)], expected_count, "{stage}");
        assert!(metrics[&format!(r#"stage_duration_seconds_sum{{stage="{stage}"}}"#)] > 0.0, "{stage}");
    }
    assert!(metrics["learned_timestamp_seconds"] > 0.0 && metrics["unlearned_age_seconds"] == 0.0, "{metrics:?}");
    assert_documented(&metrics);

    database.stop();
    let metrics = scrape_metrics(&api);
    assert_eq!((metrics["database_up"], metrics[r#"stage_duration_seconds_count{stage="store_photo"}"#]), (0.0, 2.0));
}
