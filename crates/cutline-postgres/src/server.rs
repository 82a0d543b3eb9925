//! One Postgres server process.

use std::{
    fs::{self, File},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use backon::Retryable;
use cutline_core::decode_text;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use sqlx::{ConnectOptions, Connection, PgConnection};
use tokio::process::Child;

use crate::{cluster::Cluster, locks::POLL_BACKOFF, socket::DATABASE_NAME};

/// The SQLSTATE of a server that is starting or recovering.
const CANNOT_CONNECT_NOW: &str = "57P03";
/// How long a starting server may go without responding on its socket.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);

/// Dropping it requests a fast shutdown.
pub struct Server(Child);

impl Server {
    /// Starts the server, waits until it accepts connections, and creates the database if it is missing.
    pub async fn start(cluster: &Cluster) -> Result<Self> {
        // The log is a file, because a pipe would break if the service were killed while the server runs.
        let log_file = File::options().create(true).append(true).open(&cluster.log_path)?;
        let log_offset = log_file.metadata()?.len() as usize;
        let child = cluster.prepare_server_command().await?.stdout(log_file.try_clone()?).stderr(log_file).spawn();
        let mut server = Self(child.context("cannot run postgres")?);

        let connection = server.wait_for_connection(cluster).await.with_context(|| {
            let log = fs::read(&cluster.log_path).unwrap_or_default();
            let new_lines = decode_text(log.get(log_offset..).unwrap_or_default());
            format!("the local Postgres did not start; {} contains:\n{}", cluster.log_path.display(), new_lines.trim())
        })?;
        create_database_if_missing(connection).await.context("cannot create the database in the local Postgres")?;
        Ok(server)
    }

    pub async fn wait_for_exit(&mut self) {
        let _ = self.0.wait().await;
    }

    pub async fn stop(mut self) {
        self.request_fast_shutdown();
        self.wait_for_exit().await;
    }

    async fn wait_for_connection(&mut self, cluster: &Cluster) -> Result<PgConnection> {
        let options = cluster.connect_options().database("postgres");
        let mut last_response = Instant::now();
        let is_starting = |error: &sqlx::Error| match error {
            // Crash recovery has no time limit.
            sqlx::Error::Database(error) if error.code().as_deref() == Some(CANNOT_CONNECT_NOW) => {
                last_response = Instant::now();
                true
            }
            sqlx::Error::Io(_) => last_response.elapsed() < STARTUP_TIMEOUT,
            _ => false,
        };
        tokio::select! {
            biased;
            status = self.0.wait() => bail!("the server exited with {}", status?),
            connection = (|| options.connect()).retry(POLL_BACKOFF).when(is_starting) => Ok(connection?),
        }
    }

    fn request_fast_shutdown(&self) {
        if let Some(pid) = self.0.id() {
            let _ = kill(Pid::from_raw(pid.cast_signed()), Signal::SIGINT);
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.request_fast_shutdown();
    }
}

async fn create_database_if_missing(mut connection: PgConnection) -> sqlx::Result<()> {
    let lookup = sqlx::query("SELECT FROM pg_database WHERE datname = $1").bind(DATABASE_NAME);
    if lookup.fetch_optional(&mut connection).await?.is_none() {
        sqlx::query(sqlx::AssertSqlSafe(format!("CREATE DATABASE {DATABASE_NAME}"))).execute(&mut connection).await?;
    }
    connection.close().await
}
