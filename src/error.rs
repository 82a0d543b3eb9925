//! The errors of use cases. Each message names the cause and, where one exists, the remedy.

use std::{num::NonZero, panic::AssertUnwindSafe};

use anyhow::anyhow;
use cutline_core::{FaceId, PersonId};
use cutline_media::PhotoError;
use futures_util::FutureExt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
    /// The request is valid, but conflicts with the state of the archive.
    #[error("{0}")]
    Conflict(String),
    /// A conflict with `person_id` that the client can resolve by a choice.
    #[error("{detail}")]
    PersonConflict { code: ConflictCode, person_id: PersonId, detail: String },
    /// The request's `If-Match` is outdated.
    #[error("{0}")]
    PreconditionFailed(String),
    /// See [`retry_while_person_locked`](crate::db::locks::retry_while_person_locked).
    #[error("an editor is changing one of the story's people; try again shortly")]
    PersonLocked,
    /// The requested data has expired.
    #[error("{0}")]
    Gone(String),
    #[error(transparent)]
    Photo(#[from] PhotoError),
    #[error("the service is overloaded; try again shortly")]
    Busy,
    #[error("the key has exceeded its limit of {calls_per_minute} calls a minute; try again in {retry_seconds} s")]
    RateLimited { calls_per_minute: NonZero<u32>, retry_seconds: u64 },
    #[error(
        "no worker has finished the story within {timeout_seconds} s; it is stored and stays queued, so request it \
         later, and check that a process with the role `worker` is running"
    )]
    WorkerTimeout { timeout_seconds: u64 },
    /// An outage of the named dependency.
    #[error("the {0} is not available; try again shortly")]
    Unavailable(&'static str, #[source] anyhow::Error),
    #[error("the {0} has no space left; free some on its disk, and try again")]
    DiskFull(&'static str),
    #[error(transparent)]
    Internal(#[from] anyhow::Error),
}

/// Identifies a conflict that the client can resolve by a choice.
#[derive(Clone, Copy, Debug, serde::Serialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConflictCode {
    PersonOnOtherFace,
    NameTaken,
    ExternalIdTaken,
}

impl Error {
    /// Whether a retry of the same operation may succeed.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::Busy | Self::PersonLocked | Self::WorkerTimeout { .. } | Self::Unavailable(..) | Self::DiskFull(_)
        )
    }

    pub fn story_not_found(id: &str) -> Self {
        Self::NotFound(format!("there is no story with the id {id:?}; GET /v1/stories lists them"))
    }

    pub fn person_not_found(id: PersonId) -> Self {
        Self::NotFound(format!("there is no person with the id {id}; GET /v1/people lists them"))
    }

    pub fn face_not_found(id: FaceId) -> Self {
        Self::NotFound(format!("there is no face with the id {id}; its story may have been deleted or replaced"))
    }
}

/// Converts a panic in `future` to `Error::Internal`.
pub async fn catch_panic<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    let result = AssertUnwindSafe(future).catch_unwind().await;
    result.map_err(|_| anyhow!("the task panicked; the log has the location"))?
}

/// SQLSTATE prefixes: connection exception, read-only transaction (the server has become a standby), transaction
/// rollback, insufficient resources, operator intervention and system error.
const TRANSIENT_SQL_STATES: [&str; 6] = ["08", "25006", "40", "53", "57", "58"];

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let sql_state = error.as_database_error().and_then(|error| error.code()).unwrap_or_default();
        let is_transient = TRANSIENT_SQL_STATES.iter().any(|prefix| sql_state.starts_with(prefix))
            || matches!(
                error,
                sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed
            );
        match sql_state.as_ref() {
            "22021" | "22P05" => Self::Invalid("text must not contain the NUL character; remove it".into()),
            // Only the locks on people are requested with `nowait` or a timeout.
            "55P03" => Self::PersonLocked,
            "22008" => Self::Invalid("a time is out of range; give one in RFC 3339, with a positive year".into()),
            "53100" => Self::DiskFull("database"),
            _ if is_transient => Self::Unavailable("database", error.into()),
            _ => Self::Internal(error.into()),
        }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        // `JoinError` displays the panic message, which may contain caption text.
        Self::Internal(anyhow!(if error.is_panic() { "a task panicked" } else { "a task was cancelled" }))
    }
}
