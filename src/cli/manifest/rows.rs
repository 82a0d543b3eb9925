//! A parsed manifest.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::Result;
use serde::Serialize;

#[derive(Debug, Default)]
pub struct Manifest {
    pub rows: Vec<ManifestRow>,
    /// Describes each unknown column or key, or each file extension that is not a photo's.
    pub ignored: BTreeSet<String>,
}

#[derive(Debug)]
pub struct ManifestRow {
    /// A line number or a file's path, for error messages.
    pub location: String,
    pub story: Result<ManifestStory>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct ManifestStory {
    pub id: Option<String>,
    pub image: PathBuf,
    pub caption: Option<String>,
    pub names: Vec<String>,
}
