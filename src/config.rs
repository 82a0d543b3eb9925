//! The service's configuration as plain values. `cli/` parses it from flags, variables and a file.

use std::{num::NonZero, path::PathBuf, time::Duration};

use cutline_linking::Method;
use sqlx::postgres::PgConnectOptions;

use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Config {
    pub database: PgConnectOptions,
    pub photo_location: PhotoLocation,
    pub role: Role,
    /// How many photos are analysed concurrently.
    pub worker_count: usize,
    /// How long a request to an API process waits for a worker process to analyse its story.
    pub worker_timeout: Duration,
    pub limits: Limits,
    /// The delay from a change to the periodic learning run; `None` disables periodic runs.
    pub learning_interval: Option<Duration>,
    pub periodic_method: Method,
    /// In an archive with more stories than this, most periodic runs are incremental.
    pub max_full_run_stories: u32,
    /// An admin key that is valid while this process runs, and is never stored.
    pub admin_key: Option<String>,
    /// The hosts that photos may be fetched from.
    pub fetch_hosts: Vec<HostPattern>,
    pub fetch_timeout: Duration,
    /// `None` disables Superdesk's push.
    pub superdesk_secret: Option<String>,
    /// The hot folders, as canonical paths.
    pub watched_directories: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub enum PhotoLocation {
    Directory(PathBuf),
    /// `s3://BUCKET/PREFIX`
    Bucket(String),
}

/// The part of the work that a process does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    All,
    /// Serves the API, and queues analysis and learning for a worker.
    Api,
    /// Analyses, learns, delivers webhooks and watches hot folders.
    Worker,
}

/// A host, or all subdomains of a domain. Without a port it matches the default ports of HTTP and HTTPS.
#[derive(Clone, Debug)]
pub struct HostPattern {
    /// In the canonical form of URLs. A leading dot marks a domain; an empty name matches nothing.
    name: String,
    port: Option<u16>,
}

impl std::str::FromStr for HostPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        // An environment variable that is set but empty lists no host.
        if text.is_empty() {
            return Ok(Self { name: String::new(), port: None });
        }
        let (prefix, authority) = text.strip_prefix("*.").map_or(("", text), |domain| (".", domain));
        let url = reqwest::Url::parse(&format!("http://{authority}")).ok();
        let url = url.filter(|_| !authority.contains(['/', '@', '*', '?', '#']));
        let name = url.as_ref().and_then(reqwest::Url::host_str).filter(|name| !name.starts_with('.'));
        let name = name.ok_or("write a host as photos.example.com, photos.example.com:8443 or *.example.com")?;
        let port = authority.rsplit_once(':').and_then(|(_, port)| port.parse().ok());
        Ok(Self { name: format!("{prefix}{name}"), port })
    }
}

impl HostPattern {
    pub fn matches(&self, url: &reqwest::Url) -> bool {
        let matches_name =
            |host: &str| if self.name.starts_with('.') { host.ends_with(&self.name) } else { host == self.name };
        let port = if self.port.is_some() { url.port_or_known_default() } else { url.port() };
        url.host_str().is_some_and(matches_name) && port == self.port
    }
}

/// The limits on client input, which are checked before any expensive work. Each field is the setting of that name.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub max_file_mb: usize,
    pub max_megapixels: u64,
    pub max_caption_chars: usize,
    pub max_names: usize,
    /// Applies to story ids and to given names.
    pub max_id_chars: usize,
    pub max_stall_seconds: u64,
    /// How many requests may wait for a worker thread or for memory.
    pub max_waiting: usize,
    /// How many stories the job queue may hold.
    pub max_queued: u32,
    pub max_calls_per_minute: NonZero<u32>,
}

/// The longest encoding of one character: a JSON-escaped surrogate pair, `\uD83D\uDE00`.
const MAX_BYTES_PER_CHAR: usize = 12;
/// Allows for field names, multipart headers and white space.
const REQUEST_OVERHEAD_BYTES: usize = 65_536;

impl Limits {
    pub const DEFAULT: Self = Self {
        max_file_mb: 64,
        max_megapixels: 120,
        max_caption_chars: 32_000,
        max_names: 200,
        max_id_chars: 256,
        max_stall_seconds: 30,
        max_waiting: 64,
        max_queued: 20_000,
        max_calls_per_minute: NonZero::new(120_000).unwrap(),
    };

    pub fn photo_limits(&self) -> cutline_media::DecodeLimits {
        cutline_media::DecodeLimits { max_bytes: self.max_file_mb << 20, max_pixels: self.max_megapixels * 1_000_000 }
    }

    /// An upper bound on the encoded size of all text fields of a story.
    pub fn max_text_bytes(&self) -> usize {
        let char_count = self.max_caption_chars + (self.max_names + 1) * self.max_id_chars;
        char_count * MAX_BYTES_PER_CHAR + REQUEST_OVERHEAD_BYTES
    }

    /// An upper bound on the size of a multipart form with one photo.
    pub fn max_form_bytes(&self) -> usize {
        self.photo_limits().max_bytes + self.max_text_bytes()
    }

    pub fn stall_timeout(&self) -> Duration {
        Duration::from_secs(self.max_stall_seconds)
    }

    /// `label` names `text` in the error message.
    pub fn check_caption(&self, label: &str, text: &str) -> Result<()> {
        check_length(label, text, self.max_caption_chars, "max_caption_chars")
    }

    pub fn check_name(&self, name: &str) -> Result<()> {
        check_length("a name", name, self.max_id_chars, "max_id_chars")?;
        ensure_valid(name.chars().any(char::is_alphanumeric), || format!("the name {name:?} has no letters; remove it"))
    }

    pub fn check_names(&self, names: &[String]) -> Result<()> {
        let (name_count, max_names) = (names.len(), self.max_names);
        ensure_valid(name_count <= max_names, || {
            format!("the story has {name_count} names and the limit is {max_names}; send fewer, or raise max_names")
        })?;
        names.iter().try_for_each(|name| self.check_name(name))
    }

    pub fn check_id(&self, id: &str) -> Result<()> {
        check_length("the id", id, self.max_id_chars, "max_id_chars")?;
        ensure_valid(!id.contains(char::is_control), || {
            "the id has a control character, such as a line break; remove it".into()
        })?;
        ensure_valid(id != "." && id != "..", || format!("the id {id:?} cannot be part of a URL; choose another"))
    }
}

fn check_length(label: &str, text: &str, max_chars: usize, setting: &str) -> Result<()> {
    let char_count = text.chars().count();
    ensure_valid(char_count <= max_chars, || {
        format!("{label} has {char_count} characters and the limit is {max_chars}; shorten it, or raise {setting}")
    })
}

fn ensure_valid(condition: bool, message: impl FnOnce() -> String) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Invalid(message())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn host_pattern_rejects_urls_and_bare_wildcards() {
        for text in ["*", "*.", ".example", "https://photos.example", "photos.example/pictures", "a b", "a:port"] {
            assert!(text.parse::<HostPattern>().is_err(), "{text}");
        }
    }
}
