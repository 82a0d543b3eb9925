//! Direct database access, for the commands that do not go through a service. It never migrates the database.

use anyhow::{Context, Result, ensure};
use cutline_postgres::{ClusterHandle, LocalPostgres};
use sqlx::postgres::PgConnectOptions;
use tokio_util::sync::CancellationToken;

use super::{settings::Settings, signals::install_signal_handlers};
use crate::{
    db::{Database, schema::require_archive},
    runtime::build_http_client,
};

/// Runs `operation` on an existing archive, whether or not a service is running on it.
pub async fn run_on_archive<T>(settings: &Settings, operation: impl AsyncFnOnce(&Database) -> Result<T>) -> Result<T> {
    let shutdown = install_signal_handlers()?;
    let operation = async |database: &Database| {
        require_archive(database).await?;
        operation(database).await
    };
    if let Some(options) = get_external_database(settings)? {
        return connect_and_run(options, &shutdown, operation).await;
    }
    let cluster = run_until_signal(&shutdown, ClusterHandle::open(&settings.data_dir, build_http_client())).await?;
    let result = connect_and_run(cluster.connect_options(), &shutdown, operation).await;
    cluster.close().await;
    result
}

/// Runs `operation` on a database that may be empty. A local one is created if necessary, and must not be in use.
pub async fn run_on_database<T>(settings: &Settings, operation: impl AsyncFnOnce(&Database) -> Result<T>) -> Result<T> {
    let shutdown = install_signal_handlers()?;
    let external_database = get_external_database(settings)?;
    settings.create_data_dir()?;
    if let Some(options) = external_database {
        return connect_and_run(options, &shutdown, operation).await;
    }
    let postgres = run_until_signal(&shutdown, LocalPostgres::start(&settings.data_dir, build_http_client())).await?;
    let result = connect_and_run(postgres.connect_options(), &shutdown, operation).await;
    postgres.stop().await;
    result
}

fn get_external_database(settings: &Settings) -> Result<Option<PgConnectOptions>> {
    ensure!(
        settings.database_url().is_some() || !settings.has_remote_url(),
        "this command does not work through CUTLINE_URL; run it on the service's machine without that setting, \
         or set --database-url"
    );
    settings.parse_database_url()
}

async fn connect_and_run<T>(
    options: PgConnectOptions,
    shutdown: &CancellationToken,
    operation: impl AsyncFnOnce(&Database) -> Result<T>,
) -> Result<T> {
    let database = Database::connect(options).await?;
    run_until_signal(shutdown, operation(&database)).await
}

/// A signal drops `future`, which rolls back its transactions and deletes its incomplete files.
async fn run_until_signal<T>(shutdown: &CancellationToken, future: impl Future<Output = Result<T>>) -> Result<T> {
    shutdown.run_until_cancelled(future).await.context("interrupted by a signal; run the command again")?
}
