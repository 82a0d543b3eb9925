//! `cutline serve`

use std::{fs, io::Write, net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use cutline_inference::download_missing_models;
use cutline_postgres::LocalPostgres;
use sqlx::postgres::PgConnectOptions;
use tokio::{net::TcpListener, task::block_in_place};
use tokio_util::sync::CancellationToken;

use crate::{
    analysis::Analyzer,
    app::App,
    auth::{generate_key, register_first_key},
    cli::{settings::Settings, signals::install_signal_handlers},
    config::{Limits, Role},
    db::Database,
    http::Server,
    runtime::build_http_client,
};

/// How long a shutdown waits for the requests and jobs in progress.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(25);

pub async fn run(settings: &Settings) -> Result<()> {
    check_role(settings)?;
    let listener = TcpListener::bind(&settings.listen).await;
    let listener =
        listener.with_context(|| format!("cannot listen on {}; set another address with --listen", settings.listen))?;
    settings.create_data_dir()?;
    let url = format_local_url(listener.local_addr()?);
    let shutdown = install_signal_handlers()?;
    // The liveness probe must succeed during the downloads and Postgres's recovery.
    let server = Server::start(listener, Limits::from(settings.limits).stall_timeout(), shutdown.clone());

    let download = download_missing_models(&settings.models_dir, build_http_client());
    let Some(()) = shutdown.run_until_cancelled(download).await.transpose()? else { return Ok(()) };

    if let Some(connect_options) = settings.parse_database_url()? {
        return serve_until_shutdown(settings, connect_options, server, &url, &shutdown).await;
    }
    let start_postgres = LocalPostgres::start(&settings.data_dir, build_http_client());
    let Some(postgres) = shutdown.run_until_cancelled(start_postgres).await.transpose()? else { return Ok(()) };
    let result = serve_until_shutdown(settings, postgres.connect_options(), server, &url, &shutdown).await;
    postgres.stop().await;
    result
}

fn check_role(settings: &Settings) -> Result<()> {
    ensure!(
        settings.role == Role::All || settings.database_url().is_some(),
        "the roles `api` and `worker` need --database-url: they share one database, and the local Postgres serves \
         only one process"
    );
    ensure!(
        settings.role != Role::Api || settings.watch.is_empty(),
        "an `api` process analyses no photos, so it cannot watch a directory; give --watch to a worker"
    );
    Ok(())
}

/// Returns the URL at which this machine reaches a listener on `address`.
fn format_local_url(address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        format!("http://localhost:{}", address.port())
    } else {
        format!("http://{address}")
    }
}

async fn serve_until_shutdown(
    settings: &Settings,
    connect_options: PgConnectOptions,
    server: Server,
    url: &str,
    shutdown: &CancellationToken,
) -> Result<()> {
    let config = settings.build_config(connect_options)?;
    let embedder = settings.embedder.build_config()?;
    let analyzer = Arc::new(block_in_place(|| Analyzer::load(&settings.models_dir, &embedder))?);
    let Some(app) = shutdown.run_until_cancelled(App::start(config, analyzer)).await.transpose()? else {
        return Ok(());
    };
    if settings.role == Role::Worker {
        server.set_router(app.router());
        println!("Cutline's worker is ready. To check on it:  curl {url}/readyz");
    } else {
        let has_key_file = settings.api_key().is_none() && set_up_first_key(settings, app.database()).await?;
        fs::write(settings.url_path(), url)?;
        server.set_router(app.router());
        print_startup_message(settings, url, has_key_file)?;
    }

    wait_for_shutdown(server, &app, shutdown).await;
    // Another process on this data directory may have written its own URL.
    if fs::read_to_string(settings.url_path()).is_ok_and(|stored_url| stored_url == url) {
        fs::remove_file(settings.url_path())?;
    }
    Ok(())
}

/// Returns when the work in progress has finished after `shutdown`, or `SHUTDOWN_TIMEOUT` has elapsed.
async fn wait_for_shutdown(mut server: Server, app: &App, shutdown: &CancellationToken) {
    shutdown.cancelled().await;
    tracing::info!("stopping");
    let drain = async {
        server.wait_until_drained().await;
        app.shut_down().await;
    };
    if tokio::time::timeout(SHUTDOWN_TIMEOUT, drain).await.is_err() {
        tracing::warn!("the shutdown timed out with work in progress; queued jobs resume at the next start");
    }
}

/// Generates the key file, readable only by its owner, if the archive has never had a key. Returns whether the file
/// holds an active key.
async fn set_up_first_key(settings: &Settings, database: &Database) -> Result<bool> {
    let (key_path, owns_database) = (settings.key_path(), settings.database_url().is_none());
    let stored_key = if key_path.exists() { fs::read_to_string(&key_path)? } else { String::new() };
    if !stored_key.trim().is_empty() {
        return Ok(register_first_key(database, stored_key.trim(), owns_database).await?);
    }
    let key = generate_key()?;
    let mut temporary_file = tempfile::NamedTempFile::new_in(&settings.data_dir)?;
    writeln!(temporary_file, "{key}")?;
    let is_registered = register_first_key(database, &key, owns_database).await?;
    if is_registered {
        temporary_file.persist(key_path)?.sync_all()?;
    }
    Ok(is_registered)
}

fn print_startup_message(settings: &Settings, url: &str, has_key_file: bool) -> Result<()> {
    let key_path = std::path::absolute(settings.key_path())?.display().to_string();
    let (key_location, key_expression) = match settings.api_key() {
        Some(_) => ("the setting CUTLINE_API_KEY", "$CUTLINE_API_KEY".to_owned()),
        None if has_key_file => (key_path.as_str(), format!("$(cat '{}')", key_path.replace('\'', r"'\''"))),
        None => ("the output of `cutline keys create NAME --scope admin`, or another of yours", "$KEY".to_owned()),
    };
    println!(
        "Cutline is ready. Open {url} in a browser, and sign in with the key in {key_location}

The API is described at {url}/docs/ and takes the same key:

  curl -H \"Authorization: Bearer {key_expression}\" {url}/v1/stories

To post a photo, add:  -F image=@photo.jpg --form-string 'caption=Ana Voss greets Bo Lind.'"
    );
    Ok(())
}
