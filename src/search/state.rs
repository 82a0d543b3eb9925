//! The dependencies of searches.

use std::sync::Arc;

use crate::{
    analysis::Analyzer,
    config::Limits,
    db::Database,
    gallery::GalleryCache,
    photos::PhotoFetcher,
    runtime::{MemoryBudget, ThreadPool},
};

/// `thread_pool` and `memory_budget` are separate from those of ingest, so that a backlog does not delay searches.
#[derive(Clone)]
pub struct SearchState {
    pub database: Database,
    pub gallery: GalleryCache,
    pub analyzer: Arc<Analyzer>,
    pub thread_pool: ThreadPool,
    pub memory_budget: MemoryBudget,
    pub fetcher: PhotoFetcher,
    pub limits: Limits,
}
