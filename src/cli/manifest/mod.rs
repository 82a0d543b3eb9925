//! The input of `cutline import`: a JSON Lines, CSV or Excel manifest, or a directory of photos.

mod csv_file;
mod directory;
mod fields;
mod json_lines;
mod reader;
mod rows;
mod table;
#[cfg(test)]
mod tests;
mod workbook;

pub use reader::{parse_manifest, read_manifest};
pub use rows::{Manifest, ManifestRow, ManifestStory};
