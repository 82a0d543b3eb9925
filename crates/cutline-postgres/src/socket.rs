//! The address of a cluster's Unix socket.

use std::{
    fs::File,
    io,
    os::fd::AsRawFd,
    path::{Path, PathBuf},
};

use nix::unistd::Pid;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::net::UnixStream;

pub const SUPERUSER_NAME: &str = "cutline";
pub const DATABASE_NAME: &str = "cutline";
/// TCP is disabled, so the port is only part of the socket's file name.
pub const PORT: u16 = 5432;
/// Below the size of `sockaddr_un::sun_path` on every platform.
const MAX_SOCKET_PATH_BYTES: usize = 100;

pub struct ServerSocket {
    /// The cluster directory, or a `/proc` link to `_descriptor` if the directory's path is too long for a socket.
    directory: PathBuf,
    _descriptor: File,
}

impl ServerSocket {
    /// Opens `cluster_dir`. The socket itself need not exist.
    pub fn open(cluster_dir: &Path) -> io::Result<Self> {
        let descriptor = File::open(cluster_dir)?;
        let is_short = build_socket_path(cluster_dir).to_str().is_some_and(|path| path.len() <= MAX_SOCKET_PATH_BYTES);
        let directory = match is_short {
            true => cluster_dir.into(),
            false => format!("/proc/{}/fd/{}", std::process::id(), descriptor.as_raw_fd()).into(),
        };
        Ok(Self { directory, _descriptor: descriptor })
    }

    /// The options are valid until `self` is dropped.
    pub fn connect_options(&self) -> PgConnectOptions {
        let options = PgConnectOptions::new_without_pgpass().socket(&self.directory).port(PORT);
        options.ssl_mode(PgSslMode::Disable).username(SUPERUSER_NAME).database(DATABASE_NAME)
    }

    pub async fn is_listening(&self) -> bool {
        self.connect().await.is_ok()
    }

    /// Returns the listening process according to the kernel. The id in `postmaster.pid` may have been reused.
    pub async fn get_listener_pid(&self) -> Option<Pid> {
        let credentials = self.connect().await.ok()?.peer_cred().ok()?;
        credentials.pid().filter(|&pid| pid > 0).map(Pid::from_raw)
    }

    async fn connect(&self) -> io::Result<UnixStream> {
        UnixStream::connect(build_socket_path(&self.directory)).await
    }
}

pub fn build_socket_path(directory: &Path) -> PathBuf {
    directory.join(format!(".s.PGSQL.{PORT}"))
}
