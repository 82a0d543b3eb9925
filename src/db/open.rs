//! Opening an archive for a service: migrating it, and checking its embedder.

use anyhow::{Result, ensure};
use sqlx::{
    Executor, PgConnection, PgExecutor,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use super::{locks, pool::Database, schema};

/// Without keepalives, Postgres holds the locks of an unreachable host for two hours.
const ENABLE_KEEPALIVES: &str =
    "set tcp_keepalives_idle = 30; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 3";

/// Connects and migrates. Fails if the archive's embeddings come from another model than `embedder_id`.
pub async fn open_archive(options: PgConnectOptions, embedder_id: &str) -> Result<Database> {
    let setup_database = Database::connect(options.clone()).await?;
    // A migration would deadlock with a concurrent restore.
    let service_lock = setup_database.lock_service_shared().await?;
    schema::run_migrations(&setup_database).await?;
    register_embedder(&setup_database, embedder_id).await?;
    service_lock.commit().await?;
    setup_database.close().await;

    let embedder_id = embedder_id.to_owned();
    let pool_options = PgPoolOptions::new()
        .after_connect(move |connection, _| Box::pin(initialize_connection(connection, embedder_id.clone())));
    Database::connect_with(pool_options, options).await
}

pub async fn get_embedder_id(executor: impl PgExecutor<'_>) -> sqlx::Result<String> {
    sqlx::query_scalar("select embedder from archive").fetch_one(executor).await
}

/// The first process to open an archive sets its embedder.
async fn register_embedder(database: &Database, embedder_id: &str) -> Result<()> {
    let upsert = sqlx::query_scalar(
        "insert into archive (embedder) values ($1)
         on conflict (only_row) do update set only_row = true returning embedder",
    );
    let stored_id: String = upsert.bind(embedder_id).fetch_one(database.pool()).await?;
    ensure!(
        stored_id == embedder_id,
        "this archive's faces were embedded with {stored_id}, and cannot be compared by {embedder_id}. Start with the \
         `embedder` settings of {stored_id}, or run `cutline reanalyse` with the current settings, which embeds the \
         faces again and keeps all people and decisions"
    );
    Ok(())
}

/// Blocks a change of embedder while the connection is open, and fails if one has happened. So a service that was
/// disconnected during the change never reads another model's embeddings.
async fn initialize_connection(connection: &mut PgConnection, embedder_id: String) -> sqlx::Result<()> {
    connection.execute(ENABLE_KEEPALIVES).await?;
    locks::lock_service_for_session(connection).await?;
    let stored_id = get_embedder_id(connection).await?;
    if stored_id != embedder_id {
        let message = format!("the archive has moved to the embedder {stored_id}; start this process with it");
        return Err(sqlx::Error::Configuration(message.into()));
    }
    Ok(())
}
