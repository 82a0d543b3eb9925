//! Photo files, unchanged, in a directory or an S3-compatible bucket.

use std::{
    fmt,
    fs::{self, DirBuilder},
    io::{self, ErrorKind},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, ensure};
use bytes::Bytes;
use chrono::Utc;
use futures_util::{StreamExt, TryStreamExt, stream};
use nix::sys::statvfs::statvfs;
use object_store::{
    GetResult, ObjectStore, ObjectStoreExt, PutPayload, RetryConfig, aws::AmazonS3Builder, local::LocalFileSystem,
    prefix::PrefixStore,
};

use crate::{
    config::PhotoLocation,
    error::{Error, Result},
    runtime::{MemoryBudget, MemoryReservation, build_http_client},
};

/// The disk space that photos leave free. The local Postgres may share the disk, and stops if its log cannot grow.
pub const MIN_FREE_BYTES: u64 = 256 << 20;
/// For requests that transfer no photo.
const METADATA_TIMEOUT: Duration = Duration::from_secs(5);
const MARKER_TEXT: &str = "Cutline identifies its archive's photo store by this file. Keep it with the photos.\n";

/// A missing file is `Error::NotFound` only if the store is reachable; otherwise it is `Error::Unavailable`.
#[derive(Clone, Debug)]
pub struct PhotoStore {
    objects: Arc<dyn ObjectStore>,
    display_name: String,
    /// `None` for a bucket.
    directory: Option<PathBuf>,
    /// The name of the archive's marker file, once it has been verified.
    marker: Option<String>,
}

impl PhotoStore {
    /// Opens a store without checking which archive it belongs to; see [`open_archive_store`](super::open_archive_store).
    pub fn open(location: &PhotoLocation) -> anyhow::Result<Self> {
        match location {
            PhotoLocation::Directory(directory) => Self::open_directory(directory),
            PhotoLocation::Bucket(url) => Self::open_bucket(url),
        }
    }

