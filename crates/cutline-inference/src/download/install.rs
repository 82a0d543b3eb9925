//! Installs missing files in the models directory: locking, retries and the choice of revision.

use std::{
    fs::{self, File, TryLockError},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use backon::{ConstantBuilder, ExponentialBuilder, Retryable};
use itertools::Itertools;
use reqwest::{Client, ClientBuilder};
use tokio::task::spawn_blocking;

use super::{
    config::HubConfig,
    transfer::{FailureKind, Transfer},
};
use crate::manifest::{ModelFile, REQUIRED_FILES};

/// Some mirrors serve no other revision than this one. The checksum guarantees the contents in either case.
const FALLBACK_REVISION: &str = "main";
const MAX_RETRIES: usize = 3;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The maximum time between two reads. A caching mirror may fetch the entire file before it responds.
const READ_TIMEOUT: Duration = Duration::from_secs(120);
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Calls [`download_missing_files`] for [`REQUIRED_FILES`], with [`HubConfig::from_env`].
pub async fn download_missing_models(models_dir: &Path, http_client: ClientBuilder) -> Result<()> {
    download_missing_files(&HubConfig::from_env(), &REQUIRED_FILES, models_dir, http_client).await
}

/// Verifies those `files` that are in `models_dir`, and downloads the others.
///
/// If no file is missing, it writes nothing and sends no request. The error lists every file that could not be
/// downloaded. The future is cancel-safe: an interrupted download stays in `<name>.part`, and the next call resumes it.
pub async fn download_missing_files(
    hub: &HubConfig,
    files: &[ModelFile],
    models_dir: &Path,
    http_client: ClientBuilder,
) -> Result<()> {
    let (installed, missing): (Vec<ModelFile>, Vec<_>) =
        files.iter().partition(|file| models_dir.join(file.name).exists());
    let directory = models_dir.to_owned();
    spawn_blocking(move || installed.iter().try_for_each(|file| file.verify_installed(&directory))).await??;
    if missing.is_empty() {
        return Ok(());
    }

    let client = http_client.connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT).build()?;
    let mut installer = Installer { hub, client, models_dir, max_retries: MAX_RETRIES };
    let mut failures = Vec::new();
    for file in missing {
        if let Err(error) = installer.install_file(&file).await {
            failures.push(format!("  {}\n    {}", file.name, format!("{error:#}").replace('\n', "\n    ")));
        }
    }
    ensure!(
        failures.is_empty(),
        "these model files are missing and could not be downloaded:\n{}\nPut them in {} and start again.",
        failures.iter().format("\n"),
        models_dir.display()
    );
    Ok(())
}

struct Installer<'a> {
    hub: &'a HubConfig,
    client: Client,
    models_dir: &'a Path,
    /// Becomes 0 once the hub has proved unreachable, so that an offline machine does not retry for every file.
    max_retries: usize,
}

impl Installer<'_> {
    /// Downloads `file`, and renames it to its final name only after verification.
    async fn install_file(&mut self, file: &ModelFile) -> Result<()> {
        let _lock = lock_models_dir(self.models_dir).await.with_context(|| {
            format!("from {}\ncannot write to the models directory", self.hub.build_url(file, file.revision))
        })?;
        let path = self.models_dir.join(file.name);
        if path.exists() {
            return Ok(()); // Another process installed it while this one waited for the lock.
        }

        let partial_path = path.with_added_extension("part");
        let mut failures = Vec::new();
        for revision in [file.revision, FALLBACK_REVISION] {
            let url = self.hub.build_url(file, revision);
            let token = self.hub.token.as_deref();
            let transfer = Transfer { client: &self.client, url: &url, token, file, partial_path: &partial_path };
            let backoff =
                ExponentialBuilder::new().with_min_delay(self.hub.initial_retry_delay).with_max_times(self.max_retries);
            let result = (|| transfer.run())
                .retry(backoff)
                .when(|failure| matches!(failure.kind, FailureKind::Unreachable | FailureKind::Transient))
                .notify(|failure, delay| {
                    tracing::warn!("retrying the download of {} in {delay:.1?}: {:#}", file.name, failure.cause);
                })
                .await;
            let Err(failure) = result else { return Ok(fs::rename(partial_path, path)?) };
            failures.push(format!("from {url}\n{:#}", failure.cause));
            match failure.kind {
                FailureKind::Transient | FailureKind::Rejected => continue,
                FailureKind::Unreachable => self.max_retries = 0,
                FailureKind::Local => {}
            }
            break;
        }
        bail!("{}", failures.join("\n"))
    }
}

/// Waits until no other process is downloading to `models_dir`. Dropping the result releases the lock.
///
/// It polls, because a thread blocked in `flock` could not be cancelled and would delay runtime shutdown.
async fn lock_models_dir(models_dir: &Path) -> Result<File> {
    fs::create_dir_all(models_dir)?;
    let lock_file = File::create(models_dir.join(".download.lock"))?;
    (|| async { lock_file.try_lock() })
        .retry(ConstantBuilder::new().with_delay(LOCK_POLL_INTERVAL).without_max_times())
        .when(|error| matches!(error, TryLockError::WouldBlock))
        .await?;
    Ok(lock_file)
}
