//! The whole service in the test process, with its own Postgres and the real models.

use std::{
    ops::Deref,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
    time::Duration,
};

use cutline::{
    analysis::{Analyzer, EmbedderConfig},
    app::App,
    auth::create_key,
    config::{Config, Limits, PhotoLocation, Role},
    http::{Scope, Server},
    runtime::build_http_client,
};
use cutline_linking::Method;
use cutline_postgres::LocalPostgres;
use cutline_test_support::photos::get_models_directory;
use nix::sys::signal::{Signal, kill};
use sqlx::PgConnection;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use walkdir::WalkDir;

use super::{client::Client, database::TestDatabase, directories::create_data_directory, runtime::block_on};

const ADMIN_KEY: &str = "test-key";
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(60);

static ANALYZER: LazyLock<Arc<Analyzer>> = LazyLock::new(|| {
    let analyzer = Analyzer::load(&get_models_directory(), &EmbedderConfig::SFace);
    Arc::new(analyzer.expect("cannot load the models; run scripts/test-setup"))
});

/// A running service, which dereferences to a [`Client`] with an admin key. Dropping it removes all its state.
pub struct TestApp {
    pub service: App,
    pub config: Config,
    client: Client,
    server: Server,
    shutdown: CancellationToken,
    archive: Arc<Archive>,
}

/// The state that survives a restart.
struct Archive {
    postgres: Option<LocalPostgres>,
    data_dir: TempDir,
}

impl TestApp {
    /// Starts on an empty archive, with periodic learning disabled.
    pub fn start() -> Self {
        Self::start_with(|_| {})
    }

    pub fn start_with(configure: impl FnOnce(&mut Config)) -> Self {
        let data_dir = create_data_directory(ANALYZER.face_analyzer.embedder_id());
        let postgres = block_on(LocalPostgres::start(data_dir.path(), build_http_client())).unwrap();
        let mut config = Config {
            database: postgres.connect_options(),
            photo_location: PhotoLocation::Directory(data_dir.path().join("photos")),
            role: Role::All,
            worker_count: 2,
            worker_timeout: Duration::from_secs(120),
            limits: Limits::DEFAULT,
            learning_interval: None,
            periodic_method: Method::default(),
            max_full_run_stories: 20_000,
            admin_key: Some(ADMIN_KEY.into()),
            fetch_hosts: Vec::new(),
            fetch_timeout: Duration::from_secs(20),
            superdesk_secret: None,
            watched_directories: Vec::new(),
        };
        configure(&mut config);
        Self::start_on(Arc::new(Archive { postgres: Some(postgres), data_dir }), config)
    }

    /// Stops the service, and starts a new one on the same archive.
    pub fn restart(self) -> Self {
        let (archive, config) = (self.archive.clone(), self.config.clone());
        drop(self);
        Self::start_on(archive, config)
    }

    /// Starts a second service on the same archive.
    pub fn start_replica(&self) -> Self {
        Self::start_on(self.archive.clone(), self.config.clone())
    }

    fn start_on(archive: Arc<Archive>, config: Config) -> Self {
        let service = block_on(App::start(config.clone(), ANALYZER.clone())).unwrap();
        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let client = Client::new(&format!("http://{}", listener.local_addr().unwrap()), ADMIN_KEY);
            let shutdown = CancellationToken::new();
            let server = Server::start(listener, config.limits.stall_timeout(), shutdown.clone());
            server.set_router(service.router());
            Self { service, config, client, server, shutdown, archive }
        })
    }

    /// Creates an API key, and returns a client that uses it.
    pub fn create_client(&self, key_name: &str, scope: Scope, calls_per_minute: Option<i32>) -> Client {
        Client::new(
            &self.url,
            &block_on(create_key(self.service.database(), key_name, scope, calls_per_minute)).unwrap(),
        )
    }

    pub fn database(&self) -> TestDatabase {
        TestDatabase(self.config.database.clone())
    }

    pub fn execute_sql(&self, statements: &str) -> PgConnection {
        self.database().execute_sql(statements)
    }

    pub fn count_rows(&self, from_clause: &str) -> i64 {
        self.database().count_rows(from_clause)
    }

    pub fn wait_until_blocked(&self, statement_count: i64) {
        self.database().wait_until_blocked(statement_count);
    }

    /// Begins an outage, which ends when the supervisor restarts Postgres a second or two later.
    pub fn stop_postgres(&self) {
        kill(TestDatabase::get_postmaster_pid(self.data_dir()), Signal::SIGINT).unwrap();
    }

    pub fn data_dir(&self) -> &Path {
        self.archive.data_dir.path()
    }

    pub fn photos_dir(&self) -> PathBuf {
        self.data_dir().join("photos")
    }

    pub fn count_photo_files(&self) -> usize {
        // The marker file is at depth 1.
        let entries = WalkDir::new(self.photos_dir()).min_depth(2).into_iter();
        entries.filter(|entry| entry.as_ref().unwrap().file_type().is_file()).count()
    }
}

impl Deref for TestApp {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for TestApp {
    fn drop(&mut self) {
        self.shutdown.cancel();
        let shut_down = async {
            self.server.wait_until_drained().await;
            self.service.shut_down().await;
        };
        let result = block_on(async { tokio::time::timeout(SHUTDOWN_TIMEOUT, shut_down).await });
        assert!(result.is_ok() || std::thread::panicking(), "the service did not stop within {SHUTDOWN_TIMEOUT:?}");
    }
}

impl Drop for Archive {
    fn drop(&mut self) {
        if let Some(postgres) = self.postgres.take() {
            block_on(postgres.stop());
        }
    }
}
