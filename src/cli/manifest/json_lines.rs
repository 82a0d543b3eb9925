//! Parses a manifest with one JSON object on each line.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Map, Value};

use super::fields::{RawFields, RawRow, match_field_name, split_names};

/// Checks two lines, since the first may be malformed.
pub(super) fn is_json(text: &str) -> bool {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).take(2).any(|line| line.starts_with(['{', '[']))
}

/// Adds the unknown keys to `ignored`.
pub(super) fn parse_rows(text: &str, ignored: &mut BTreeSet<String>) -> Result<Vec<RawRow>> {
    let first_line = text.trim_start().lines().next().unwrap_or_default().trim_end();
    ensure!(
        first_line != "{" && !first_line.starts_with('['),
        "the file is JSON, not JSON Lines; put each story on one line, as `jq -c` does"
    );
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    Ok(lines.map(|(line_number, line)| (line_number, parse_fields(line, ignored))).collect())
}

fn parse_fields(line: &str, ignored: &mut BTreeSet<String>) -> Result<RawFields> {
    let object: Map<String, Value> = serde_json::from_str(line).map_err(|error| {
        anyhow!("the line is not one JSON object: {}", error.to_string().replace("at line 1 column", "at column"))
    })?;
    let mut fields = RawFields::default();
    for (key, value) in object {
        match (match_field_name(&key), value) {
            (None, _) => drop(ignored.insert(format!("the key {key:?}"))),
            (_, Value::Null) => {}
            (Some("id"), Value::String(id)) => fields.id = id,
            (Some("id"), Value::Number(id)) if !id.is_f64() => fields.id = id.to_string(),
            (Some("image"), Value::String(image)) => fields.image = image,
            (Some("caption"), Value::String(caption)) => fields.caption = caption,
            (Some("names"), Value::String(names)) => fields.names = split_names(&names)?,
            (Some("names"), names) => {
                fields.names =
                    serde_json::from_value(names).map_err(|_| anyhow!("`names` must be a list of strings"))?;
            }
            (Some(field_name), _) => bail!("`{field_name}` must be a string"),
        }
    }
    Ok(fields)
}
