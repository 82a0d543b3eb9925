//! Lists a hot folder and reads its files. Never writes to it.

use std::{
    collections::HashMap,
    fs::{self, File, Metadata},
    io::{self, Read},
    iter,
    os::unix::fs::{MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::SystemTime,
};

use cutline_media::PhotoError;
use itertools::Itertools;
use nix::fcntl::OFlag;
use walkdir::WalkDir;

use super::paths::{find_sidecar, format_file_id, has_photo_extension, has_sidecar_extension, walk_visible_entries};
use crate::{
    error::{Error, Result},
    feeds::formats::decode_document,
    stories::MAX_SIDECAR_BYTES,
};

/// A photo and its XMP sidecar at the time of a scan. An unreadable directory is listed as a photo, so that its error
/// is recorded.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ScannedPhoto {
    pub file: FileStat,
    sidecar: Option<FileStat>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct FileStat {
    pub path: PathBuf,
    size_bytes: u64,
    pub modified_at: Option<SystemTime>,
    /// In seconds and nanoseconds. It changes with the permissions, so a file that becomes readable is retried.
    ctime: (i64, i64),
}

pub(super) struct PhotoContent {
    pub image: Vec<u8>,
    pub sidecar: Option<String>,
}

/// Returns the photos under `root` by file id. Does not follow symbolic links, which would let an uploader read files
/// outside `root`.
pub(super) fn scan_directory(root: &Path) -> HashMap<String, ScannedPhoto> {
    let (mut photos, mut sidecars) = (Vec::new(), HashMap::new());
    for entry in walk_visible_entries(WalkDir::new(root)) {
        let path = match entry {
            Ok(entry) if entry.file_type().is_file() => entry.into_path(),
            Ok(_) => continue,
            Err(error) => {
                photos.push(FileStat::from_path(error.path().unwrap_or(root).into()));
                continue;
            }
        };
        match path.extension() {
            Some(_) if has_sidecar_extension(&path) => {
                sidecars.insert(path.with_extension(""), FileStat::from_path(path));
            }
            Some(_) if !has_photo_extension(&path) => {}
            _ => photos.push(FileStat::from_path(path)),
        }
    }
    let attach_sidecar = |file: FileStat| {
        let sidecar = find_sidecar(&file.path, |stem| sidecars.get(stem).cloned());
        (format_file_id(&file.path, &file.path), ScannedPhoto { file, sidecar })
    };
    photos.into_iter().map(attach_sidecar).collect()
}

impl ScannedPhoto {
    /// Returns `SIZE@MTIME` of the photo and of any sidecar, separated by a space. The format is stored.
    pub fn format_fingerprint(&self) -> String {
        let format_stat = |stat: &FileStat| {
            let since_epoch = stat.modified_at.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
            format!("{}@{}", stat.size_bytes, since_epoch.unwrap_or_default().as_nanos())
        };
        self.iter_files().map(format_stat).join(" ")
    }

    /// Whether neither file was written since `stored_fingerprint`. Removing the sidecar does not change the story.
    pub fn matches_fingerprint(&self, stored_fingerprint: &str) -> bool {
        let fingerprint = self.format_fingerprint();
        stored_fingerprint == fingerprint || stored_fingerprint.split(' ').next() == Some(fingerprint.as_str())
    }

    pub fn is_unchanged_on_disk(&self) -> bool {
        self.iter_files().all(|stat| *stat == FileStat::from_path(stat.path.clone()))
    }

    pub fn read_content(&self, max_photo_bytes: usize) -> Result<PhotoContent> {
        let image = self.file.read_file(max_photo_bytes)?;
        let sidecar = self.sidecar.as_ref().map(|stat| stat.read_file(MAX_SIDECAR_BYTES)).transpose();
        let sidecar = sidecar.map_err(|error| Error::Invalid(format!("the sidecar is unusable: {error}")))?;
        Ok(PhotoContent { image, sidecar: sidecar.as_deref().map(decode_document) })
    }

    fn iter_files(&self) -> impl Iterator<Item = &FileStat> {
        iter::once(&self.file).chain(&self.sidecar)
    }
}

impl FileStat {
    fn from_path(path: PathBuf) -> Self {
        let metadata = fs::symlink_metadata(&path).ok();
        Self {
            size_bytes: metadata.as_ref().map_or(0, Metadata::len),
            modified_at: metadata.as_ref().and_then(|metadata| metadata.modified().ok()),
            ctime: metadata.map_or((0, 0), |metadata| (metadata.ctime(), metadata.ctime_nsec())),
            path,
        }
    }

    fn read_file(&self, max_bytes: usize) -> Result<Vec<u8>> {
        let byte_count = self.size_bytes.try_into().unwrap_or(usize::MAX);
        if byte_count > max_bytes {
            return Err(PhotoError::TooManyBytes { byte_count, limit: max_bytes }.into());
        }
        let read = || {
            // A symbolic link or a pipe may have replaced the file since the scan.
            let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
            let file = File::options().read(true).custom_flags(flags.bits()).open(&self.path)?;
            let mut content = Vec::with_capacity(byte_count);
            file.take(self.size_bytes).read_to_end(&mut content)?;
            io::Result::Ok(content)
        };
        read().map_err(|error| Error::Invalid(format!("the file cannot be read: {error}")))
    }
}
