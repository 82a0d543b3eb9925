//! `cutline export`

use std::{
    fs::{File, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::cli::{api_client::ApiClient, settings::Settings};

const CSV_COLUMNS: [&str; 10] = ["story_id", "name", "person_id", "confidence", "state", "face_id", "x", "y", "w", "h"];
/// Before the umask, as for any file that a shell creates.
const NEW_FILE_MODE: u32 = 0o666;

#[derive(clap::Args)]
pub struct ExportArgs {
    /// The file to write, instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The output format [default: csv for a file that ends in .csv, else jsonl]
    #[arg(long, value_enum)]
    format: Option<ExportFormat>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ExportFormat {
    /// A line for each story, as the API returns it
    Jsonl,
    /// A row for each link
    Csv,
}

pub async fn run(ExportArgs { output, format }: ExportArgs, settings: &Settings) -> Result<()> {
    let client = settings.create_api_client()?;
    let extension = output.as_deref().and_then(Path::extension);
    let has_csv_extension = extension.is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
    let format = format.unwrap_or(if has_csv_extension { ExportFormat::Csv } else { ExportFormat::Jsonl });
    match output {
        Some(path) => export_to_path(&path, format, &client).await,
        None => write_stories(io::stdout(), format, &client).await,
    }
}

/// Replaces a regular file atomically, so that an interrupted export leaves the previous one, and keeps its mode. Writes
/// through a symbolic link, a pipe or a device.
async fn export_to_path(path: &Path, format: ExportFormat, client: &ApiClient) -> Result<()> {
    let describe_failure = || format!("cannot write {}", path.display());
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return write_stories(File::create(path).with_context(describe_failure)?, format, client).await;
    }
    let directory = std::path::absolute(path)?.parent().map(Path::to_owned).with_context(describe_failure)?;
    let temporary_file =
        tempfile::Builder::new().permissions(Permissions::from_mode(NEW_FILE_MODE)).tempfile_in(directory);
    let temporary_file = temporary_file.with_context(describe_failure)?;
    if let Ok(metadata) = path.metadata() {
        temporary_file.as_file().set_permissions(metadata.permissions()).with_context(describe_failure)?;
    }
    write_stories(temporary_file.as_file(), format, client).await?;
    temporary_file.persist(path).map(drop).with_context(describe_failure)
}

async fn write_stories(writer: impl Write, format: ExportFormat, client: &ApiClient) -> Result<()> {
    let mut writer = BufWriter::new(writer);
    if format == ExportFormat::Csv {
        writeln!(writer, "{}", CSV_COLUMNS.join(","))?;
    }
    let mut next_cursor = Some(String::new());
    while let Some(cursor) = next_cursor {
        let page = client.get(&format!("/v1/stories?limit=200&cursor={cursor}")).await?;
        for story in iter_array(&page["items"]) {
            match format {
                ExportFormat::Jsonl => writeln!(writer, "{story}")?,
                ExportFormat::Csv => writer.write_all(&encode_link_rows(story)?)?,
            }
        }
        next_cursor = page["next"].as_str().map(Into::into);
    }
    Ok(writer.flush()?)
}

fn iter_array(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn encode_link_rows(story: &Value) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for link in iter_array(&story["links"]) {
        let face = iter_array(&story["faces"]).find(|face| face["id"] == link["face_id"]);
        let face = face.context("a link has no face")?;
        // Every column but `story_id` is a field of the link or of the face's box.
        let get_value = |column: &str| link.get(column).or(face["box"].get(column)).unwrap_or(&story["id"]);
        writer.write_record(CSV_COLUMNS.map(|column| format_cell(get_value(column))))?;
    }
    Ok(writer.into_inner()?)
}

/// Prefixes an apostrophe to text that a spreadsheet would evaluate as a formula.
fn format_cell(value: &Value) -> String {
    match value.as_str() {
        Some(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}"),
        Some(text) => text.into(),
        None => value.to_string(),
    }
}
