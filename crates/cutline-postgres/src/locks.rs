//! Advisory file locks. The kernel releases them when their holders exit, even after a crash.

use std::{
    fs::{File, TryLockError},
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use backon::{ConstantBuilder, Retryable};
use nix::sys::signal::{Signal, kill};

use crate::socket::ServerSocket;

/// Polls every 25 ms, without a limit on the number of attempts.
pub const POLL_BACKOFF: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_millis(25)).without_max_times();
const CLUSTER_LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// One service's exclusive use of a data directory.
#[derive(Debug)]
pub struct ServiceLock(File);

impl ServiceLock {
    /// Fails immediately if another service holds the lock.
    pub fn acquire(postgres_dir: &Path) -> Result<Self> {
        let path = postgres_dir.join("lock");
        let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => bail!(
                "another Cutline service is already using {}: stop it, or give this one its own CUTLINE_DATA_DIR. \
                 To share an archive between services, give them the same CUTLINE_DATABASE_URL",
                postgres_dir.display()
            ),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
        }
    }
}

impl Drop for ServiceLock {
    fn drop(&mut self) {
        // Closing the file would not release the lock while a child that another thread has just forked shares it.
        let _ = self.0.unlock();
    }
}

/// Opens and locks `cluster_dir`, waiting up to `CLUSTER_LOCK_TIMEOUT`. An orphaned server on `socket` is stopped.
///
/// Every Postgres process inherits this lock, so acquiring it proves that all previous processes have exited.
pub async fn lock_cluster_dir(cluster_dir: &Path, socket: Option<&ServerSocket>) -> Result<File> {
    let directory = File::open(cluster_dir)?;
    let deadline = Instant::now() + CLUSTER_LOCK_TIMEOUT;
    let has_signaled = AtomicBool::new(false);
    let try_lock = || async {
        let result = directory.try_lock();
        if matches!(result, Err(TryLockError::WouldBlock))
            && !has_signaled.load(Ordering::Relaxed)
            && let Some(socket) = socket
            && let Some(server_pid) = socket.get_listener_pid().await
        {
            tracing::info!("stopping the orphaned Postgres server of a previous run");
            let _ = kill(server_pid, Signal::SIGINT);
            has_signaled.store(true, Ordering::Relaxed);
        }
        result
    };
    let is_retryable = |error: &TryLockError| matches!(error, TryLockError::WouldBlock) && Instant::now() < deadline;
    match try_lock.retry(POLL_BACKOFF).when(is_retryable).await {
        Ok(()) => Ok(directory),
        Err(TryLockError::WouldBlock) => bail!(
            "a previous Postgres process still holds the lock on {} after {} s: try again",
            cluster_dir.display(),
            CLUSTER_LOCK_TIMEOUT.as_secs()
        ),
        Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", cluster_dir.display())),
    }
}

/// Opens and locks `path`, without a timeout. It polls, because a thread blocked in `flock` could not be cancelled.
pub async fn lock_directory(path: &Path) -> Result<File> {
    let directory = File::open(path)?;
    (|| async { directory.try_lock() })
        .retry(POLL_BACKOFF)
        .when(|error| matches!(error, TryLockError::WouldBlock))
        .await
        .with_context(|| format!("cannot lock {}", path.display()))?;
    Ok(directory)
}
