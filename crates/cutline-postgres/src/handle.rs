//! Access to an existing cluster for command-line tools, whether or not a service is running it.

use std::path::Path;

use anyhow::{Context, Result};
use reqwest::ClientBuilder;
use sqlx::postgres::PgConnectOptions;

use crate::{socket::ServerSocket, supervisor::LocalPostgres};

pub struct ClusterHandle {
    socket: ServerSocket,
    /// The server that this handle started because none was running.
    owned_server: Option<LocalPostgres>,
}

impl ClusterHandle {
    /// Uses the running server of `data_dir`, or else calls [`LocalPostgres::start`].
    ///
    /// It never creates a cluster, so a mistyped `data_dir` is an error. The future is cancel-safe.
    pub async fn open(data_dir: &Path, http_client: ClientBuilder) -> Result<Self> {
        let cluster_dir = std::path::absolute(data_dir)?.join("postgres/cluster");
        let socket = ServerSocket::open(&cluster_dir).with_context(|| {
            format!(
                "cannot open an archive in {}; run this as the service's user, with its --data-dir or --database-url",
                data_dir.display()
            )
        })?;
        let owned_server = match socket.is_listening().await {
            true => None,
            false => Some(LocalPostgres::start(data_dir, http_client).await?),
        };
        Ok(Self { socket, owned_server })
    }

    /// Options for a superuser connection to the `cutline` database. They are valid until `self` is dropped.
    pub fn connect_options(&self) -> PgConnectOptions {
        self.socket.connect_options()
    }

    /// Stops the server if [`Self::open`] started it.
    pub async fn close(self) {
        if let Some(server) = self.owned_server {
            server.stop().await;
        }
    }
}
