//! Direct access to a service's photo store.

use std::{
    fs::File,
    path::{Path, PathBuf},
    time::SystemTime,
};

use cutline::photos::{GarbageCollector, PhotoStore, open_archive_store};
use walkdir::WalkDir;

use crate::support::{TestApp, block_on};

/// Lists all files in `photos_dir` except the marker, which is at depth 1.
pub fn list_photo_files(photos_dir: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(photos_dir).min_depth(2).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

/// Makes every file in `photos_dir` old enough for garbage collection.
pub fn backdate_photo_files(photos_dir: &Path) {
    for file in list_photo_files(photos_dir).into_iter().filter_map(|path| File::open(path).ok()) {
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
}

pub fn open_photo_store(app: &TestApp) -> PhotoStore {
    let store = PhotoStore::open(&app.config.photo_location).unwrap();
    block_on(open_archive_store(store, app.service.database())).unwrap()
}

pub fn sweep_photos(app: &TestApp) {
    let collector = GarbageCollector::new(app.service.database().clone(), open_photo_store(app));
    block_on(collector.sweep()).unwrap();
}
