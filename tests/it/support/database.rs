//! Direct access to a service's database, to inspect it, or to hold a lock that pauses the service at a known point.

use std::{fs, path::Path};

use nix::unistd::Pid;
use sqlx::{AssertSqlSafe, ConnectOptions, Executor, PgConnection, postgres::PgConnectOptions};

use super::runtime::{block_on, wait_until};

pub struct TestDatabase(pub PgConnectOptions);

impl TestDatabase {
    /// The local Postgres of a running service.
    pub fn in_data_dir(data_dir: &Path) -> Self {
        let options = PgConnectOptions::new_without_pgpass().socket(data_dir.join("postgres/cluster")).port(5432);
        Self(options.username("cutline").database("cutline"))
    }

    pub fn get_postmaster_pid(data_dir: &Path) -> Pid {
        let contents = fs::read_to_string(data_dir.join("postgres/cluster/postmaster.pid")).unwrap();
        Pid::from_raw(contents.lines().next().unwrap().parse().unwrap())
    }

    /// Uses a new connection. After a `begin`, the locks are held until that connection is dropped.
    pub fn execute_sql(&self, statements: &str) -> PgConnection {
        self.try_execute_sql(statements).unwrap()
    }

    pub fn try_execute_sql(&self, statements: &str) -> sqlx::Result<PgConnection> {
        block_on(async {
            let mut connection = self.0.connect().await?;
            connection.execute(AssertSqlSafe(statements)).await.map(|_| connection)
        })
    }

    /// `from_clause` is a table name, optionally followed by a `where` clause.
    pub fn count_rows(&self, from_clause: &str) -> i64 {
        let query = sqlx::query_scalar(AssertSqlSafe(format!("select count(*) from {from_clause}")));
        let mut connection = self.execute_sql("");
        block_on(query.fetch_one(&mut connection)).unwrap()
    }

    /// Waits until at least `statement_count` statements are waiting for a lock.
    pub fn wait_until_blocked(&self, statement_count: i64) {
        wait_until("the service waits for a lock", || self.count_rows("pg_locks where not granted") >= statement_count);
    }

    /// Skips the 20 seconds after which a worker without a heartbeat counts as dead.
    pub fn expire_dead_workers(&self) {
        self.execute_sql(
            "update graphile_worker._private_workers set last_heartbeat_at = now() - interval '1 hour'
             where last_heartbeat_at < now() - interval '5 s'",
        );
    }
}
