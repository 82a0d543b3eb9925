//! `cutline backup`

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::{
    backup::{BackupSummary, create_backup},
    cli::{database::run_on_archive, settings::Settings},
};

#[derive(clap::Args)]
pub struct BackupArgs {
    /// The file to create
    file: PathBuf,
    /// Continue without the photos that are missing from the photo store
    #[arg(long)]
    skip_lost_photos: bool,
}

pub async fn run(BackupArgs { file, skip_lost_photos }: BackupArgs, settings: &Settings) -> Result<()> {
    let backup = run_on_archive(settings, async |database| {
        create_backup(database, &settings.photo_location(), &file, skip_lost_photos).await
    });
    let summary = backup.await.context("no backup was created")?;
    println!("{} holds {}.", file.display(), format_summary(&summary));
    Ok(())
}

pub(super) fn format_summary(BackupSummary { story_count, photo_count, snapshot_at }: &BackupSummary) -> String {
    format!("{story_count} stories and {photo_count} photos, as of {}", snapshot_at.format("%Y-%m-%d %H:%M:%S UTC"))
}
