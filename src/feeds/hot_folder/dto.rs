//! The API types of `/v1/watched-files`.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::queries::WatchedFileRow;

/// A file in a hot folder, as it was last read.
#[derive(Debug, Serialize, ToSchema)]
pub(super) struct WatchedFile {
    path: String,
    /// The latest story that was created from the file.
    story_id: Option<String>,
    /// Why the file was rejected. It is read again when it changes, and at each start of the service.
    error: Option<String>,
    read_at: DateTime<Utc>,
}

impl From<WatchedFileRow> for WatchedFile {
    fn from(WatchedFileRow { path, story_id, error, read_at, .. }: WatchedFileRow) -> Self {
        Self { path, story_id, error, read_at }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct WatchedFileFilter {
    /// `true` for only the rejected files, `false` for only the others.
    pub failed: Option<bool>,
}
