//! Detects the format of a manifest, and validates its rows.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::Path,
};

use anyhow::{Context, Result, ensure};
use cutline_core::decode_text;

use super::{
    csv_file,
    directory::read_directory,
    fields::RawRow,
    json_lines,
    rows::{Manifest, ManifestRow},
    workbook,
};
use crate::feeds::hot_folder::paths::has_photo_extension;

/// Reads a manifest file, a directory or one photo. `source` replaces a directory's path in the ids of its stories.
pub fn read_manifest(path: &Path, source: Option<&str>) -> Result<Manifest> {
    let read = || {
        let is_directory = path.metadata()?.is_dir();
        ensure!(is_directory || source.is_none(), "--source applies only to a directory");
        if is_directory || has_photo_extension(path) {
            return read_directory(path, source);
        }
        parse_manifest(&fs::read(path)?, path.parent().unwrap_or(path))
    };
    read().with_context(|| format!("cannot import {}", path.display()))
}

/// Resolves the manifest's image paths against `base_directory`.
pub fn parse_manifest(bytes: &[u8], base_directory: &Path) -> Result<Manifest> {
    let mut manifest = Manifest::default();
    let raw_rows = if workbook::is_workbook(bytes) {
        workbook::parse_rows(bytes, &mut manifest.ignored)?
    } else {
        parse_text_rows(bytes, &mut manifest.ignored)?
    };

    let mut first_line_by_id = HashMap::new();
    for (line_number, fields) in raw_rows {
        let story = fields.and_then(|fields| fields.into_story(base_directory)).and_then(|story| {
            if let Some(id) = &story.id {
                let first_line = *first_line_by_id.entry(id.clone()).or_insert(line_number);
                ensure!(first_line == line_number, "line {first_line} has the id {id:?} too; use unique ids");
            }
            Ok(story)
        });
        manifest.rows.push(ManifestRow { location: format!("line {line_number}"), story });
    }
    Ok(manifest)
}

fn parse_text_rows(bytes: &[u8], ignored: &mut BTreeSet<String>) -> Result<Vec<RawRow>> {
    let text = decode_text(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let first_line = text.lines().next().unwrap_or_default();
    ensure!(!first_line.contains('\0'), "the file is not text; save it as CSV, JSON Lines or .xlsx");
    if json_lines::is_json(&text) {
        json_lines::parse_rows(&text, ignored)
    } else {
        csv_file::parse_rows(&text, ignored)
    }
}
