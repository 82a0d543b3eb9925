//! Parses a manifest in the CSV dialects that spreadsheets export.

use std::{collections::BTreeSet, iter, path::Path};

use anyhow::{Result, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};

use super::{
    fields::RawRow,
    table::{Record, check_header, find_header, require_header},
};
use crate::feeds::hot_folder::paths::has_photo_extension;

/// The delimiter that gives the header the most columns is used; on a tie, the last.
const DELIMITERS: [u8; 4] = *b"|;,\t";

/// Adds the unknown columns to `ignored`.
pub(super) fn parse_rows(text: &str, ignored: &mut BTreeSet<String>) -> Result<Vec<RawRow>> {
    let candidates = DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut records = read_records(text, delimiter);
        Some((find_header(records.by_ref().map(|(record, _)| record))?, records, char::from(delimiter)))
    });
    let (header, records, delimiter) = require_header(candidates.max_by_key(|(header, ..)| header.cells.len()))?;
    check_header(&header, ignored)?;
    let parse_record = |record: &Record, source_text: &str| {
        check_quotes(record, source_text, delimiter)?;
        ensure!(
            record.cells.iter().skip(header.cells.len()).all(String::is_empty),
            "the row has {} cells for {} columns; quote each cell that contains the delimiter, with no space before \
             the quote",
            record.cells.len(),
            header.cells.len()
        );
        record.parse_fields(&header)
    };
    Ok(records.map(|(record, source_text)| (record.line_number, parse_record(&record, source_text))).collect())
}

/// Returns each record that is not blank, with its source text.
fn read_records(text: &str, delimiter: u8) -> impl Iterator<Item = (Record, &str)> {
    let mut builder = ReaderBuilder::new();
    let mut reader =
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All).from_reader(text.as_bytes());
    let records = iter::from_fn(move || {
        let (start, mut cells) = (reader.position().clone(), StringRecord::new());
        let has_record = reader.read_record(&mut cells).expect("a flexible reader cannot fail on a string");
        let consumed = &text[start.byte() as usize..reader.position().byte() as usize];
        let line_number = start.line() as usize + consumed.bytes().take_while(|&byte| byte == b'\n').count();
        has_record.then(|| (Record { line_number, cells: cells.iter().map(String::from).collect() }, consumed.trim()))
    });
    records.filter(|(record, _)| !record.is_blank())
}

/// The reader extends an unclosed quote to the next quote in the file, and the rows in between become part of one cell.
fn check_quotes(record: &Record, source_text: &str, delimiter: char) -> Result<()> {
    let line_break_count = source_text.matches('\n').count();
    let mut after_closing_quotes = source_text.split('"').step_by(2).skip(1).map(|text| text.trim_start_matches(' '));
    let is_well_formed = source_text.matches('"').count().is_multiple_of(2)
        && after_closing_quotes.all(|text| text.is_empty() || text.starts_with(delimiter));
    // A stray quote at the end of a later cell is valid CSV, so only the content reveals it.
    let is_row = |line: &str| line.split(delimiter).any(|part| has_photo_extension(Path::new(part.trim())));
    let contains_row = |cell: &String| cell.contains('\n') && cell.contains(delimiter) && cell.lines().any(is_row);
    ensure!(
        line_break_count == 0 || (is_well_formed && !record.cells.iter().any(contains_row)),
        "an unclosed quote extends to line {}; close it, and double any quote inside a cell",
        record.line_number + line_break_count
    );
    Ok(())
}
