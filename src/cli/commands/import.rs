//! `cutline import`
//!
//! It keeps no state. The service responds immediately to an unchanged story, so repeating an import resumes it.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use reqwest::multipart::{Form, Part};

use super::learn::learn_pending_changes;
use crate::{
    cli::{
        api_client::{ApiClient, JsonResponse, ServiceError},
        manifest::{Manifest, ManifestRow, ManifestStory, read_manifest},
        settings::Settings,
    },
    feeds::{formats::decode_document, hot_folder::paths::find_sidecar},
    http::headers::get_header,
    stories::{OUTCOME_HEADER, StoreOutcome},
};

/// Keeps each core busy while its next story is uploaded and its previous one is stored.
const REQUESTS_PER_CORE: usize = 2;
const PROGRESS_LINE_INTERVAL: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct ImportArgs {
    /// A directory of photos, or a JSON Lines, CSV or .xlsx manifest with `id`, `image`, `caption` and `names`
    ///
    /// Only `image` is required: a path, relative to the manifest. In a cell, separate the names with `;` or `|`.
    path: PathBuf,
    /// A name that replaces the directory's path in the story ids
    ///
    /// Use it for a directory that may move, or for each of several cards or disks that share a mount point.
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// Validate the rows and print the stories as JSON Lines, without posting them
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: ImportArgs, settings: &Settings) -> Result<()> {
    if args.dry_run {
        return print_rows(read_rows(&args)?);
    }
    let client = settings.create_api_client()?;
    import_rows(read_rows(&args)?, &client).await
}

fn read_rows(args: &ImportArgs) -> Result<Vec<ManifestRow>> {
    let Manifest { rows, ignored } = read_manifest(&args.path, args.source.as_deref())?;
    if !ignored.is_empty() {
        eprintln!("ignoring {}", ignored.iter().format(", "));
    }
    ensure!(!rows.is_empty(), "there is nothing to import in {}", args.path.display());
    Ok(rows)
}

/// If any row fails, returns an error after importing the other rows and learning from them.
async fn import_rows(rows: Vec<ManifestRow>, client: &ApiClient) -> Result<()> {
    // Checks the key with a small request: a service that rejects a large upload may disconnect before its response
    // can be read.
    client.get("/v1/stories?limit=1").await?;

    let mut progress = Progress::new(rows.len())?;
    let concurrency = REQUESTS_PER_CORE * thread::available_parallelism().map_or(1, usize::from);
    let mut uploads = stream::iter(rows)
        .map(|ManifestRow { location, story }| async move { (location, post_story(story, client).await) })
        .buffer_unordered(concurrency);
    let mut unchanged_count = 0;
    while let Some((location, result)) = uploads.next().await {
        match result {
            Err(error) if error.is::<ServiceError>() => {
                progress.bar.abandon();
                let context = format!("stopped after {}; the same command resumes", progress.format_count());
                return Err(error.context(context));
            }
            result => {
                unchanged_count += usize::from(matches!(result, Ok(true)));
                progress.record_result(&location, result.map(drop));
            }
        }
    }
    let has_imported_any = progress.success_count > 0;
    let result = progress.finish(&match unchanged_count {
        0 => "imported".into(),
        _ => format!("imported, {unchanged_count} of them already there"),
    });
    if has_imported_any {
        learn_pending_changes(client).await?;
    }
    result
}

/// Implements `--dry-run`, which needs no service and no key.
fn print_rows(rows: Vec<ManifestRow>) -> Result<()> {
    let mut progress = Progress::new(rows.len())?;
    for ManifestRow { location, story } in rows {
        let line = story.and_then(|story| {
            check_image_is_file(&story)?;
            Ok(serde_json::to_string(&story)?)
        });
        if let Ok(line) = &line {
            progress.bar.suspend(|| writeln!(io::stdout(), "{line}"))?;
        }
        progress.record_result(&location, line.map(drop));
    }
    progress.finish("ready to import")
}

