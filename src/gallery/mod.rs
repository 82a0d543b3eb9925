//! This process's in-memory copy of the gallery: every person's aliases, history and exemplars.

mod cache;
mod queries;

pub use cache::GalleryCache;
