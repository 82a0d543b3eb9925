//! Scores a face's horizontal position against a cue. Fits are from 0 to 1; distances are fractions of photo width.

use cutline_core::Position;
use itertools::Itertools;

use crate::{math::sigmoid, scoring::namedness::PHOTO_CENTER, story::StoryFace};

/// The fit of a face that is off by one position: detectors miss faces, and captions miscount.
const OFF_BY_ONE_FIT: f32 = 0.06;

/// The weights of counting a list from its start and from its end. The counts differ if a face is missing or extra.
const FROM_START_WEIGHT: f32 = 0.6;
const FROM_END_WEIGHT: f32 = 0.4;

/// The standard deviation of the position of a face that is described as "centre".
const CENTER_STD_DEV: f32 = 0.16;

/// The maximum fit to "centre" of a face that has other subjects on only one side.
const ONE_SIDED_CENTER_FIT: f32 = 0.4;

/// With subjects on both sides, "centre" weighs position and balance equally. The balance decays by this factor for
/// each subject by which the sides differ.
const CENTER_COMPONENT_WEIGHT: f32 = 0.5;
const IMBALANCE_DECAY: f32 = 0.3;

/// A face at this distance from an edge has even odds of being on that side. The slope is in log-odds per photo width.
const SIDE_BOUNDARY: f32 = 0.52;
const SIDE_SLOPE: f32 = 14.0;

/// The fit of the outermost of several subjects when it is on the wrong side of the photo.
const WRONG_SIDE_FIT: f32 = 0.6;

/// The fit of a face on the correct side that is not outermost, and the increase if other subjects are further in.
const INNER_FACE_FIT: f32 = 0.03;
const INNER_FACE_FIT_INCREASE: f32 = 0.12;

/// The position of a face among the subjects.
pub struct HorizontalPosition {
    /// The probabilities of 0, 1, 2… subjects to the left of the face.
    left_counts: Vec<f32>,
    right_counts: Vec<f32>,
    x: f32,
}

impl HorizontalPosition {
    pub fn new(faces: &[StoryFace], subject_probabilities: &[f32], face_index: usize) -> Self {
        let x = faces[face_index].rect.center().0;
        let (mut left_counts, mut right_counts) = (vec![1.0], vec![1.0]);
        for (other, &probability) in subject_probabilities.iter().enumerate().filter(|&(other, _)| other != face_index)
        {
            let counts = if faces[other].rect.center().0 < x { &mut left_counts } else { &mut right_counts };
            add_bernoulli(counts, probability);
        }
        Self { left_counts, right_counts, x }
    }

    /// `list_length` is the number of names in the left-to-right list, for [`Position::Order`].
    pub fn score_cue(&self, cue: Position, list_length: usize) -> f32 {
        let Self { left_counts, right_counts, x } = self;
        match cue {
            Position::Left => score_outermost(left_counts, right_counts, *x),
            Position::Right => score_outermost(right_counts, left_counts, 1.0 - x),
            Position::FromLeft(ordinal) => score_ordinal(left_counts, ordinal.into()),
            Position::FromRight(ordinal) => score_ordinal(right_counts, ordinal.into()),
            Position::Order(ordinal) => {
                FROM_START_WEIGHT * score_ordinal(left_counts, ordinal.into())
                    + FROM_END_WEIGHT * score_ordinal(right_counts, list_length + 1 - usize::from(ordinal))
            }
            Position::Center => self.score_center(),
            Position::Other => 1.0,
        }
    }

    fn score_center(&self) -> f32 {
        let centrality = (-((self.x - PHOTO_CENTER) / CENTER_STD_DEV).powi(2) / 2.0).exp();
        let score_counts = |left_count: usize, right_count: usize| match (left_count, right_count) {
            (0, 0) => centrality,
            (0, _) | (_, 0) => ONE_SIDED_CENTER_FIT * centrality.powi(2),
            _ => {
                let balance = IMBALANCE_DECAY.powi(left_count.abs_diff(right_count) as i32);
                CENTER_COMPONENT_WEIGHT * centrality + CENTER_COMPONENT_WEIGHT * balance
            }
        };
        (self.left_counts.iter().enumerate().cartesian_product(self.right_counts.iter().enumerate()))
            .map(|((left_count, p_left), (right_count, p_right))| {
                p_left * p_right * score_counts(left_count, right_count)
            })
            .sum()
    }
}

/// Updates the distribution of a count with one more item that is present with `probability`.
fn add_bernoulli(distribution: &mut Vec<f32>, probability: f32) {
    distribution.push(0.0);
    for count in (0..distribution.len()).rev() {
        let if_present = count.checked_sub(1).map_or(0.0, |previous| distribution[previous] * probability);
        distribution[count] = distribution[count] * (1.0 - probability) + if_present;
    }
}

/// Scores "left" or "right". `outer_counts` and `edge_distance` are towards the edge that the cue names.
fn score_outermost(outer_counts: &[f32], inner_counts: &[f32], edge_distance: f32) -> f32 {
    let p_correct_side = sigmoid((SIDE_BOUNDARY - edge_distance) * SIDE_SLOPE);
    let (p_outermost, p_inner_subjects) = (outer_counts[0], 1.0 - inner_counts[0]);
    // A single face on the wrong side belongs to somebody else: the person of the cue has turned away.
    let outermost_fit = p_correct_side + (1.0 - p_correct_side) * WRONG_SIDE_FIT * p_inner_subjects;
    let inner_fit = INNER_FACE_FIT + INNER_FACE_FIT_INCREASE * p_inner_subjects;
    p_outermost * outermost_fit + (1.0 - p_outermost) * p_correct_side * inner_fit
}

/// Scores being at `ordinal`, from 1, given the distribution of the number of preceding subjects.
fn score_ordinal(preceding_counts: &[f32], ordinal: usize) -> f32 {
    let get_probability =
        |count: Option<usize>| count.and_then(|count| preceding_counts.get(count)).map_or(0.0, |p| *p);
    get_probability(ordinal.checked_sub(1))
        + OFF_BY_ONE_FIT * (get_probability(ordinal.checked_sub(2)) + get_probability(Some(ordinal)))
}