    fn open_directory(directory: &Path) -> anyhow::Result<Self> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(directory);
        created.with_context(|| format!("cannot create the photo directory {}", directory.display()))?;
        let objects = Arc::new(LocalFileSystem::new_with_prefix(directory)?.with_fsync(true));
        let display_name = directory.display().to_string();
        Ok(Self { objects, display_name, directory: Some(directory.canonicalize()?), marker: None })
    }

    /// The `AWS_*` variables give the endpoint, the region and the credentials.
    fn open_bucket(url: &str) -> anyhow::Result<Self> {
        let path = url.strip_prefix("s3://").unwrap_or_default();
        let (bucket, prefix) = path.split_once('/').unwrap_or((path, ""));
        ensure!(
            !bucket.is_empty() && bucket.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte)),
            "the photo store must be written s3://BUCKET or s3://BUCKET/PREFIX; leave it unset for the data directory"
        );
        // `object_store` builds its own client, which needs the TLS provider that this installs.
        drop(build_http_client());
        // With the default policy, a request would wait for minutes on an unreachable store.
        let retry = RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(10), ..RetryConfig::default() };
        // Plain HTTP is used only if the endpoint's URL says so.
        let builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry).with_allow_http(true);
        let bucket = builder.build().with_context(|| format!("cannot use {url}; check the AWS_* variables"))?;
        let prefix = object_store::path::Path::parse(prefix).with_context(|| format!("cannot use {url}"))?;
        let objects = Arc::new(PrefixStore::new(bucket, prefix));
        Ok(Self { objects, display_name: url.into(), directory: None, marker: None })
    }

    pub(super) fn with_marker(self, marker: String) -> Self {
        Self { marker: Some(marker), ..self }
    }

    /// Writes a marker file with a new name, and returns the name.
    pub async fn create_marker(&self) -> anyhow::Result<String> {
        let marker = format!("archive-{:032x}", fastrand::u128(..));
        self.write_marker(&marker).await.with_context(|| self.describe_failure())?;
        Ok(marker)
    }

    pub(super) async fn write_marker(&self, marker: &str) -> Result<()> {
        self.put_at(marker, MARKER_TEXT.into()).await
    }

    pub(super) fn describe_failure(&self) -> String {
        format!("cannot use the photo store {self}; check that it exists and is writable, and any AWS_* variables")
    }

    /// Checks that the marker exists. An unmounted disk leaves a directory without it.
    pub async fn ping(&self) -> Result<()> {
        match &self.marker {
            Some(marker) => self.require_file(marker).await,
            None => Ok(()),
        }
    }

    /// Returns `Error::Unavailable` unless `path` exists.
    pub(super) async fn require_file(&self, path: &str) -> Result<()> {
        with_timeout(self.objects.head(&path.into())).await.map(drop).map_err(to_outage)
    }

    /// Returns the first path that satisfies `predicate`, among photos and markers alike.
    pub async fn find_path(&self, predicate: impl Fn(&str) -> bool) -> anyhow::Result<Option<String>> {
        let root = self.objects.list_with_delimiter(None).await.with_context(|| self.describe_failure())?;
        // A dedicated file system has this directory, which only root may read.
        let prefixes = root.common_prefixes.iter().filter(|prefix| prefix.as_ref() != "lost+found");
        let nested = stream::iter(prefixes).flat_map(|prefix| self.objects.list(Some(prefix)));
        let mut objects = stream::iter(root.objects).map(Ok).chain(nested).boxed();
        while let Some(object) = objects.try_next().await.with_context(|| self.describe_failure())? {
            if predicate(object.location.as_ref()) {
                return Ok(Some(object.location.into()));
            }
        }
        Ok(None)
    }

    /// Stores a file durably under a new path, so that no two stories share a file. An upload record marks the file as
    /// pending until [`Self::finish_upload`].
    pub async fn upload(&self, bytes: Bytes) -> Result<String> {
        let path = format!("{}/{:032x}", Utc::now().format("%Y-%m-%d/%H"), fastrand::u128(..));
        let record_path = self.format_upload_record_path(&path);
        if let Some(directory) = self.directory.clone() {
            self.ping().await?;
            let photo_size = bytes.len() as u64;
            let write = tokio::task::spawn_blocking(move || write_upload_record(&directory, &record_path, photo_size));
            write.await?.map_err(to_outage)?;
        } else {
            self.objects.put(&record_path.into(), PutPayload::new()).await.map_err(to_outage)?;
        }
        self.objects.put(&path.as_str().into(), bytes.into()).await.map_err(to_outage)?;
        Ok(path)
    }

    /// Writes a file at a given path, with no upload record.
    pub async fn put_at(&self, path: &str, bytes: Bytes) -> Result<()> {
        self.objects.put(&path.into(), bytes.into()).await?;
        Ok(())
    }

    /// Deletes the upload record of `path`.
    pub async fn finish_upload(&self, path: &str) -> Result<()> {
        self.delete_object(&self.format_upload_record_path(path)).await
    }

    /// Lists this archive's photos whose upload record is older than `min_age`.
    pub async fn list_pending_uploads(&self, min_age: Duration) -> Result<Vec<String>> {
        self.ping().await?;
        let records: Vec<_> = self.objects.list(Some(&self.format_upload_record_path("").into())).try_collect().await?;
        let expired = records.into_iter().filter(|record| record.last_modified + min_age < Utc::now());
        Ok(expired.filter_map(|record| Some(record.location.filename()?.replace('_', "/"))).collect())
    }

    fn format_upload_record_path(&self, photo_path: &str) -> String {
        format!("{}.incoming/{}", self.marker.as_deref().unwrap_or_default(), photo_path.replace('/', "_"))
    }

    pub async fn contains(&self, path: &str) -> Result<bool> {
        match with_timeout(self.objects.head(&path.into())).await {
            Err(object_store::Error::NotFound { .. }) => self.ping().await.map(|()| false),
            result => Ok(result.map(|_| true)?),
        }
    }

    pub async fn read(&self, path: &str) -> Result<Bytes> {
        Ok(self.get_object(path).await?.bytes().await?)
    }

    /// Reads a file once `budget` has memory for it. The returned bytes are attached to the reservation.
    pub async fn read_within(&self, path: &str, budget: &MemoryBudget) -> Result<(Bytes, MemoryReservation)> {
        let object = self.get_object(path).await?;
        let reservation = budget.reserve(object.meta.size as usize).await?;
        Ok((reservation.attach(object.bytes().await?), reservation))
    }

    async fn get_object(&self, path: &str) -> Result<GetResult> {
        let result = self.objects.get(&path.into()).await;
        if let Err(object_store::Error::NotFound { .. }) = result {
            self.ping().await?;
        }
        Ok(result?)
    }

    /// Deletes a file, whether it was written completely, partly or not at all.
    pub async fn delete(&self, path: &str) -> Result<()> {
        if let Some(directory) = &self.directory {
            // `object_store` writes to this staging name first, and cannot delete a staging file that a crash has left.
            match tokio::fs::remove_file(directory.join(format!("{path}#1"))).await {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(to_outage(error)),
                _ => {}
            }
        }
        self.delete_object(path).await
    }

    async fn delete_object(&self, path: &str) -> Result<()> {
        match with_timeout(self.objects.delete(&path.into())).await {
            Err(object_store::Error::NotFound { .. }) => self.ping().await,
            result => Ok(result?),
        }
    }
}

impl fmt::Display for PhotoStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.display_name)
    }
}

/// Whether `path` has the form that [`PhotoStore::upload`] generates.
pub(super) fn is_photo_path(path: &str) -> bool {
    path.split('/').map(str::len).eq([10, 2, 32])
}

/// Creates an empty file, if the disk has space for a photo of `photo_size` bytes.
fn write_upload_record(directory: &Path, record_path: &str, photo_size: u64) -> io::Result<()> {
    let disk = statvfs(directory)?;
    let free_bytes = u128::from(disk.blocks_available()) * u128::from(disk.fragment_size());
    // Some network file systems report no size.
    if disk.blocks() > 0 && free_bytes < u128::from(MIN_FREE_BYTES + photo_size) {
        return Err(ErrorKind::StorageFull.into());
    }
    let record_path = directory.join(record_path);
    fs::create_dir_all(record_path.parent().unwrap_or(directory))?;
    fs::write(record_path, "")
}

async fn with_timeout<T>(request: impl Future<Output = object_store::Result<T>>) -> object_store::Result<T> {
    let result = tokio::time::timeout(METADATA_TIMEOUT, request).await;
    result.map_err(|elapsed| object_store::Error::Generic { store: "photo store", source: elapsed.into() })?
}

fn to_outage(cause: impl Into<anyhow::Error>) -> Error {
    let cause = cause.into();
    let is_disk_full = cause.chain().filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|error| {
        matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge)
    });
    if is_disk_full { Error::DiskFull("photo store") } else { Error::Unavailable("photo store", cause) }
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        match error {
            object_store::Error::NotFound { .. } => {
                Self::NotFound("the photo store has no file for this story; post it again".into())
            }
            _ => to_outage(error),
        }
    }
}
