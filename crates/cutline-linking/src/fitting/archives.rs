//! Divides labelled sets into archives of several sizes.

use itertools::{Itertools, izip};

use super::folds::assign_folds;
use crate::{
    embedding::Center,
    evaluation::{GroundTruth, LabeledSet},
    neighbors::{NeighborLists, find_neighbors},
    scoring::Weights,
    story::Story,
    training::EmState,
};

/// Each set is divided into archives of each of these numbers of stories, whose examples get the paired weight.
/// This makes the weights valid for small archives too.
const ARCHIVE_SIZES: [(usize, f64); 3] = [(usize::MAX, 0.6), (400, 0.25), (20, 0.15)];

/// An example's weight is its set's inverse share of all stories to this power: a small set represents a whole genre.
const SET_BALANCE_EXPONENT: f64 = 0.4;

/// The number of folds into which the newsrooms are divided for calibration.
pub const CALIBRATION_FOLD_COUNT: usize = 4;

/// A range of a set's stories, from which the EM learns separately.
pub struct Archive<'a> {
    stories: Vec<Story>,
    neighbors: NeighborLists,
    /// One for each story. A story without labels contributes to the gallery but yields no example.
    pub truths: Vec<Option<&'a GroundTruth>>,
    /// The calibration fold of each story.
    folds: Vec<usize>,
    pub example_weight: f64,
}

impl<'a> Archive<'a> {
    pub fn run_em<'s>(&'s self, weights: &'s Weights) -> EmState<'s> {
        EmState::run(&self.stories, &self.neighbors, weights)
    }

    pub fn has_newsrooms(&self) -> bool {
        self.truths.iter().flatten().any(|truth| truth.newsroom().is_some())
    }

    /// Returns `truths` without the stories whose fold fails `is_selected`.
    pub fn select_truths(&self, is_selected: impl Fn(usize) -> bool) -> Vec<Option<&'a GroundTruth>> {
        self.truths.iter().zip(&self.folds).map(|(truth, &fold)| truth.filter(|_| is_selected(fold))).collect()
    }
}

/// `use_labels` takes a set index and a story index.
pub fn split_into_archives<'a>(
    sets: &'a [LabeledSet],
    general_center: &Center,
    use_labels: impl Fn(usize, usize) -> bool,
) -> Vec<Archive<'a>> {
    let total_story_count: usize = sets.iter().map(|set| set.stories.len()).sum();
    let (folds, mut archives) = (assign_folds(sets, CALIBRATION_FOLD_COUNT, &use_labels), Vec::new());
    for ((set_index, set), (archive_size, size_weight)) in sets.iter().enumerate().cartesian_product(ARCHIVE_SIZES) {
        let set_weight = (total_story_count as f64 / set.stories.len() as f64).powf(SET_BALANCE_EXPONENT);
        let truths = set
            .truths
            .iter()
            .enumerate()
            .map(|(index, truth)| use_labels(set_index, index).then_some(truth))
            .collect_vec();
        for (stories, truths, folds) in
            izip!(set.stories.chunks(archive_size), truths.chunks(archive_size), folds[set_index].chunks(archive_size))
        {
            let (_, stories) = general_center.adapt_and_apply(stories.to_vec());
            let neighbors = find_neighbors(&stories);
            archives.push(Archive {
                stories,
                neighbors,
                truths: truths.to_vec(),
                folds: folds.to_vec(),
                example_weight: size_weight * set_weight,
            });
        }
    }
    archives
}
