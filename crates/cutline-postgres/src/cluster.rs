//! The cluster directory: its creation, its settings, and clean-up after a crash.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use cutline_core::decode_text;
use reqwest::ClientBuilder;
use sqlx::postgres::PgConnectOptions;
use tokio::process::Command;

use crate::{
    account::Account,
    binaries::find_or_install_binaries,
    locks::lock_cluster_dir,
    socket::{PORT, SUPERUSER_NAME, ServerSocket, build_socket_path},
};

/// The server's socket directory. It is relative to the cluster directory, so it never exceeds the path length limit.
const SOCKET_DIRECTORY: &str = ".";
/// The zero-based line of `postmaster.pid` that contains the socket directory.
const PID_FILE_SOCKET_LINE: usize = 4;

/// Passed on the command line, so that no configuration file can override them.
const FIXED_SETTINGS: [&str; 5] =
    ["listen_addresses=", "unix_socket_permissions=0700", "fsync=on", "synchronous_commit=on", "full_page_writes=on"];

/// Appended to the `postgresql.conf` of a new cluster, where an operator can change them.
const DEFAULT_SETTINGS: &str = "
# Cutline's defaults
shared_buffers = 256MB
work_mem = 16MB
maintenance_work_mem = 128MB
max_wal_size = 2GB
random_page_cost = 1.1
jit = off
dynamic_shared_memory_type = mmap  # /dev/shm is small in containers, and systemd clears it at logout
log_checkpoints = off
log_error_verbosity = terse        # error details and statements can contain captions
log_min_error_statement = panic
";

pub struct Cluster {
    pub log_path: PathBuf,
    directory: PathBuf,
    bin_dir: PathBuf,
    account: Account,
    socket: ServerSocket,
}

impl Cluster {
    pub async fn open_or_create(postgres_dir: &Path, http_client: ClientBuilder) -> Result<Self> {
        let directory = postgres_dir.join("cluster");
        let account = Account::select_unprivileged()?;
        let bin_dir = find_or_install_binaries(account, &directory, http_client).await?;
        if !directory.try_exists()? {
            create_cluster(&directory, &bin_dir, account)
                .await
                .with_context(|| format!("cannot create the cluster {}", directory.display()))?;
            File::open(postgres_dir)?.sync_all()?;
        }
        let account = account.resolve_cluster_owner(&directory)?;
        let socket = ServerSocket::open(&directory)?;
        Ok(Self { log_path: postgres_dir.join("server.log"), directory, bin_dir, account, socket })
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        self.socket.connect_options()
    }

    /// Waits until all processes of a previous server have exited, and returns the command that starts a new one.
    pub async fn prepare_server_command(&self) -> Result<Command> {
        let lock = lock_cluster_dir(&self.directory, Some(&self.socket)).await?;
        self.remove_stale_lock_files()?;
        let mut command = self.account.build_cluster_command(&self.bin_dir.join("postgres"), &self.directory, lock);
        command.args(["-k", SOCKET_DIRECTORY, "-p", &PORT.to_string()]);
        command.args(FIXED_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        Ok(command)
    }

    /// Postgres refuses to start if the process id in a lock file is in use, which is common after a container restart.
    fn remove_stale_lock_files(&self) -> Result<()> {
        let pid_file = self.directory.join("postmaster.pid");
        let contents = fs::read_to_string(&pid_file).unwrap_or_default();
        // A server with another socket directory was started manually. It does not hold the directory lock, so only
        // Postgres can tell whether it is still running.
        let socket_directory = contents.lines().nth(PID_FILE_SOCKET_LINE).unwrap_or_default();
        if !["", SOCKET_DIRECTORY].contains(&socket_directory) {
            return Ok(());
        }
        for path in [pid_file, build_socket_path(&self.directory).with_added_extension("lock")] {
            if path.exists() {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

/// Runs `initdb` in a staging directory and renames that, so that `cluster_dir` is never incomplete.
async fn create_cluster(cluster_dir: &Path, bin_dir: &Path, account: Account) -> Result<()> {
    let staging_dir = cluster_dir.with_extension("new");
    if staging_dir.exists() {
        // The `initdb` of an interrupted start may still be running.
        lock_cluster_dir(&staging_dir, None).await?;
        fs::remove_dir_all(&staging_dir)?;
    }
    fs::create_dir(&staging_dir)?;
    let initdb_account = account.to_initdb_account()?;
    initdb_account.take_ownership(&staging_dir)?;

    let lock = lock_cluster_dir(&staging_dir, None).await?;
    let mut initdb = initdb_account.build_cluster_command(&bin_dir.join("initdb"), &staging_dir, lock);
    initdb.args(["--username", SUPERUSER_NAME, "--auth-local=trust", "--auth-host=reject"]);
    initdb.args(["--encoding=UTF8", "--locale=C", "--data-checksums"]);
    let output = initdb.output().await.context("cannot run initdb")?;
    ensure!(output.status.success(), "initdb failed: {}", decode_text(&output.stderr).trim());

    let mut config_file = File::options().append(true).open(staging_dir.join("postgresql.conf"))?;
    config_file.write_all(DEFAULT_SETTINGS.as_bytes())?;
    config_file.sync_all()?;
    account.take_ownership(&staging_dir)?;
    Ok(fs::rename(staging_dir, cluster_dir)?)
}
