//! The connection pool.

use std::time::Duration;

use anyhow::anyhow;
use sqlx::{
    PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use super::{
    invalidation::{InvalidationListener, ProcessId},
    transaction::Transaction,
};
use crate::error::Result;

const MAX_CONNECTIONS: u32 = 24;
/// The pool pings a connection before it hands it out, so this also bounds the wait for a database that hangs.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct Database {
    pool: PgPool,
    process_id: ProcessId,
}

impl Database {
    /// Connects without migrating, for commands. A service uses [`open_archive`](super::open_archive).
    pub async fn connect(options: PgConnectOptions) -> anyhow::Result<Self> {
        Self::connect_with(PgPoolOptions::new(), options).await
    }

    pub(super) async fn connect_with(pool_options: PgPoolOptions, options: PgConnectOptions) -> anyhow::Result<Self> {
        let pool_options = pool_options.max_connections(MAX_CONNECTIONS).acquire_timeout(ACQUIRE_TIMEOUT);
        let host = options.get_socket().map_or(options.get_host().into(), |directory| directory.to_string_lossy());
        let address = format!("{host}, port {}", options.get_port());
        let pool = pool_options.connect_with(options).await.map_err(|error| {
            let cause = if let sqlx::Error::PoolTimedOut = error { "no response".into() } else { error.to_string() };
            anyhow!("cannot connect to the database at {address} ({cause}); check it, and CUTLINE_DATABASE_URL")
        })?;
        Ok(Self { pool, process_id: ProcessId(fastrand::u64(..)) })
    }

    /// For single statements that need no transaction.
    pub fn pool(&self) -> &PgPool {
        &self.pool
    }

    pub async fn listen(&self) -> Result<InvalidationListener> {
        InvalidationListener::connect(&self.pool, self.process_id).await
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("select").execute(&self.pool).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// The caller must acquire the lock that `Lock` stands for.
    pub(super) async fn begin_with<Lock>(&self, begin_statement: &'static str) -> Result<Transaction<Lock>> {
        Ok(Transaction::new(self.pool.begin_with(begin_statement).await?, self.process_id))
    }
}
