//! `cutline restore`

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::backup::format_summary;
use crate::{
    backup::Backup,
    cli::{database::run_on_database, settings::Settings},
};

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A file that `cutline backup` created
    file: PathBuf,
    /// Only verify that the file is intact, and that this version can restore it
    #[arg(long)]
    check: bool,
}

pub async fn run(RestoreArgs { file, check }: RestoreArgs, settings: &Settings) -> Result<()> {
    let describe_failure = || format!("cannot restore {}", file.display());
    let backup = Backup::verify(&file).await.with_context(describe_failure)?;
    let summary = format_summary(&backup.summary());
    if check {
        println!("{} is intact, and holds {summary}.", file.display());
        return Ok(());
    }
    let restore =
        run_on_database(settings, async |database| backup.restore(database, &settings.photo_location()).await);
    restore.await.with_context(describe_failure)?;
    println!("Restored {summary}. Start `cutline serve` with these settings.");
    Ok(())
}
