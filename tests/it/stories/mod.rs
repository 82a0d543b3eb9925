//! Ingesting stories, and downloading their photos.

mod caption_corrections;
mod concurrency;
mod file_names;
mod gazetteer;
mod lifecycle;
mod overruled_tags;
mod photo_files;
mod reimports;
mod revisions;
mod stale_regions;
mod support;
mod write_back;
