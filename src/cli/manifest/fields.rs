//! The fields of a row, which all formats share.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;

use super::rows::ManifestStory;

pub(super) const FIELD_NAMES: [&str; 4] = ["id", "image", "caption", "names"];

/// A row's line number, from 1, and its fields.
pub(super) type RawRow = (usize, Result<RawFields>);

/// The unvalidated fields of a row. A missing field is empty.
#[derive(Default)]
pub(super) struct RawFields {
    pub id: String,
    pub image: String,
    pub caption: String,
    pub names: Vec<String>,
}

impl RawFields {
    pub fn into_story(self, base_directory: &Path) -> Result<ManifestStory> {
        let mut texts = [&self.id, &self.image, &self.caption].into_iter().chain(&self.names);
        ensure!(
            !texts.any(|text| text.contains(char::REPLACEMENT_CHARACTER)),
            "the row has bytes that are invalid in the file's encoding; retype them, and save the file as UTF-8"
        );
        let image = trim_to_option(&self.image).context("the row has no `image`")?;
        ensure!(!image.contains("://"), "`image` must be the path of a file, not a URL");
        Ok(ManifestStory {
            id: trim_to_option(&self.id),
            // A manifest from Windows has backslashes.
            image: base_directory.join(image.replace('\\', "/")),
            caption: trim_to_option(&self.caption),
            names: self.names.iter().filter_map(|name| trim_to_option(&name.split_whitespace().join(" "))).collect(),
        })
    }
}

fn trim_to_option(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// Returns the field that a column heading or a key names, ignoring case.
pub(super) fn match_field_name(heading: &str) -> Option<&'static str> {
    FIELD_NAMES.into_iter().find(|name| heading.trim().eq_ignore_ascii_case(name))
}

/// Parses a JSON list, or names that are separated by `;`, `|` or line breaks.
pub(super) fn split_names(text: &str) -> Result<Vec<String>> {
    if text.trim_start().starts_with('[') {
        return serde_json::from_str(text)
            .map_err(|_| anyhow!("`names` is not a valid JSON list; write it as Ana Voss; Bo Lind"));
    }
    let names = text.split([';', '|', '\n']).map(String::from).collect_vec();
    // "Voss, Ana" and "Bo Lind, Jr." are one name each.
    let is_ambiguous = |name: &&String| name.split(',').filter(|part| part.trim().contains(' ')).count() > 1;
    if let Some(name) = names.iter().find(is_ambiguous) {
        bail!("{name:?} may be one name or several; separate names with `;`, or write them as a JSON list");
    }
    Ok(names)
}
