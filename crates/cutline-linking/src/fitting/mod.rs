//! Fits the default method's weights on labelled sets. An archive itself needs no labels.

mod archives;
mod example;
mod extraction;
mod folds;
mod optimizer;

use itertools::{Itertools, izip};

use self::{
    archives::{Archive, CALIBRATION_FOLD_COUNT, split_into_archives},
    extraction::ExampleSet,
    folds::assign_folds,
    optimizer::{RIDGE, optimize_weights},
};
use crate::{
    embedding::Center,
    evaluation::{GroundTruth, LabelMatcher, LabeledSet, LinkScores, score_links},
    methods::Method,
    scoring::{FeatureVector, Weights},
    story::{RawStory, StoryPrediction},
    training::train_model,
};

/// The gallery features depend on the weights, so EM and optimisation alternate this many times.
const LINK_FITTING_ROUNDS: usize = 4;

/// The L2 penalties on `caption_prior` and on `confidence`. Few captioned stories determine them, each with a high weight.
const CAPTION_RIDGE: f32 = 8.0;
const CONFIDENCE_RIDGE: f32 = 8.0;

/// The fitted centre is rounded to four decimals.
const CENTER_ROUNDING_FACTOR: f32 = 1e4;

pub fn fit_weights(sets: &[LabeledSet]) -> Weights {
    fit_on_subset(sets, |_, _| true)
}

/// Returns the default method's scores on each set, predicting each story with weights fitted without its labels.
/// The last item has the scores of all stories that have a source, together.
pub fn cross_validate(sets: &[LabeledSet], fold_count: usize) -> Vec<LinkScores> {
    let folds = assign_folds(sets, fold_count, |_, _| true);
    let mut held_out_predictions =
        sets.iter().map(|set| vec![StoryPrediction::default(); set.stories.len()]).collect_vec();
    for fold in 0..fold_count {
        let weights = fit_on_subset(sets, |set_index, story_index| folds[set_index][story_index] != fold);
        for (set, folds, held_out) in izip!(sets, &folds, &mut held_out_predictions) {
            let (_, stories) = weights.center.adapt_and_apply(set.stories.clone());
            let predictions = train_model(&stories, &Method::default(), &weights).into_predictions();
            for (prediction, _, held_out) in izip!(predictions, folds, held_out).filter(|item| *item.1 == fold) {
                *held_out = prediction;
            }
        }
    }
    let results = izip!(sets, &held_out_predictions).map(|(set, held_out)| izip!(&set.stories, &set.truths, held_out));
    let with_source = results.clone().flatten().filter(|(_, truth, _)| truth.newsroom().is_some());
    results.map(score_stories).chain([score_stories(with_source)]).collect()
}

fn score_stories<'a>(
    results: impl Iterator<Item = (&'a RawStory, &'a GroundTruth, &'a StoryPrediction)>,
) -> LinkScores {
    let (matchers, predictions): (Vec<_>, Vec<_>) =
        results.map(|(story, truth, prediction)| (LabelMatcher::new(story, truth), prediction.clone())).unzip();
    score_links(&matchers, &predictions)
}

/// Fits on the labels of the stories for which `use_labels`, given a set index and a story index, is true.
/// It starts from [`Weights::initial`], so the result does not depend on the labels of an earlier fit.
fn fit_on_subset(sets: &[LabeledSet], use_labels: impl Fn(usize, usize) -> bool) -> Weights {
    let initial = Weights::initial();
    let mut weights = Weights { center: estimate_center(sets), ..initial.clone() };
    let archives = split_into_archives(sets, &weights.center, use_labels);

    for _ in 0..LINK_FITTING_ROUNDS {
        let mut examples = ExampleSet::default();
        for archive in &archives {
            examples.add_links_and_namedness(&archive.run_em(&weights), &archive.truths, archive.example_weight);
        }
        weights = optimize_link_weights(&examples, &weights);
    }

    let mut examples = ExampleSet::default();
    for archive in &archives {
        let state = archive.run_em(&weights);
        examples.add_recognitions(&state, &archive.truths, archive.example_weight);
        if !archive.has_newsrooms() {
            examples.add_confidences(&state, &archive.truths, archive.example_weight);
            examples.add_links_and_namedness(&state, &archive.truths, archive.example_weight);
        }
    }
    add_held_out_confidences(&mut examples, &archives, &weights);
    let (confidence, recognition) = (&initial.confidence, &initial.recognition);
    weights.confidence =
        optimize_weights(&examples.confidences, confidence, confidence, &FeatureVector::splat(CONFIDENCE_RIDGE));
    weights.recognition =
        optimize_weights(&examples.recognitions, recognition, recognition, &FeatureVector::splat(RIDGE));
    weights
}

/// Returns `start` with the weights of links and of namedness fitted to `examples`.
fn optimize_link_weights(examples: &ExampleSet, start: &Weights) -> Weights {
    let (initial, mut weights) = (Weights::initial(), start.clone());
    let ridge = ((FeatureVector::splat(RIDGE), FeatureVector::splat(CAPTION_RIDGE)), FeatureVector::splat(RIDGE));
    ((weights.prior, weights.caption_prior), weights.gallery) =
        optimize_weights(&examples.links, &start.get_link_weights(), &initial.get_link_weights(), &ridge);
    weights.namedness =
        optimize_weights(&examples.namedness, &start.namedness, &initial.namedness, &FeatureVector::splat(RIDGE));
    weights
}

/// Adds the confidence examples of each newsroom, as weights that were fitted without that newsroom predict them.
/// Marginals are too confident on another newsroom's photos, and the calibration can only correct what it sees.
/// `examples` must have the link examples of the archives that have no newsrooms.
fn add_held_out_confidences(examples: &mut ExampleSet, archives: &[Archive], weights: &Weights) {
    let archives = archives.iter().filter(|archive| archive.has_newsrooms()).collect_vec();
    let (link_count, namedness_count) = (examples.links.len(), examples.namedness.len());
    for held_out_fold in (0..CALIBRATION_FOLD_COUNT).filter(|_| !archives.is_empty()) {
        for archive in &archives {
            let truths = archive.select_truths(|fold| fold != held_out_fold);
            examples.add_links_and_namedness(&archive.run_em(weights), &truths, archive.example_weight);
        }
        let fold_weights = optimize_link_weights(examples, weights);
        examples.links.truncate(link_count);
        examples.namedness.truncate(namedness_count);
        for archive in &archives {
            let truths = archive.select_truths(|fold| fold == held_out_fold);
            examples.add_confidences(&archive.run_em(&fold_weights), &truths, archive.example_weight);
        }
    }
}

fn estimate_center(sets: &[LabeledSet]) -> Center {
    let mut center = Center::default().adapt_to(&sets.iter().flat_map(|set| &set.stories).cloned().collect_vec());
    for component in &mut center.mean {
        *component = (*component * CENTER_ROUNDING_FACTOR).round() / CENTER_ROUNDING_FACTOR;
    }
    center
}
