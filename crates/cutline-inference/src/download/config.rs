//! The address and credentials of the hub.

use std::{env, time::Duration};

use crate::manifest::ModelFile;

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const DEFAULT_INITIAL_RETRY_DELAY: Duration = Duration::from_millis(500);

/// Does not implement `Debug`, so that the token cannot be logged.
#[derive(Clone)]
pub struct HubConfig {
    /// The base URL of the hub or a mirror.
    pub endpoint: String,
    /// A bearer token. It is sent only to the origin of `endpoint`, and not across a redirect to another origin.
    pub token: Option<String>,
    /// The delay before the first retry. It doubles for each further retry.
    pub initial_retry_delay: Duration,
}

impl HubConfig {
    /// Reads `HF_ENDPOINT` and `HF_TOKEN`. An empty variable counts as unset.
    pub fn from_env() -> Self {
        let read_variable =
            |name| env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        Self {
            endpoint: read_variable("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_ENDPOINT.into()),
            token: read_variable("HF_TOKEN"),
            initial_retry_delay: DEFAULT_INITIAL_RETRY_DELAY,
        }
    }

    pub(super) fn build_url(&self, file: &ModelFile, revision: &str) -> String {
        format!("{}/{}/resolve/{revision}/{}", self.endpoint.trim_end_matches('/'), file.repository, file.name)
    }
}
