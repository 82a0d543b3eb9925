//! The general settings, and the paths that derive from them.

use std::{fs::DirBuilder, num::NonZero, os::unix::fs::DirBuilderExt, path::PathBuf, thread};

use anyhow::{Context, Result};
use clap::{ValueEnum, builder::PossibleValue};
use cutline_inference::default_models_dir;
use cutline_linking::Method;

use super::{embedder::EmbedderSettings, limits::LimitSettings};
use crate::{
    cli::{logging::LogSettings, method_args::parse_method},
    config::{HostPattern, PhotoLocation, Role},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// A TOML file of settings
    #[arg(long, global = true, env = "CUTLINE_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// The address to listen on
    #[arg(long, global = true, env = "CUTLINE_LISTEN", default_value = "127.0.0.1:8080", value_name = "HOST:PORT")]
    pub listen: String,
    /// The directory for the local Postgres, the photos and the first key
    #[arg(long, global = true, env = "CUTLINE_DATA_DIR", default_value_os_t = default_data_dir(), value_name = "DIR")]
    pub data_dir: PathBuf,
    /// A Postgres 15 or later to use instead of the local one
    #[arg(long, global = true, env = "CUTLINE_DATABASE_URL", value_name = "URL")]
    #[arg(hide_env_values = true, hide_default_value = true)]
    database_url: Option<String>,
    /// An S3-compatible store for the photos, instead of the data directory; the AWS_* variables configure access
    #[arg(long, global = true, env = "CUTLINE_PHOTO_STORE", value_name = "s3://BUCKET/PREFIX")]
    photo_store: Option<String>,
    /// The role of this process, among several that share a database
    #[arg(long, global = true, env = "CUTLINE_ROLE", value_enum, default_value_t = Role::All)]
    pub role: Role,
    /// How long a request to an `api` process waits for a worker to analyse its story
    #[arg(long, global = true, env = "CUTLINE_WAIT_SECONDS", default_value_t = 60, value_name = "SECONDS")]
    pub(super) wait_seconds: u32,
    /// The directory of model files; missing ones are downloaded from the Hugging Face hub
    #[arg(long, global = true, env = "CUTLINE_MODELS_DIR", value_name = "DIR")]
    #[arg(default_value_os_t = default_models_dir())]
    pub models_dir: PathBuf,
    /// An admin key to use instead of the one generated at the first start
    #[arg(long, global = true, env = "CUTLINE_API_KEY", value_name = "KEY")]
    #[arg(hide_env_values = true, hide_default_value = true)]
    api_key: Option<String>,
    /// The URL of the service for the other commands, if it does not run on this data directory
    #[arg(long, global = true, env = "CUTLINE_URL")]
    pub(super) url: Option<String>,
    /// How many photos are analysed concurrently [default: the number of cores]
    #[arg(long, global = true, env = "CUTLINE_WORKERS", value_name = "N")]
    workers: Option<NonZero<usize>>,
    /// The delay from a change to the periodic learning run; 0 disables periodic runs
    #[arg(long, global = true, env = "CUTLINE_LEARN_EVERY", default_value_t = 60, value_name = "SECONDS")]
    pub(super) learn_every: u32,
    /// The method of periodic runs: default, pham, guillaumin or berg, or a JSON object with `method` and its options
    #[arg(long, global = true, env = "CUTLINE_LEARN_METHOD", default_value = "default", value_name = "METHOD")]
    #[arg(value_parser = parse_method)]
    pub learn_method: Method,
    /// In an archive with more stories than this, most periodic runs are incremental
    #[arg(long, global = true, env = "CUTLINE_LEARN_WHOLE_UP_TO", default_value_t = 20_000, value_name = "STORIES")]
    pub(super) learn_whole_up_to: u32,
    /// A hot folder, whose photos become stories as they arrive; may be repeated
    #[arg(long, global = true, env = "CUTLINE_WATCH", value_name = "DIR")]
    pub watch: Vec<PathBuf>,
    /// The secret token of Superdesk's HTTP push, which is disabled without one
    #[arg(long, global = true, env = "CUTLINE_SUPERDESK_SECRET", value_name = "SECRET")]
    #[arg(hide_env_values = true, hide_default_value = true)]
    pub(super) superdesk_secret: Option<String>,
    #[command(flatten)]
    pub(super) fetch: FetchSettings,
    #[command(flatten)]
    pub limits: LimitSettings,
    #[command(flatten)]
    pub logging: LogSettings,
    #[command(flatten)]
    pub embedder: EmbedderSettings,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Photos by URL")]
pub(super) struct FetchSettings {
    /// The hosts that photos may be fetched from: NAME, NAME:PORT or *.DOMAIN [default: none]
    #[arg(long, global = true, env = "CUTLINE_FETCH_HOSTS", value_name = "HOSTS", value_delimiter = ',')]
    pub fetch_hosts: Vec<HostPattern>,
    /// The timeout for fetching a photo
    #[arg(long, global = true, env = "CUTLINE_FETCH_SECONDS", default_value_t = 20, value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    pub fetch_seconds: u64,
}

impl ValueEnum for Role {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::All, Self::Api, Self::Worker]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::All => PossibleValue::new("all").help("Both of the other roles"),
            Self::Api => PossibleValue::new("api").help("Serve the API, and queue analysis and learning for a worker"),
            Self::Worker => PossibleValue::new("worker").help("Analyse, learn, deliver webhooks and watch hot folders"),
        })
    }
}

fn default_data_dir() -> PathBuf {
    dirs::data_dir().unwrap_or_default().join("cutline")
}

impl Settings {
    pub fn worker_count(&self) -> usize {
        self.workers.or(thread::available_parallelism().ok()).map_or(1, NonZero::get)
    }

    pub fn api_key(&self) -> Option<&str> {
        self.api_key.as_deref().map(str::trim).filter(|key| !key.is_empty())
    }

    pub fn database_url(&self) -> Option<&str> {
        self.database_url.as_deref().filter(|url| !url.is_empty())
    }

    pub fn photo_location(&self) -> PhotoLocation {
        match self.photo_store.as_deref().filter(|url| !url.is_empty()) {
            Some(url) => PhotoLocation::Bucket(url.into()),
            None => PhotoLocation::Directory(self.data_dir.join("photos")),
        }
    }

    /// The cache of the faces in labelled sets.
    pub fn face_cache_dir(&self) -> PathBuf {
        dirs::cache_dir().unwrap_or_else(|| self.data_dir.clone()).join("cutline/sets")
    }

    /// The file with the first API key.
    pub fn key_path(&self) -> PathBuf {
        self.data_dir.join("api-key")
    }

    /// The file with the URL of the service that runs on this data directory.
    pub fn url_path(&self) -> PathBuf {
        self.data_dir.join("url")
    }

    pub fn create_data_dir(&self) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.data_dir).with_context(|| {
            format!("cannot create the data directory {}; set another with --data-dir", self.data_dir.display())
        })
    }
}
