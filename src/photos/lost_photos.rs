//! The flag `--skip-lost-photos`, for the commands that read every photo.

use anyhow::{Result, ensure};
use itertools::Itertools;

const MAX_LISTED_STORIES: usize = 20;

/// `descriptions` has a line for each story whose photo cannot be read. Logs them if `skip_lost_photos` is set, and
/// otherwise fails unless there are none.
pub fn check_lost_photos(descriptions: &[String], skip_lost_photos: bool) -> Result<()> {
    ensure!(
        descriptions.is_empty() || skip_lost_photos,
        "the photos of {} stories cannot be read, among them:\n  {}\n\
         Put the files back, delete these stories, or add --skip-lost-photos",
        descriptions.len(),
        descriptions.iter().take(MAX_LISTED_STORIES).format("\n  ")
    );
    for description in descriptions {
        tracing::warn!("skipped the photo of {description}");
    }
    Ok(())
}
