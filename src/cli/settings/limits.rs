//! The settings for [`Limits`].

use std::num::NonZero;

use crate::config::Limits;

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitSettings {
    /// The maximum size of a photo file, in megabytes
    #[arg(long, global = true, env = "CUTLINE_MAX_FILE_MB", default_value_t = Limits::DEFAULT.max_file_mb)]
    max_file_mb: usize,
    /// The maximum resolution of a photo, in megapixels
    #[arg(long, global = true, env = "CUTLINE_MAX_MEGAPIXELS", default_value_t = Limits::DEFAULT.max_megapixels)]
    max_megapixels: u64,
    /// The maximum length of a caption, in characters
    #[arg(long, global = true, env = "CUTLINE_MAX_CAPTION_CHARS", default_value_t = Limits::DEFAULT.max_caption_chars)]
    max_caption_chars: usize,
    /// The maximum number of names given with a story
    #[arg(long, global = true, env = "CUTLINE_MAX_NAMES", default_value_t = Limits::DEFAULT.max_names)]
    max_names: usize,
    /// The maximum length of a story id or a given name, in characters
    #[arg(long, global = true, env = "CUTLINE_MAX_ID_CHARS", default_value_t = Limits::DEFAULT.max_id_chars)]
    max_id_chars: usize,
    /// The timeout for a client to send request headers, and for a stall while it sends or reads a body
    #[arg(long, global = true, env = "CUTLINE_MAX_STALL_SECONDS", default_value_t = Limits::DEFAULT.max_stall_seconds)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    max_stall_seconds: u64,
    /// How many requests may wait for a worker before the next gets a 503
    #[arg(long, global = true, env = "CUTLINE_MAX_WAITING", default_value_t = Limits::DEFAULT.max_waiting)]
    max_waiting: usize,
    /// How many stories the job queue may hold before the next gets a 503
    #[arg(long, global = true, env = "CUTLINE_MAX_QUEUED", default_value_t = Limits::DEFAULT.max_queued)]
    max_queued: u32,
    /// The rate limit of a key that has none of its own; further requests get a 429
    #[arg(long, global = true, env = "CUTLINE_MAX_CALLS_PER_MINUTE")]
    #[arg(default_value_t = Limits::DEFAULT.max_calls_per_minute)]
    max_calls_per_minute: NonZero<u32>,
}

impl From<LimitSettings> for Limits {
    fn from(settings: LimitSettings) -> Self {
        Self {
            max_file_mb: settings.max_file_mb,
            max_megapixels: settings.max_megapixels,
            max_caption_chars: settings.max_caption_chars,
            max_names: settings.max_names,
            max_id_chars: settings.max_id_chars,
            max_stall_seconds: settings.max_stall_seconds,
            max_waiting: settings.max_waiting,
            max_queued: settings.max_queued,
            max_calls_per_minute: settings.max_calls_per_minute,
        }
    }
}
