//! Lists the photos under a directory as stories, whose captions are in the files' metadata.

use std::path::Path;

use anyhow::{Result, anyhow};
use walkdir::WalkDir;

use super::rows::{Manifest, ManifestRow, ManifestStory};
use crate::feeds::hot_folder::paths::{
    format_file_id, has_photo_extension, has_sidecar_extension, walk_visible_entries,
};

pub(super) fn read_directory(path: &Path, source: Option<&str>) -> Result<Manifest> {
    let root = path.canonicalize()?;
    let mut manifest = Manifest::default();
    for entry in walk_visible_entries(WalkDir::new(&root).follow_links(true).sort_by_file_name()) {
        let image = match entry {
            Ok(entry) if entry.file_type().is_file() && !has_sidecar_extension(entry.path()) => entry.into_path(),
            Ok(_) => continue,
            Err(error) => {
                let location = error.path().unwrap_or(&root).display().to_string();
                manifest.rows.push(ManifestRow { location, story: Err(anyhow!("{error}")) });
                continue;
            }
        };
        if let Some(extension) = image.extension().filter(|_| !has_photo_extension(&image)) {
            manifest.ignored.insert(format!("*.{}", extension.to_ascii_lowercase().display()));
            continue;
        }
        let origin = match source {
            Some(source) => Path::new(source).join(image.strip_prefix(&root)?),
            None => image.clone(),
        };
        let location = image.display().to_string();
        let story =
            ManifestStory { id: Some(format_file_id(&origin, &image)), image, caption: None, names: Vec::new() };
        manifest.rows.push(ManifestRow { location, story: Ok(story) });
    }
    Ok(manifest)
}
