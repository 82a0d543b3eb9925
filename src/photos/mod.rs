//! The photo files: the object store, its garbage collection, and fetching by URL.

mod fetcher;
mod garbage_collector;
mod lost_photos;
mod marker;
mod store;

pub use fetcher::{AllowedUrl, PhotoFetcher};
pub use garbage_collector::{GarbageCollector, is_photo_referenced};
pub use lost_photos::check_lost_photos;
pub use marker::{open_archive_store, set_marker};
pub use store::{MIN_FREE_BYTES, PhotoStore};
