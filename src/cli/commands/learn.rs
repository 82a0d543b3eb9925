//! `cutline learn`

use std::time::Duration;

use anyhow::{Error, Result, bail};
use cutline_linking::{Method, MethodOptions};
use indicatif::ProgressBar;
use serde_json::Value;

use crate::{
    cli::{api_client::ApiClient, method_args::MethodArgs, settings::Settings},
    learning::Report,
};

const SPINNER_INTERVAL: Duration = Duration::from_millis(100);

pub async fn run(args: MethodArgs, settings: &Settings) -> Result<()> {
    let method = Method::try_from(MethodOptions::from(args)).map_err(Error::msg)?;
    request_run(&settings.create_api_client()?, "/v1/learning-runs", &serde_json::to_value(method)?).await
}

/// Learns from the pending changes as a periodic run does, which is incrementally in a large archive.
pub(super) async fn learn_pending_changes(client: &ApiClient) -> Result<()> {
    request_run(client, "/v1/learning-runs/catch-up", &Value::Null).await
}

/// Waits for the run, and prints its report.
async fn request_run(client: &ApiClient, path: &str, body: &Value) -> Result<()> {
    let spinner = ProgressBar::new_spinner().with_message("learning");
    spinner.enable_steady_tick(SPINNER_INTERVAL);
    let response = client.post_json(path, body).await;
    spinner.finish_and_clear();

    let mut run = response?;
    if let Some(error) = run["error"].as_str() {
        bail!("the learning run failed: {error}");
    }
    let Report { story_count, link_count, person_count, cluster_count, seconds, .. } =
        serde_json::from_value(run["report"].take())?;
    println!(
        "Learned from {story_count} stories in {seconds:.1} s: {link_count} links, {person_count} people, \
         {cluster_count} face clusters."
    );
    Ok(())
}
