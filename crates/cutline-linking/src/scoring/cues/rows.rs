//! Divides the subjects of a group photo into rows. The front row is the lowest in the photo.

use cutline_core::{Position, Row};
use itertools::Itertools;

use crate::story::{Story, StoryMention};

/// Only faces above this subject probability determine the boundaries between rows.
const MIN_SUBJECT_PROBABILITY: f32 = 0.5;

/// The cost, in face heights, of each face by which a boundary disagrees with the numbers of names in the rows.
const MISCOUNT_PENALTY: f32 = 0.2;

/// The factor on the subject probability of a face in another row.
const OTHER_ROW_FACTOR: f32 = 0.02;

/// Returns the mention's position in a left-to-right list, from 1.
pub fn get_list_ordinal(mention: &StoryMention) -> Option<usize> {
    match mention.position? {
        Position::Order(ordinal) => Some(ordinal.into()),
        _ => None,
    }
}

/// Returns the mention's row. A list without a row is the front row if the caption names only rows further back.
pub fn infer_row(story: &Story, mention: &StoryMention) -> Option<Row> {
    let is_front_implied = || story.mentions.iter().filter_map(|other| other.row).min() > Some(Row::FRONT);
    mention.row.or_else(|| (get_list_ordinal(mention).is_some() && is_front_implied()).then_some(Row::FRONT))
}

/// Returns, for each face, the probability that it is a subject in `row`.
pub fn restrict_to_row(story: &Story, subject_probabilities: &[f32], row: Row) -> Vec<f32> {
    let mention_rows = story.mentions.iter().filter_map(|mention| infer_row(story, mention)).collect_vec();
    let mut rows = mention_rows.iter().copied().chain([Row::FRONT]).sorted().dedup().collect_vec();
    if rows.len() == 1 {
        rows.push(Row::BACK);
    }
    let boundaries = find_boundaries(story, subject_probabilities, &rows, &mention_rows);
    (story.faces.iter().zip(subject_probabilities))
        .map(|(face, &probability)| {
            let row_index = boundaries.iter().filter(|&&boundary| boundary > face.rect.center().1).count();
            if rows[row_index] == row { probability } else { OTHER_ROW_FACTOR * probability }
        })
        .collect()
}

/// Returns the y coordinates that separate `rows`. Each lies in a wide vertical gap between subjects, near where the
/// numbers of names in `mention_rows` predict it.
fn find_boundaries(story: &Story, subject_probabilities: &[f32], rows: &[Row], mention_rows: &[Row]) -> Vec<f32> {
    let gaps: Vec<(_, _)> = (story.faces.iter().zip(subject_probabilities))
        .filter(|&(_, &probability)| probability > MIN_SUBJECT_PROBABILITY)
        .map(|(face, _)| face.rect)
        .sorted_by(|left, right| left.center().1.total_cmp(&right.center().1))
        .tuple_windows()
        .collect();
    let count_names = |rows: &[Row]| mention_rows.iter().filter(|row| rows.contains(row)).count() as f32;
    let has_names_in_all_rows = rows.iter().all(|row| mention_rows.contains(row));
    let mut unused_gaps = (0..gaps.len()).collect_vec();
    let select_boundary = |first_row_behind: usize| {
        let expected_faces_above = count_names(&rows[first_row_behind..]) / count_names(rows) * (gaps.len() + 1) as f32;
        let score_gap = |gap_index: usize| {
            let (above, below) = gaps[gap_index];
            let miscount = ((gap_index + 1) as f32 - expected_faces_above).abs();
            let width_in_faces = (below.center().1 - above.center().1) / above.h.max(below.h);
            width_in_faces - if has_names_in_all_rows { MISCOUNT_PENALTY * miscount } else { 0.0 }
        };
        let best =
            unused_gaps.iter().position_max_by(|&&left, &&right| score_gap(left).total_cmp(&score_gap(right)))?;
        let (above, below) = gaps[unused_gaps.remove(best)];
        Some((above.center().1 + below.center().1) / 2.0)
    };
    (1..rows.len()).filter_map(select_boundary).collect()
}
