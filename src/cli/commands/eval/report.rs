//! Formats the results of an evaluation as JSON Lines or Markdown.

use cutline_linking::{Accuracy, ClusterScores, LinkScores, Method};
use itertools::Itertools;
use serde::Serialize;

const MISSING_VALUE: &str = "–";

#[derive(Serialize)]
pub(super) struct ReportRow {
    pub label: String,
    /// `None` for a search.
    #[serde(flatten)]
    pub linking: Option<LinkingReport>,
    pub query_precision: Option<f64>,
    /// Excludes the name clustering that all methods share.
    pub seconds: f64,
}

#[derive(Serialize)]
pub(super) struct LinkingReport {
    #[serde(rename = "settings")]
    pub method: Method,
    #[serde(flatten)]
    pub scores: LinkScores,
    pub face_clusters: Option<ClusterScores>,
    pub name_clusters: Option<ClusterScores>,
}

/// Each cell with the heading of its column.
type TableRow<'a> = Vec<(&'a str, String)>;

pub(super) fn format_json_lines(rows: &[ReportRow]) -> serde_json::Result<String> {
    Ok(rows.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?.join("\n"))
}

/// Returns a table of the methods and a table of the searches.
pub(super) fn format_tables(rows: &[ReportRow], recall_percent: u8) -> String {
    let query_heading = format!("query P at R {recall_percent}");
    let (mut method_rows, mut search_rows) = (Vec::new(), Vec::new());
    for row in rows {
        let query_precision = row.query_precision.map_or(MISSING_VALUE.into(), |value| format_values(&[value]));
        let query_cell = (query_heading.as_str(), query_precision);
        match &row.linking {
            Some(linking) => method_rows.push(build_method_row(&row.label, linking, query_cell)),
            None => search_rows.push(vec![("search", row.label.clone()), query_cell]),
        }
    }
    [method_rows, search_rows].into_iter().filter_map(format_markdown_table).join("\n\n")
}

fn build_method_row<'a>(label: &str, linking: &LinkingReport, query_cell: (&'a str, String)) -> TableRow<'a> {
    let format_accuracy = |accuracy: &Accuracy| format_values(&[accuracy.precision, accuracy.recall, accuracy.f1]);
    let format_clusters = |scores: &Option<ClusterScores>| {
        scores.as_ref().map_or(MISSING_VALUE.into(), |scores| format_values(&[scores.nmi, scores.bcubed]))
    };
    let scores = &linking.scores;
    vec![
        ("method", label.into()),
        ("links P / R / F1", format_accuracy(&scores.links)),
        ("with null P / R / F1", format_accuracy(&scores.with_null)),
        ("one-face F1", format_values(&[scores.one_face.f1])),
        ("multi-face F1", format_values(&[scores.multi_face.f1])),
        ("naming accuracy", format_values(&[scores.naming_accuracy])),
        ("sure P / R", format_values(&[scores.sure.precision, scores.sure.recall])),
        ("calibration error", format_values(&[scores.calibration_error])),
        ("unjudged", format_values(&[scores.unjudged_links])),
        query_cell,
        ("faces NMI / B³", format_clusters(&linking.face_clusters)),
        ("names NMI / B³", format_clusters(&linking.name_clusters)),
    ]
}

fn format_values(values: &[f64]) -> String {
    values.iter().map(|value| format!("{value:.1}")).join(" / ")
}

/// Pads the columns, so that the table is also legible in a terminal. Returns `None` if `rows` is empty.
fn format_markdown_table(rows: Vec<TableRow>) -> Option<String> {
    let headings = rows.first()?.iter().map(|(heading, _)| heading.to_string()).collect_vec();
    let mut lines = vec![headings];
    lines.extend(rows.into_iter().map(|row| row.into_iter().map(|(_, cell)| cell).collect()));
    let measure_column = |column: usize| lines.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0);
    let widths = (0..lines[0].len()).map(measure_column).collect_vec();
    lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    let join_cells =
        |cells: &[String]| cells.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).join(" | ");
    Some(lines.iter().map(|cells| format!("| {} |", join_cells(cells))).join("\n"))
}
