//! The dependencies of learning.

use cutline_linking::{Center, Method};

use crate::{db::Database, gallery::GalleryCache};

#[derive(Clone)]
pub struct LearningState {
    pub database: Database,
    pub gallery: GalleryCache,
    /// The embedder's centre, which a full run adapts to the archive.
    pub default_center: Center,
    /// The method of periodic and catch-up runs.
    pub periodic_method: Method,
    /// In an archive with at most this many stories, every run is full.
    pub max_full_run_stories: u32,
}
