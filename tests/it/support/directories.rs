//! Temporary directories, and data directories with a prepared cluster.

use std::{env, sync::OnceLock};

use cutline::{
    db::open_archive,
    runtime::{build_http_client, jobs::create_queue_schema},
};
use cutline_postgres::LocalPostgres;
use nix::sys::statvfs::statvfs;
use tempfile::TempDir;

use super::runtime::block_on;

const MEMORY_FILE_SYSTEM: &str = "/dev/shm";
/// A container has only 64 MB there by default, and macOS has no such directory.
const MIN_MEMORY_FILE_SYSTEM_BYTES: usize = 4 << 30;

/// Prefers memory, since syncing and deleting a cluster's files on a disk takes longer than most tests. No test can
/// tell the difference: what a killed process has written survives in the page cache of any file system.
pub fn create_temp_directory() -> TempDir {
    let is_large_enough = statvfs(MEMORY_FILE_SYSTEM).is_ok_and(|stats| {
        stats.blocks_available() as usize * stats.fragment_size() as usize >= MIN_MEMORY_FILE_SYSTEM_BYTES
    });
    tempfile::tempdir_in(if is_large_enough { MEMORY_FILE_SYSTEM.into() } else { env::temp_dir() }).unwrap()
}

/// Returns a data directory with a copy of an empty, migrated archive, so that `initdb` and the migrations run once.
pub fn create_data_directory(embedder_id: &str) -> TempDir {
    static TEMPLATE: OnceLock<Vec<u8>> = OnceLock::new();
    let (template, directory) = (TEMPLATE.get_or_init(|| build_template(embedder_id)), create_temp_directory());
    tar::Archive::new(&template[..]).unpack(directory.path()).unwrap();
    directory
}

/// Returns a tar file, since a directory in a static would never be deleted.
fn build_template(embedder_id: &str) -> Vec<u8> {
    let directory = create_temp_directory();
    block_on(async {
        let postgres = LocalPostgres::start(directory.path(), build_http_client()).await.unwrap();
        let database = open_archive(postgres.connect_options(), embedder_id).await.unwrap();
        create_queue_schema(&database).await.unwrap();
        database.close().await;
        postgres.stop().await;
    });
    let mut builder = tar::Builder::new(Vec::new());
    builder.append_dir_all("postgres", directory.path().join("postgres")).unwrap();
    builder.into_inner().unwrap()
}
