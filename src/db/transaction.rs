//! A transaction whose type says which lock it holds.

use std::marker::PhantomData;

use sqlx::{AssertSqlSafe, Executor, PgConnection, Postgres};

use super::invalidation::{Invalidation, ProcessId, notify_other_processes};
use crate::error::Result;

/// `Lock` is one of the types in [`locks`](super::locks), whose functions begin the transactions.
pub struct Transaction<Lock> {
    inner: sqlx::Transaction<'static, Postgres>,
    process_id: ProcessId,
    invalidations: Vec<Invalidation>,
    lock: PhantomData<fn() -> Lock>,
}

impl<Lock> Transaction<Lock> {
    pub(super) fn new(inner: sqlx::Transaction<'static, Postgres>, process_id: ProcessId) -> Self {
        Self { inner, process_id, invalidations: Vec::new(), lock: PhantomData }
    }

    pub fn connection(&mut self) -> &mut PgConnection {
        &mut self.inner
    }

    /// Executes statements that have no parameters, and so must contain no client input.
    pub async fn execute_script(&mut self, statements: impl Into<String>) -> Result<()> {
        self.connection().execute(AssertSqlSafe(statements.into())).await?;
        Ok(())
    }

    /// Overrides the server's timeouts, for a transaction that reads the whole archive or waits for a long one.
    pub async fn disable_timeouts(&mut self) -> Result<()> {
        self.execute_script("set local statement_timeout = 0; set local idle_in_transaction_session_timeout = 0").await
    }

    pub(super) fn push_invalidation(&mut self, invalidation: Invalidation) {
        if self.invalidations.last() != Some(&invalidation) {
            self.invalidations.push(invalidation);
        }
    }

    /// Commits, and notifies the other processes. Returns the invalidations that this process must apply.
    pub(super) async fn notify_and_commit(mut self) -> Result<Vec<Invalidation>> {
        if self.invalidations.contains(&Invalidation::All) {
            self.invalidations = vec![Invalidation::All];
        }
        notify_other_processes(&mut self.inner, self.process_id, &self.invalidations).await?;
        self.inner.commit().await?;
        Ok(self.invalidations)
    }
}