fn check_image_is_file(story: &ManifestStory) -> Result<()> {
    let metadata = fs::metadata(&story.image).with_context(|| describe_read_failure(story))?;
    ensure!(metadata.is_file(), "{} is not a file", story.image.display());
    Ok(())
}

fn describe_read_failure(story: &ManifestStory) -> String {
    format!("cannot read {}", story.image.display())
}

/// Returns whether the service already had the story, unchanged.
async fn post_story(story: Result<ManifestStory>, client: &ApiClient) -> Result<bool> {
    let story = story?;
    check_image_is_file(&story)?;
    let image = Bytes::from(tokio::fs::read(&story.image).await.with_context(|| describe_read_failure(&story))?);
    let sidecar = read_sidecar(&story.image).await?;
    let JsonResponse { headers, body } =
        client.post_form("/v1/stories", || build_form(&story, image.clone(), sidecar.as_ref())).await?;
    ensure!(body["status"] != "failed", "{}", body["error"].as_str().unwrap_or("the analysis failed"));
    Ok(get_header(&headers, OUTCOME_HEADER) == Some(StoreOutcome::Unchanged.as_str()))
}

async fn read_sidecar(photo_path: &Path) -> Result<Option<String>> {
    let look_up = |stem: &Path| {
        let paths = ["xmp", "XMP", "Xmp"].map(|extension| stem.with_added_extension(extension));
        paths.into_iter().find(|path| path.is_file())
    };
    let Some(path) = find_sidecar(photo_path, look_up) else { return Ok(None) };
    let bytes = tokio::fs::read(&path).await.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Some(decode_document(&bytes)))
}

fn build_form(story: &ManifestStory, image: Bytes, sidecar: Option<&String>) -> Form {
    let text_fields = story.id.iter().map(|id| ("id", id));
    let text_fields = text_fields.chain(story.caption.iter().map(|caption| ("caption", caption)));
    let text_fields = text_fields.chain(story.names.iter().map(|name| ("name", name)));
    let text_fields = text_fields.chain(sidecar.map(|sidecar| ("sidecar", sidecar)));
    let form = text_fields.fold(Form::new(), |form, (field_name, text)| form.text(field_name, text.clone()));
    let file_name = story.image.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, "");
    form.part("image", Part::stream(image).file_name(file_name))
}

/// Shows a bar on a terminal, and otherwise prints a line every `PROGRESS_LINE_INTERVAL`.
struct Progress {
    bar: ProgressBar,
    total_count: usize,
    success_count: usize,
    failure_count: usize,
    last_printed_at: Instant,
}

impl Progress {
    fn new(total_count: usize) -> Result<Self> {
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} stories, {eta} left")?;
        let bar = ProgressBar::new(total_count as u64).with_style(style);
        Ok(Self { bar, total_count, success_count: 0, failure_count: 0, last_printed_at: Instant::now() })
    }

    fn record_result(&mut self, location: &str, result: Result<()>) {
        match result {
            Ok(()) => self.success_count += 1,
            Err(error) => {
                self.failure_count += 1;
                self.bar.suspend(|| eprintln!("{location}: {error:#}"));
            }
        }
        self.bar.inc(1);
        if self.bar.is_hidden() && self.last_printed_at.elapsed() >= PROGRESS_LINE_INTERVAL {
            eprintln!("{}", self.format_count());
            self.last_printed_at = Instant::now();
        }
    }

    fn format_count(&self) -> String {
        format!("{} of {} stories", self.success_count, self.total_count)
    }

    /// Prints the count followed by `status`. Fails if any row did.
    fn finish(self, status: &str) -> Result<()> {
        self.bar.finish_and_clear();
        eprintln!("{} {status}", self.format_count());
        let failure_count = self.failure_count;
        ensure!(failure_count == 0, "{failure_count} failed: fix the errors above and run the same command again");
        Ok(())
    }
}
