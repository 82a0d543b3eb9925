//! The source, size and checksum of each model file.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

/// A file in a repository on the Hugging Face hub.
#[derive(Clone, Copy, Debug)]
pub struct ModelFile {
    /// The name in both the repository and the models directory.
    pub name: &'static str,
    pub repository: &'static str,
    /// The commit hash to download from.
    pub revision: &'static str,
    pub sha256: &'static str,
    /// Distinguishes a truncated file from a corrupt one.
    pub size_bytes: u64,
}

pub const YUNET: ModelFile = ModelFile {
    name: "face_detection_yunet_2023mar.onnx",
    repository: "opencv/face_detection_yunet",
    revision: "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    sha256: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    size_bytes: 232_589,
};

pub const SFACE: ModelFile = ModelFile {
    name: "face_recognition_sface_2021dec_int8bq.onnx",
    repository: "opencv/face_recognition_sface",
    revision: "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
    sha256: "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    size_bytes: 10_667_852,
};

pub const NER_WEIGHTS: ModelFile = ModelFile {
    name: "model.safetensors",
    repository: "dslim/distilbert-NER",
    revision: "dfa2838a127384aabb82ed7719e16dab84c42a2a",
    sha256: "235ecd699f650ca36513b122d11ce5a80339be1388f06c33c2278368b99914e1",
    size_bytes: 260_803_668,
};

pub const NER_TOKENIZER: ModelFile = ModelFile {
    name: "tokenizer.json",
    sha256: "cb26b43c98e8266ae3e99c2a583cf8315d73b33a17e6b20b4df7ff1f22392d34",
    size_bytes: 669_021,
    ..NER_WEIGHTS
};

/// The ONNX graph that is built from [`NER_WEIGHTS`] and cached in the models directory. It is never downloaded.
///
/// The build is deterministic, so the checksum detects both a corrupt and an outdated copy. Any change to the graph
/// requires a new `sha256` and `size_bytes`.
pub const NER_GRAPH: ModelFile = ModelFile {
    name: "distilbert-ner.onnx",
    sha256: "915defdad767c6ea90686069a3be923be5459ed50ab6c4a648b26d816d7eee30",
    size_bytes: 260_808_147,
    ..NER_WEIGHTS
};

/// The files that the models directory must contain.
pub const REQUIRED_FILES: [ModelFile; 4] = [YUNET, SFACE, NER_WEIGHTS, NER_TOKENIZER];

/// Returns `cutline/models` in the platform's cache directory.
pub fn default_models_dir() -> PathBuf {
    dirs::cache_dir().unwrap_or_else(|| ".cache".into()).join("cutline").join("models")
}

impl ModelFile {
    /// Reads this file from `models_dir`, and verifies its size and checksum.
    pub fn read_verified(&self, models_dir: &Path) -> Result<Vec<u8>> {
        let path = models_dir.join(self.name);
        let bytes = fs::read(&path).with_context(|| format_read_error(&path))?;
        self.verify_contents(bytes.as_slice()).with_context(|| format_verification_error(&path))?;
        Ok(bytes)
    }

    /// Verifies this file in `models_dir` without loading it into memory.
    pub(crate) fn verify_installed(&self, models_dir: &Path) -> Result<()> {
        let path = models_dir.join(self.name);
        let reader = open_buffered(&path).with_context(|| format_read_error(&path))?;
        self.verify_contents(reader).with_context(|| format_verification_error(&path))
    }

    pub(crate) fn verify_contents(&self, mut contents: impl BufRead) -> Result<()> {
        let (mut hasher, mut byte_count) = (Sha256::new(), 0);
        while let chunk @ [_, ..] = contents.fill_buf()? {
            let length = chunk.len();
            hasher.update(chunk);
            contents.consume(length);
            byte_count += length as u64;
        }
        ensure!(byte_count >= self.size_bytes, "the file is truncated at {byte_count} of {} bytes", self.size_bytes);
        let sha256 = hex::encode(hasher.finalize());
        ensure!(sha256 == self.sha256, "checksum mismatch: the SHA-256 is {sha256}, expected {}", self.sha256);
        Ok(())
    }
}

pub(crate) fn open_buffered(path: &Path) -> io::Result<BufReader<File>> {
    Ok(BufReader::with_capacity(1 << 20, File::open(path)?))
}

fn format_read_error(path: &Path) -> String {
    format!("cannot read the model file {}", path.display())
}

fn format_verification_error(path: &Path) -> String {
    format!("cannot use the model file {} (delete it, and the next start downloads it again)", path.display())
}
