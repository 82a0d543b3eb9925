//! A Postgres that several processes share, and that the test can stop.

use std::process::Command;

use cutline::runtime::build_http_client;
use cutline_postgres::LocalPostgres;
use sqlx::ConnectOptions;

use crate::support::{TestDatabase, TestEnvironment, block_on};

pub const ADMIN_KEY: &str = "key-in-the-settings";

pub struct ExternalDatabase {
    postgres: Option<LocalPostgres>,
    database: TestDatabase,
    environment: TestEnvironment,
}

impl ExternalDatabase {
    pub fn start() -> Self {
        let environment = TestEnvironment::new();
        let postgres = block_on(LocalPostgres::start(&environment.get_path(""), build_http_client())).unwrap();
        Self { database: TestDatabase(postgres.connect_options()), postgres: Some(postgres), environment }
    }

    /// Sets this database, a shared data directory and [`ADMIN_KEY`], and disables periodic learning.
    pub fn configure_command<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("CUTLINE_DATABASE_URL", self.database.0.to_url_lossy().as_str());
        command.env("CUTLINE_DATA_DIR", self.environment.get_path("data"));
        command.env("CUTLINE_API_KEY", ADMIN_KEY).env("CUTLINE_LEARN_EVERY", "0")
    }

    pub fn execute_sql(&self, statements: &str) {
        self.database.execute_sql(statements);
    }

    pub fn stop(&mut self) {
        if let Some(postgres) = self.postgres.take() {
            block_on(postgres.stop());
        }
    }
}

impl Drop for ExternalDatabase {
    fn drop(&mut self) {
        self.stop();
    }
}
