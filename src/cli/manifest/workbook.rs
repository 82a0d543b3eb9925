//! Parses a manifest that is an Excel workbook.

use std::{collections::BTreeSet, io::Cursor};

use anyhow::{Context, Result};
use calamine::{Data, Range, Reader, Xlsx};

use super::{
    fields::RawRow,
    table::{Record, check_header, find_header, require_header},
};

/// An `.xlsx` file is a ZIP archive.
pub(super) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Reads the first sheet that has a header. Adds later ones, and the unknown columns, to `ignored`.
pub(super) fn parse_rows(bytes: &[u8], ignored: &mut BTreeSet<String>) -> Result<Vec<RawRow>> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).context("the file is not an .xlsx workbook; save it as one")?;
    let mut rows = None;
    for sheet_name in workbook.sheet_names() {
        let range =
            workbook.worksheet_range(&sheet_name).with_context(|| format!("cannot read the sheet {sheet_name:?}"))?;
        let mut records = read_records(&range);
        let Some(header) = find_header(records.by_ref()) else { continue };
        if rows.is_some() {
            ignored.insert(format!("the sheet {sheet_name:?}"));
            continue;
        }
        check_header(&header, ignored)?;
        rows = Some(records.map(|record| (record.line_number, record.parse_fields(&header))).collect());
    }
    require_header(rows)
}

/// Skips blank rows.
fn read_records(range: &Range<Data>) -> impl Iterator<Item = Record> {
    let first_row_number = range.start().map_or(0, |(row, _)| row as usize) + 1;
    let format_cell = |cell: &Data| cell.to_string().trim().replace("\r\n", "\n");
    let records = (first_row_number..)
        .zip(range.rows())
        .map(move |(line_number, row)| Record { line_number, cells: row.iter().map(format_cell).collect() });
    records.filter(|record| !record.is_blank())
}
