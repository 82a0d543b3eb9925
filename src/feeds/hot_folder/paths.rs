//! Which files in a directory are photos or sidecars, and the ids of stories. `cutline import` uses the same rules.

use std::{ffi::OsStr, path::Path};

use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

/// Only distinguishes photos from sidecars, raw files, video and partial uploads. Ingest checks each file's content.
const PHOTO_EXTENSIONS: [&str; 11] =
    ["jpg", "jpeg", "jpe", "jfif", "png", "webp", "tif", "tiff", "heic", "heif", "avif"];
const MAX_FILE_NAME_CHARS: usize = 100;

/// Yields the entries of `walk`, without hidden files and directories.
pub fn walk_visible_entries(walk: WalkDir) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    walk.into_iter().filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()))
}

pub fn has_photo_extension(path: &Path) -> bool {
    let is_listed = |extension: &OsStr| PHOTO_EXTENSIONS.iter().any(|listed| extension.eq_ignore_ascii_case(listed));
    path.extension().is_some_and(is_listed)
}

pub fn has_sidecar_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xmp"))
}

/// Some programs name the sidecar `a.jpg.xmp`, and others `a.xmp`. `look_up` gets each path without `.xmp`.
pub fn find_sidecar<T>(photo_path: &Path, look_up: impl Fn(&Path) -> Option<T>) -> Option<T> {
    look_up(photo_path).or_else(|| look_up(&photo_path.with_extension("")))
}

/// Synology's file servers store thumbnails in `@eaDir`.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "@eaDir"
}

/// Returns `file:DIGEST:FILE_NAME`. The digest of `origin` distinguishes files with the same name.
pub fn format_file_id(origin: &Path, photo_path: &Path) -> String {
    let digest = Sha256::digest(origin.as_os_str().as_encoded_bytes());
    let file_name = photo_path.file_name().unwrap_or_default().to_string_lossy();
    let printable_chars = file_name.chars().filter(|character| !character.is_control());
    format!("file:{}:{}", hex::encode(&digest[..8]), printable_chars.take(MAX_FILE_NAME_CHARS).collect::<String>())
}
