//! How well each face fits a position cue such as "second from left".
//!
//! A cue counts the photo's *subjects*, not the background crowd. Which faces are subjects is uncertain, so the
//! numbers of subjects on either side of a face are probability distributions.

mod horizontal;
mod rows;
mod subjects;

use cutline_core::Position;
use itertools::Itertools;
use ndarray::Array2;

pub use self::subjects::{count_clear_faces, estimate_subject_probabilities};
use self::{
    horizontal::HorizontalPosition,
    rows::{get_list_ordinal, infer_row, restrict_to_row},
};
use crate::story::Story;

/// A fit is scaled by the base plus the weight times the probability that the face is a subject in the cue's row.
const SUBJECT_FACTOR_BASE: f32 = 0.08;
const SUBJECT_FACTOR_WEIGHT: f32 = 0.92;

/// Returns mentions × faces, from 0 to 1; `None` for a mention without a horizontal cue.
pub fn compute_cue_fits(story: &Story, subject_probabilities: &[f32]) -> Array2<Option<f32>> {
    let mut fits = Array2::default(story.shape());
    let cued_mentions = story.mentions.iter().filter(|mention| mention.position.is_some());
    for row in cued_mentions.map(|mention| infer_row(story, mention)).unique() {
        let row_probabilities = match row {
            Some(row) => restrict_to_row(story, subject_probabilities, row),
            None => subject_probabilities.to_vec(),
        };
        let row_mentions =
            story.mentions.iter().enumerate().filter(|(_, mention)| infer_row(story, mention) == row).collect_vec();
        let list_length = row_mentions.iter().filter_map(|(_, mention)| get_list_ordinal(mention)).max().unwrap_or(0);
        for (face_index, probability) in row_probabilities.iter().enumerate() {
            let position = HorizontalPosition::new(&story.faces, &row_probabilities, face_index);
            let subject_factor = SUBJECT_FACTOR_BASE + SUBJECT_FACTOR_WEIGHT * probability;
            for &(mention_index, mention) in &row_mentions {
                let cue = mention.position.filter(|&cue| cue != Position::Other);
                fits[[mention_index, face_index]] =
                    cue.map(|cue| position.score_cue(cue, list_length) * subject_factor);
            }
        }
    }
    fits
}
