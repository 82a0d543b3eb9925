//! Cache invalidations, which a commit sends to the other processes by `NOTIFY`.

use cutline_core::{PersonId, StoryKey};
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool, postgres::PgListener, types::Json};

use crate::error::Result;

const CHANNEL: &str = "cutline_changes";
/// Keeps a payload below the 8,000-byte limit of `NOTIFY`, and the cache's write lock short.
const MAX_PEOPLE_PER_INVALIDATION: usize = 200;

/// A random id, by which a process recognises its own notifications.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ProcessId(pub u64);

/// The part of the gallery that a cache must read again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Invalidation {
    Story(StoryKey),
    People(Vec<PersonId>),
    All,
}

impl Invalidation {
    pub(super) fn for_people(person_ids: &[PersonId]) -> impl Iterator<Item = Self> {
        person_ids.chunks(MAX_PEOPLE_PER_INVALIDATION).map(|chunk| Self::People(chunk.to_vec()))
    }
}

/// This process's cache, which a commit updates before it returns.
pub trait Cache: Sync {
    fn refresh(&self, invalidation: Invalidation) -> impl Future<Output = Result<()>> + Send;
}

pub(super) async fn notify_other_processes(
    connection: &mut PgConnection,
    sender: ProcessId,
    invalidations: &[Invalidation],
) -> Result<()> {
    if !invalidations.is_empty() {
        let payloads: Vec<_> = invalidations.iter().map(|invalidation| (sender, invalidation)).collect();
        let query = sqlx::query("select pg_notify($1, payload::text) from jsonb_array_elements($2) as payload");
        query.bind(CHANNEL).bind(Json(payloads)).execute(connection).await?;
    }
    Ok(())
}

/// Receives the invalidations that other processes commit.
pub struct InvalidationListener {
    listener: PgListener,
    process_id: ProcessId,
    /// The connection has failed, and has not been re-established.
    is_disconnected: bool,
}

impl InvalidationListener {
    pub(super) async fn connect(pool: &PgPool, process_id: ProcessId) -> Result<Self> {
        let mut listener = PgListener::connect_with(pool).await?;
        listener.listen(CHANNEL).await?;
        Ok(Self { listener, process_id, is_disconnected: false })
    }

    /// Returns `Invalidation::All` whenever notifications may have been lost.
    pub async fn receive(&mut self) -> Invalidation {
        self.try_receive().await.ok().flatten().unwrap_or(Invalidation::All)
    }

    async fn try_receive(&mut self) -> sqlx::Result<Option<Invalidation>> {
        if self.is_disconnected {
            // Any statement makes the listener reconnect.
            sqlx::query("select").execute(&mut self.listener).await?;
            self.is_disconnected = false;
            return Ok(None);
        }
        while let Some(notification) = self.listener.try_recv().await.inspect_err(|_| self.is_disconnected = true)? {
            match serde_json::from_str::<(ProcessId, Invalidation)>(notification.payload()) {
                Ok((sender, _)) if sender == self.process_id => {}
                payload => return Ok(payload.ok().map(|(_, invalidation)| invalidation)),
            }
        }
        Ok(None)
    }
}
