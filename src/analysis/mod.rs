//! Runs the models on a photo and its text, to find faces and mentions. It has no state but the models.

mod analyzer;
mod embedder;
mod regions;

pub use analyzer::{Analysis, Analyzer, StoryText};
pub use embedder::EmbedderConfig;
pub use regions::{MatchedRegion, RegionStatus, append_stale_names};
