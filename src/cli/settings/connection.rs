//! Locates the service and the database from the settings.

use std::fs;

use anyhow::{Context, Result};
use sqlx::postgres::PgConnectOptions;

use super::general::Settings;
use crate::cli::api_client::ApiClient;

impl Settings {
    /// Returns `None` if the local Postgres is to be used.
    pub fn parse_database_url(&self) -> Result<Option<PgConnectOptions>> {
        self.database_url().map(|url| url.parse().context("the database URL is malformed")).transpose()
    }

    /// Whether the setting `url` names a service other than the one on this data directory.
    pub fn has_remote_url(&self) -> bool {
        let local_url = fs::read_to_string(self.url_path()).unwrap_or_default();
        let url = self.url.as_deref().unwrap_or_default().trim().trim_end_matches('/');
        !url.is_empty() && url != local_url
    }

    /// Uses the files in the data directory for a URL or a key that is not set.
    pub fn create_api_client(&self) -> Result<ApiClient> {
        let url = self.url.clone().or_else(|| fs::read_to_string(self.url_path()).ok()).with_context(|| {
            format!(
                "no service runs on the data directory {}; start `cutline serve`, or set CUTLINE_URL and \
                 CUTLINE_API_KEY",
                self.data_dir.display()
            )
        })?;
        let api_key = match self.api_key() {
            Some(api_key) => api_key.into(),
            None => fs::read_to_string(self.key_path()).with_context(|| {
                format!("cannot read the key in {}; set CUTLINE_API_KEY", self.key_path().display())
            })?,
        };
        ApiClient::new(url.trim(), api_key.trim())
    }
}
