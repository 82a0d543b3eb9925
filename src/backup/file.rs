//! The backup file: a tar archive whose first entry identifies the format, and whose last is the SHA-256 of the others.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use cutline_core::decode_text;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

/// The name of the first entry, and therefore the first bytes of the file. It versions the layout of the entries.
const MAGIC_ENTRY_NAME: &str = "cutline-backup-1";
const CONTENTS_ENTRY_NAME: &str = "contents.json";
const CHECKSUM_ENTRY_NAME: &str = "checksum";

pub enum Entry {
    Photo {
        path: String,
        bytes: Bytes,
    },
    Contents(Vec<u8>),
    /// Complete rows in the text format of `COPY`, compressed with gzip.
    Rows {
        table_name: String,
        compressed: Vec<u8>,
    },
}

impl Entry {
    pub fn from_rows(table_name: &str, rows: &[u8]) -> io::Result<Self> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(rows)?;
        Ok(Self::Rows { table_name: table_name.into(), compressed: encoder.finish()? })
    }

    fn parse(name: &str, bytes: Vec<u8>) -> Option<Self> {
        match name.split_once('/') {
            Some(("photos", path)) => Some(Self::Photo { path: path.into(), bytes: bytes.into() }),
            Some(("tables", path)) => {
                Some(Self::Rows { table_name: path.split_once('/')?.0.into(), compressed: bytes })
            }
            _ => (name == CONTENTS_ENTRY_NAME).then_some(Self::Contents(bytes)),
        }
    }
}

pub fn decompress_rows(compressed: &[u8]) -> io::Result<Vec<u8>> {
    let mut rows = Vec::new();
    GzDecoder::new(compressed).read_to_end(&mut rows)?;
    Ok(rows)
}

fn hash_entry(hasher: &mut Sha256, name: &str, bytes: &[u8]) {
    hasher.update(format!("{name}\n{}\n", bytes.len()));
    hasher.update(bytes);
}

/// Writes a temporary file that only its owner can read. It gets its final name once it is complete and synced.
pub struct BackupWriter {
    builder: tar::Builder<BufWriter<NamedTempFile>>,
    path: PathBuf,
    hasher: Sha256,
    entry_count: usize,
}

impl BackupWriter {
    pub fn create(path: &Path) -> Result<Self> {
        ensure!(path.symlink_metadata().is_err(), "{} exists, and is never replaced; use a new name", path.display());
        let path = std::path::absolute(path)?;
        let (directory, file_name) = path.parent().zip(path.file_name()).context("the path must name a file")?;
        let temp_file = tempfile::Builder::new().prefix(file_name).suffix(".part").tempfile_in(directory);
        let temp_file = temp_file.with_context(|| format!("cannot write in {}", directory.display()))?;
        let builder = tar::Builder::new(BufWriter::new(temp_file));
        let mut writer = Self { builder, path, hasher: Sha256::new(), entry_count: 0 };
        writer.append_file(MAGIC_ENTRY_NAME, b"Restore this file with `cutline restore`.\n")?;
        Ok(writer)
    }

    pub fn write_entry(&mut self, entry: &Entry) -> Result<()> {
        match entry {
            Entry::Photo { path, bytes } => self.append_file(&format!("photos/{path}"), bytes),
            Entry::Contents(json) => self.append_file(CONTENTS_ENTRY_NAME, json),
            Entry::Rows { table_name, compressed } => {
                self.append_file(&format!("tables/{table_name}/{}.tsv.gz", self.entry_count), compressed)
            }
        }
    }

    fn append_file(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        hash_entry(&mut self.hasher, name, bytes);
        self.entry_count += 1;
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o600);
        header.set_mtime(chrono::Utc::now().timestamp().cast_unsigned());
        let result = self.builder.append_data(&mut header, name, bytes);
        result.with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn finish(mut self) -> Result<()> {
        self.append_file(CHECKSUM_ENTRY_NAME, hex::encode(self.hasher.clone().finalize()).as_bytes())?;
        let persist = || {
            let temp_file = self.builder.into_inner()?.into_inner().map_err(io::IntoInnerError::into_error)?;
            temp_file.as_file().sync_all()?;
            temp_file.persist_noclobber(&self.path)?;
            File::open(self.path.parent().unwrap_or(&self.path))?.sync_all()
        };
        persist().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Passes each entry to `handle_entry`. The checksum comes last, so the entries are valid only if this returns `Ok`.
pub async fn read_entries(path: &Path, mut handle_entry: impl AsyncFnMut(Entry) -> Result<()>) -> Result<()> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    let mut magic = Vec::new();
    (&file).take(MAGIC_ENTRY_NAME.len() as u64).read_to_end(&mut magic)?;
    ensure!(MAGIC_ENTRY_NAME.as_bytes().starts_with(&magic), "it is not a backup from `cutline backup`, or is corrupt");
    (&file).rewind()?;

    let mut archive = tar::Archive::new(BufReader::new(file));
    let (mut tar_entries, mut hasher) = (archive.entries()?, Sha256::new());
    let cause = loop {
        let (name, bytes) = match read_next_file(&mut tar_entries) {
            Ok(name_and_bytes) => name_and_bytes,
            Err(error) if error.raw_os_error().is_some() => return Err(anyhow!(error).context("it cannot be read")),
            Err(error) => break error,
        };
        if name == CHECKSUM_ENTRY_NAME {
            ensure!(bytes == hex::encode(hasher.finalize()).as_bytes(), "it is corrupt: its checksum does not match");
            return Ok(());
        }
        hash_entry(&mut hasher, &name, &bytes);
        if let Some(entry) = Entry::parse(&name, bytes) {
            handle_entry(entry).await?;
        }
    };
    let offset = archive.into_inner().stream_position()?;
    ensure!(offset < metadata.len(), "it is truncated, after {offset} bytes");
    // The `tar` crate's message quotes the corrupt bytes, so it is only logged.
    tracing::debug!(%cause);
    bail!("it is corrupt, shortly before byte {offset}")
}

fn read_next_file(tar_entries: &mut tar::Entries<impl Read>) -> io::Result<(String, Vec<u8>)> {
    let mut tar_entry = tar_entries.next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))?;
    let mut bytes = Vec::new();
    if (tar_entry.read_to_end(&mut bytes)? as u64) < tar_entry.size() {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok((decode_text(&tar_entry.path_bytes()), bytes))
}
