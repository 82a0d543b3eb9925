//! Stores each pushed file until its item arrives.

use bytes::Bytes;
use cutline_media::{PhotoError, inspect_photo};

use crate::{
    config::Limits,
    db::Database,
    error::Result,
    feeds::{
        formats::{Item, Source},
        pushed_files::{delete_pushed_files, upsert_pushed_file},
    },
};

/// Stores a file that is not a photo within `limits` as empty, so that its item uses the next rendition. Stores a
/// corrupt photo unchanged, so that its item is rejected with the cause.
pub(super) async fn store_asset(
    database: &Database,
    limits: Limits,
    source: &Source,
    media_id: &str,
    file: Bytes,
) -> Result<()> {
    limits.check_id(media_id)?;
    let inspection = tokio::task::spawn_blocking(move || match inspect_photo(&file, limits.photo_limits()) {
        Ok(_) | Err(PhotoError::Truncated | PhotoError::Corrupt(_)) => file,
        Err(_) => Bytes::new(),
    });
    upsert_pushed_file(database.pool(), source, media_id, &inspection.await?).await
}

/// Deletes the files that were pushed for `items`, so that no copy of a photo outlives its story.
pub(super) async fn delete_assets(database: &Database, source: &Source, items: &[Item]) -> Result<()> {
    let renditions = items.iter().filter_map(Item::as_picture).flat_map(|picture| &picture.renditions);
    let media_ids: Vec<_> = renditions.filter_map(|rendition| rendition.media_id.clone()).collect();
    delete_pushed_files(database.pool(), source, &media_ids).await
}
