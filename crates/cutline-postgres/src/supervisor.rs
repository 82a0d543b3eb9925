//! Owns the server process, and restarts it when it exits.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result};
use backon::{ConstantBuilder, Retryable};
use reqwest::ClientBuilder;
use sqlx::postgres::PgConnectOptions;
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;

use crate::{cluster::Cluster, locks::ServiceLock, server::Server};

const RESTART_DELAY: Duration = Duration::from_secs(1);

/// A supervised server. Dropping it starts a shutdown; [`Self::stop`] also waits for the shutdown to finish.
#[derive(Debug)]
pub struct LocalPostgres {
    connect_options: PgConnectOptions,
    stop_sender: oneshot::Sender<()>,
    supervisor: AbortOnDropHandle<()>,
    _lock: ServiceLock,
}

impl LocalPostgres {
    /// Starts the server of `data_dir`, creating the directory and the cluster if necessary, and waits until it accepts
    /// connections.
    ///
    /// `http_client` is built only if no Postgres is installed, to download one. The future is cancel-safe.
    pub async fn start(data_dir: &Path, http_client: ClientBuilder) -> Result<Self> {
        let postgres_dir = std::path::absolute(data_dir)?.join("postgres");
        fs::create_dir_all(&postgres_dir)
            .and_then(|()| fs::set_permissions(&postgres_dir, Permissions::from_mode(0o700)))
            .with_context(|| {
                format!(
                    "cannot use {}: CUTLINE_DATA_DIR must be a directory that this user owns",
                    postgres_dir.display()
                )
            })?;
        let lock = ServiceLock::acquire(&postgres_dir)?;

        let cluster = Cluster::open_or_create(&postgres_dir, http_client).await?;
        let mut server = Server::start(&cluster).await?;
        let connect_options = cluster.connect_options();
        let (stop_sender, stop_receiver) = oneshot::channel();
        let supervisor = tokio::spawn(async move {
            tokio::select! {
                _ = stop_receiver => server.stop().await,
                () = restart_on_exit(&mut server, &cluster) => {}
            }
        });
        Ok(Self { connect_options, stop_sender, supervisor: AbortOnDropHandle::new(supervisor), _lock: lock })
    }

    /// Options for a superuser connection to the `cutline` database. They are valid until `self` is dropped.
    pub fn connect_options(&self) -> PgConnectOptions {
        self.connect_options.clone()
    }

    /// Rolls back open transactions, writes a checkpoint, and waits for the server to exit.
    pub async fn stop(self) {
        let _ = self.stop_sender.send(());
        if let Err(error) = self.supervisor.await {
            tracing::error!("the local Postgres may not have stopped cleanly: {error}");
        }
    }
}

/// Never returns.
async fn restart_on_exit(server: &mut Server, cluster: &Cluster) {
    let restart_server = || {
        tracing::warn!(log = %cluster.log_path.display(), "the local Postgres is down; starting it again");
        Server::start(cluster)
    };
    let backoff = ConstantBuilder::new().with_delay(RESTART_DELAY).without_max_times();
    loop {
        server.wait_for_exit().await;
        tokio::time::sleep(RESTART_DELAY).await;
        if let Ok(restarted) = restart_server.retry(backoff).notify(|error, _| tracing::error!("{error:#}")).await {
            *server = restarted;
        }
    }
}
