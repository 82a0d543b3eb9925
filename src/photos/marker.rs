//! Pairs a database with its photo store, by a marker file whose name the database records.
//!
//! A photo in any other store would be unreachable for the other processes. The marker is stored among the photos, so
//! it moves with them.

use anyhow::{Context, bail};
use sqlx::PgConnection;

use super::store::{PhotoStore, is_photo_path};
use crate::{
    db::Database,
    error::{Error, Result},
};

/// Checks that `store` is writable and belongs to the archive in `database`, and returns it with its marker.
pub async fn open_archive_store(store: PhotoStore, database: &Database) -> anyhow::Result<PhotoStore> {
    let marker = match sqlx::query_scalar("select photo_marker from archive").fetch_one(database.pool()).await? {
        Some(marker) => marker,
        None => claim_empty_store(&store, database).await?,
    };
    match store.read(&marker).await {
        Err(Error::NotFound(_)) => bail!(
            "{store} is not this database's photo store: it lacks the file {marker}. Give all processes the same \
             --photo-store; to move the photos, copy that file with them"
        ),
        result => result.with_context(|| store.describe_failure())?,
    };
    match store.write_marker(&marker).await {
        // The service must start on a full disk, so that stories can be deleted.
        Ok(()) | Err(Error::DiskFull(_)) => Ok(store.with_marker(marker)),
        Err(error) => Err(error).context(store.describe_failure()),
    }
}

pub async fn set_marker(connection: &mut PgConnection, marker: &str) -> Result<()> {
    sqlx::query("update archive set photo_marker = $1").bind(marker).execute(connection).await?;
    Ok(())
}

/// Returns the archive's marker, which is another process's if that process claimed the store first.
async fn claim_empty_store(store: &PhotoStore, database: &Database) -> anyhow::Result<String> {
    if let Some(photo_path) = store.find_path(is_photo_path).await? {
        bail!(
            "the database is new, but {store} holds the photos of an archive, such as {photo_path}. Set \
             CUTLINE_DATABASE_URL to their database, put its `postgres` directory back, or restore a backup into a \
             new data directory; for a new archive, use an empty one"
        );
    }
    let own_marker = store.create_marker().await?;
    let update =
        sqlx::query_scalar("update archive set photo_marker = coalesce(photo_marker, $1) returning photo_marker");
    let marker: String = update.bind(&own_marker).fetch_one(database.pool()).await?;
    if marker != own_marker {
        store.delete(&own_marker).await.with_context(|| store.describe_failure())?;
    }
    Ok(marker)
}
