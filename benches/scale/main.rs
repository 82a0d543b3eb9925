//! Times the `cutline` binary on a generated archive: `cargo bench --bench scale -- 100000`. Requires Linux.

mod archive;
mod database;
mod recall;
mod server;

use std::{
    env, fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use cutline::runtime::build_http_client;
use cutline_inference::default_models_dir;
use cutline_postgres::LocalPostgres;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use sqlx::{ConnectOptions, Executor, PgConnection};

use self::{
    database::{LinkAccuracy, insert_stories, score_links},
    server::{Latency, ServerProcess, measure_latency},
};

/// The key of the first generated story. Lower keys are left to the stories that are posted to the empty archive.
const FIRST_KEY: i64 = 1_000;
/// The number of stories that are added before the periodic run.
const NEW_STORY_COUNT: i64 = 1_000;
const POSTED_STORY_COUNT: u64 = 600;
const REQUESTS_PER_QUERY: usize = 400;

const QUERY_TEMPLATES: [&str; 15] = [
    "/v1/stories/generated-{key}",
    "/v1/stories/generated-{key}/alignment?scheme=joint",
    "/v1/stories",
    "/v1/faces?person_id={id}",
    "/v1/faces?name={name}",
    "/v1/pairs",
    "/v1/pairs?person_id={id}",
    "/v1/people",
    "/v1/people/{id}",
    "/v1/people?name={name}",
    "/v1/people?name={prefix}",
    "/v1/clusters",
    "/v1/review",
    "/v1/status",
    "/v1/events",
];

#[derive(Parser)]
struct Args {
    #[arg(default_value_t = 10_000, value_name = "STORIES")]
    story_count: i64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Builds the archive in this new data directory, and keeps it
    #[arg(long = "keep")]
    data_dir: Option<PathBuf>,
    /// Measures only the recall of the nearest-neighbour indexes
    #[arg(long)]
    recall: bool,
    /// Passed by Cargo, and ignored
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main]
async fn main() -> Result<()> {
    let args = Args::parse();
    if args.recall {
        recall::measure_recall(args.seed, args.story_count);
        return Ok(());
    }
    let temp_dir = tempfile::tempdir()?;
    let data_dir = args.data_dir.as_deref().unwrap_or(temp_dir.path());
    fs::create_dir_all(data_dir)?;
    let postgres = LocalPostgres::start(data_dir, build_http_client()).await?;
    let options = postgres.connect_options();
    let result = run_benchmark(&args, data_dir, options.to_url_lossy().as_str(), &mut options.connect().await?).await;
    postgres.stop().await;
    result
}

async fn run_benchmark(args: &Args, data_dir: &Path, database_url: &str, connection: &mut PgConnection) -> Result<()> {
    let (Args { story_count, seed, .. }, photo) = (args, load_photo()?);
    let end_key = FIRST_KEY + story_count;
    let server = ServerProcess::start(data_dir, database_url, 0).await?;
    let baseline_rate = measure_ingest_rate(&server, &photo, "empty").await?;
    let baseline_identify_ms = measure_identify(&server, &photo).await?.median_ms;
    insert_stories(connection, *seed, FIRST_KEY..end_key).await?;

    let start = Instant::now();
    let report = server.post_json("/v1/learning-runs", json!({})).await?["report"].take();
    let (seconds, gigabytes) = (start.elapsed().as_secs_f64(), server.read_peak_gigabytes()?);
    println!("{story_count} stories, {} faces, {} people", report["faces"], report["people"]);
    println!("a full run: {seconds:.1} s, {gigabytes:.2} GB");
    drop(server);
    let LinkAccuracy { f1, sure_precision } = score_links(connection, *seed, FIRST_KEY..end_key).await?;
    println!("links: F1 {f1:.1}, sure precision {sure_precision:.1}");
    // Autovacuum would do this within minutes.
    connection.execute("vacuum analyze").await?;

    let server = ServerProcess::start(data_dir, database_url, 5).await?;
    let indexing_seconds = server.wait_until_idle().await?;
    println!("start to ready: {:.1} s; indexed {indexing_seconds:.0} s later", server.seconds_to_ready);
    measure_queries(&server, *seed, end_key).await?;
    let Latency { median_ms, p99_ms } = measure_identify(&server, &photo).await?;
    println!(
        "identify, above an empty archive's median: {:.1} ms, p99 {:.1}",
        median_ms - baseline_identify_ms,
        p99_ms - baseline_identify_ms
    );

    let new_keys = end_key..end_key + NEW_STORY_COUNT;
    insert_stories(connection, *seed, new_keys.clone()).await?;
    let report = wait_for_periodic_run(&server).await?;
    println!(
        "the periodic run after {NEW_STORY_COUNT} new stories: {:.1} s, {} stories read, {} rewritten; \
         F1 {:.1} on the new stories",
        report["seconds"].as_f64().unwrap_or_default(),
        report["stories"],
        report["stories_rewritten"],
        score_links(connection, *seed, new_keys).await?.f1
    );
    server.wait_until_idle().await?;
    let rate = measure_ingest_rate(&server, &photo, "full").await?;
    println!("ingest: {rate:.1} stories/s, against {baseline_rate:.1} when empty");
    println!("memory while serving: {:.2} GB", server.read_peak_gigabytes()?);
    Ok(())
}

/// Loads a test photo at the size of an old wire photo: a small photo maximises the archive's share of the work.
fn load_photo() -> Result<Vec<u8>> {
    let models_dir = env::var_os("CUTLINE_MODELS_DIR").map_or_else(default_models_dir, PathBuf::from);
    let image = image::open(models_dir.join("test-photos/obama.jpg")).context("run scripts/test-setup first")?;
    let mut jpeg = Vec::new();
    image::codecs::jpeg::JpegEncoder::new(&mut jpeg).encode_image(&image.thumbnail(410, 410).into_rgb8())?;
    Ok(jpeg)
}

/// In stories per second.
async fn measure_ingest_rate(server: &ServerProcess, photo: &[u8], id_prefix: &str) -> Result<f64> {
    let post_story = |index: u64| {
        let names = [index % 50, index].map(|person| ("name", archive::generate_name(person, false)));
        let fields = names.into_iter().chain([("id", format!("{id_prefix}-{index}"))]);
        server.post_photo("/v1/stories", photo, fields.collect())
    };
    let start = Instant::now();
    stream::iter(0..POSTED_STORY_COUNT).map(post_story).buffer_unordered(8).try_collect::<Vec<_>>().await?;
    Ok(POSTED_STORY_COUNT as f64 / start.elapsed().as_secs_f64())
}

async fn measure_identify(server: &ServerProcess, photo: &[u8]) -> Result<Latency> {
    measure_latency(200, async || server.post_photo("/v1/identify", photo, Vec::new()).await).await
}

/// Each request is about the first mention of a random story, so people are queried as often as they are mentioned.
async fn measure_queries(server: &ServerProcess, seed: u64, end_key: i64) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut people = Vec::new();
    for _ in 0..REQUESTS_PER_QUERY {
        let story = server.get_json(&format!("/v1/stories/generated-{}", rng.i64(FIRST_KEY..end_key))).await?;
        let mention = &story["names"][0];
        people.push((mention["person_id"].to_string(), mention["text"].as_str().unwrap_or_default().to_owned()));
    }
    for template in QUERY_TEMPLATES {
        let mut remaining_people = people.iter();
        let Latency { median_ms, p99_ms } = measure_latency(people.len(), async || {
            let (id, name) = remaining_people.next().context("there are more requests than people")?;
            let path = template.replace("{key}", &rng.i64(FIRST_KEY..end_key).to_string()).replace("{id}", id);
            server.get_json(&path.replace("{name}", name).replace("{prefix}", &name[..3])).await
        })
        .await?;
        println!("GET {template}: {median_ms:.1} ms, p99 {p99_ms:.1}");
    }
    Ok(())
}

/// Returns the report of the first periodic run.
async fn wait_for_periodic_run(server: &ServerProcess) -> Result<Value> {
    loop {
        let mut run = server.get_json("/v1/learning-runs?limit=1").await?["items"][0].take();
        ensure!(run["status"] != "failed", "{run}");
        if run["periodic"] == true && run["status"] == "done" {
            return Ok(run["report"].take());
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}
