//! The header and rows of a table, which CSV files and workbooks share.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::fields::{FIELD_NAMES, RawFields, match_field_name, split_names};

/// A title may precede the header.
const MAX_ROWS_TO_HEADER: usize = 10;
/// What spreadsheets, databases and data frames write for a missing value, separated by spaces. Case matters, since "Na"
/// and "Nan" are names.
const MISSING_VALUES: &str = "#N/A #NV #REF! #VALUE! #NAME? #DIV/0! #NULL! #NUM! #SPILL! #CALC! \
    NULL null (null) \\N NA N/A n/a <NA> NaN nan None - – —";

pub(super) struct Record {
    pub line_number: usize,
    /// Trimmed.
    pub cells: Vec<String>,
}

/// Advances `records` past the header, and returns it.
pub(super) fn find_header(records: impl Iterator<Item = Record>) -> Option<Record> {
    records.take(MAX_ROWS_TO_HEADER).find(|record| find_column(record, "image").is_some())
}

pub(super) fn require_header<T>(header: Option<T>) -> Result<T> {
    header.with_context(|| {
        format!("the file has no header row with an `image` column (the columns are {})", FIELD_NAMES.join(", "))
    })
}

/// Rejects a duplicate column, and adds the unknown ones to `ignored`.
pub(super) fn check_header(header: &Record, ignored: &mut BTreeSet<String>) -> Result<()> {
    if let Some(duplicate) = header.cells.iter().filter_map(|heading| match_field_name(heading)).duplicates().next() {
        bail!("the header has two `{duplicate}` columns");
    }
    let unknown = header.cells.iter().filter(|heading| !heading.is_empty() && match_field_name(heading).is_none());
    ignored.extend(unknown.map(|heading| format!("the column {heading:?}")));
    Ok(())
}

impl Record {
    pub fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| is_missing(cell))
    }

    pub fn parse_fields(&self, header: &Record) -> Result<RawFields> {
        let get_cell = |field_name| {
            let cell = find_column(header, field_name).and_then(|column| self.cells.get(column));
            cell.filter(|cell| !is_missing(cell)).cloned().unwrap_or_default()
        };
        let mut names = split_names(&get_cell("names"))?;
        names.retain(|name| !is_missing(name.trim()));
        Ok(RawFields { id: get_cell("id"), image: get_cell("image"), caption: get_cell("caption"), names })
    }
}

fn find_column(header: &Record, field_name: &str) -> Option<usize> {
    header.cells.iter().position(|heading| match_field_name(heading) == Some(field_name))
}

fn is_missing(text: &str) -> bool {
    text.is_empty() || MISSING_VALUES.split(' ').contains(&text)
}
