//! The dependencies of the feed endpoints.

use std::sync::Arc;

use crate::{
    config::Limits,
    db::Database,
    photos::PhotoFetcher,
    runtime::{MemoryBudget, Tasks},
    stories::Ingest,
};

#[derive(Clone)]
pub struct FeedsState {
    pub database: Database,
    pub ingest: Ingest,
    pub fetcher: PhotoFetcher,
    /// For request bodies; shared with the uploads of stories.
    pub memory_budget: MemoryBudget,
    pub tasks: Tasks,
    pub limits: Limits,
    /// `None` disables Superdesk's push.
    pub superdesk_secret: Option<Arc<str>>,
}
