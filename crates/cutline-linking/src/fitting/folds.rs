//! Divides labelled sets into folds, so that no story is judged by weights that were fitted on its relatives.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::evaluation::LabeledSet;

/// Returns the fold of each story of each set. A newsroom's stories share one fold, across all sets. Stories without
/// a source are divided into consecutive ranges, because adjacent stories often show one event. The folds are
/// balanced by the stories for which `is_counted`, given a set index and a story index, is true.
pub fn assign_folds(
    sets: &[LabeledSet],
    fold_count: usize,
    is_counted: impl Fn(usize, usize) -> bool,
) -> Vec<Vec<usize>> {
    let mut story_counts: FxHashMap<&str, usize> = FxHashMap::default();
    for (set_index, set) in sets.iter().enumerate() {
        for (story_index, truth) in set.truths.iter().enumerate() {
            if let Some(newsroom) = truth.newsroom() {
                *story_counts.entry(newsroom).or_default() += usize::from(is_counted(set_index, story_index));
            }
        }
    }
    let (mut fold_sizes, mut newsroom_folds) = (vec![0; fold_count], FxHashMap::default());
    for (newsroom, story_count) in story_counts.into_iter().sorted_by_key(|&(name, count)| (Reverse(count), name)) {
        let smallest_fold = fold_sizes.iter().position_min().unwrap_or_default();
        fold_sizes[smallest_fold] += story_count;
        newsroom_folds.insert(newsroom, smallest_fold);
    }
    let assign_set = |set: &LabeledSet| {
        let newsrooms = set.truths.iter().map(|truth| truth.newsroom()).enumerate();
        let get_range_fold = |index: usize| index * fold_count / set.truths.len();
        newsrooms.map(|(index, newsroom)| newsroom.map_or(get_range_fold(index), |name| newsroom_folds[name])).collect()
    };
    sets.iter().map(assign_set).collect()
}
