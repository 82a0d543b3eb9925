//! Converts the settings to the service's configuration.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use sqlx::postgres::PgConnectOptions;

use super::general::Settings;
use crate::config::Config;

impl Settings {
    /// The data directory must exist.
    pub fn build_config(&self, database: PgConnectOptions) -> Result<Config> {
        let watched_directories = self.watch.iter().map(|path| resolve_watched_directory(path, &self.data_dir));
        Ok(Config {
            database,
            photo_location: self.photo_location(),
            role: self.role,
            worker_count: self.worker_count(),
            worker_timeout: Duration::from_secs(self.wait_seconds.into()),
            limits: self.limits.into(),
            learning_interval: (self.learn_every > 0).then(|| Duration::from_secs(self.learn_every.into())),
            periodic_method: self.learn_method.clone(),
            max_full_run_stories: self.learn_whole_up_to,
            admin_key: self.api_key().map(Into::into),
            fetch_hosts: self.fetch.fetch_hosts.clone(),
            fetch_timeout: Duration::from_secs(self.fetch.fetch_seconds),
            superdesk_secret: self.superdesk_secret.clone().filter(|secret| !secret.trim().is_empty()),
            watched_directories: watched_directories.collect::<Result<_>>()?,
        })
    }
}

/// Returns the canonical path of a readable directory that does not contain `data_dir`.
fn resolve_watched_directory(directory: &Path, data_dir: &Path) -> Result<PathBuf> {
    let canonical_path = fs::read_dir(directory).and_then(|_| directory.canonicalize());
    let canonical_path =
        canonical_path.with_context(|| format!("cannot watch the directory {}", directory.display()))?;
    ensure!(
        !data_dir.canonicalize()?.starts_with(&canonical_path),
        "cannot watch {}: it contains the data directory, so every stored photo would be imported again; move one of \
         them",
        directory.display()
    );
    Ok(canonical_path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_directories() -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for name in ["data", "wire"] {
            fs::create_dir(root.path().join(name)).unwrap();
        }
        root
    }

    #[test]
    fn watched_directory_is_canonicalized() {
        let root = create_directories();
        let resolved = resolve_watched_directory(&root.path().join("data/../wire"), &root.path().join("data"));
        assert_eq!(resolved.unwrap(), root.path().canonicalize().unwrap().join("wire"));
    }

    #[test]
    fn missing_watched_directory_is_rejected() {
        let root = create_directories();
        let error = resolve_watched_directory(&root.path().join("missing"), &root.path().join("data")).unwrap_err();
        assert!(error.to_string().contains("cannot watch the directory"), "{error}");
    }

    #[test]
    fn watched_directory_that_contains_data_directory_is_rejected() {
        let root = create_directories();
        let error = resolve_watched_directory(root.path(), &root.path().join("data")).unwrap_err();
        assert!(error.to_string().contains("it contains the data directory"), "{error}");
    }
}
