//! Extracts training examples from the state of the EM and the labels.

use std::iter::repeat;

use cutline_core::PersonId;
use itertools::Itertools;
use ndarray::{Array2, Zip};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::example::Example;
use crate::{
    evaluation::{FaceLabel, GroundTruth, LabelMatcher},
    matching::FORBIDDEN,
    scoring::{
        Linker, MIN_LINK_PROBABILITY, Scope, combine_link_features, compute_confidence_features,
        compute_namedness_features, infer_prior_marginals,
    },
    story::Story,
    training::EmState,
};

/// A soft namedness label with at most this probability yields no example.
const MIN_SOFT_LABEL_PROBABILITY: f64 = 0.02;

/// The examples for each group of weights. In all methods, `truths` has one item for each story of `state`.
#[derive(Default)]
pub struct ExampleSet {
    pub links: Vec<Example>,
    pub namedness: Vec<Example>,
    pub confidences: Vec<Example>,
    pub recognitions: Vec<Example>,
}

/// Yields the index and the labels of each story that has labels.
fn match_labels<'a>(
    state: &'a EmState,
    truths: &'a [Option<&GroundTruth>],
) -> impl ParallelIterator<Item = (usize, LabelMatcher<'a>)> {
    let stories = state.stories;
    truths
        .par_iter()
        .enumerate()
        .filter_map(|(index, &truth)| Some((index, LabelMatcher::new(&stories[index], truth?))))
}

impl ExampleSet {
    pub fn add_links_and_namedness(&mut self, state: &EmState, truths: &[Option<&GroundTruth>], weight: f64) {
        let extract_examples = |(story_index, matcher): (usize, LabelMatcher)| {
            let (linker, own_histories) = state.create_linker(story_index);
            let evidence = linker.compute_evidence(&own_histories, Scope::AllObservations);
            let features = Zip::from(&evidence.prior)
                .and(&evidence.gallery)
                .and(&linker.compute_gains(&evidence).gains)
                .map_collect(|&prior, &gallery, &gain| {
                    (gain > FORBIDDEN).then(|| combine_link_features(prior, gallery))
                });
            let links =
                Example::new(&features, |row, column| matcher.is_correct(row, column), weight).with_label_noise();
            let marginals = links.compute_labeled_marginals(&state.weights.get_link_weights());
            (links, extract_namedness_examples(&state.stories[story_index], &matcher, &marginals, weight))
        };
        let (links, namedness): (Vec<_>, Vec<_>) = match_labels(state, truths).map(extract_examples).unzip();
        self.links.extend(links);
        self.namedness.extend(namedness.into_iter().flatten());
    }

    pub fn add_confidences(&mut self, state: &EmState, truths: &[Option<&GroundTruth>], weight: f64) {
        let extract_examples = |(story_index, matcher): (usize, LabelMatcher)| {
            let (linker, own_histories) = state.create_linker(story_index);
            let inference = linker.infer_links(&own_histories);
            let (evidence, marginals) = (&inference.all.evidence, &inference.all.posterior.marginals);
            let prior_marginals = infer_prior_marginals(&evidence.prior, state.weights);
            (inference.to_posterior().select_links(MIN_LINK_PROBABILITY).into_iter().enumerate())
                .filter_map(|(mention_index, face_index)| {
                    let cell = (mention_index, face_index?);
                    let (prior, gallery) = (&evidence.prior[cell], &evidence.gallery[cell]);
                    let features = compute_confidence_features(prior, gallery, marginals[cell], prior_marginals[cell]);
                    Some(Example::binary(features, matcher.is_correct(cell.0, cell.1)?, weight))
                })
                .collect_vec()
        };
        self.confidences.par_extend(match_labels(state, truths).flat_map_iter(extract_examples));
    }

    /// Adds the faces with a labelled identity, as if their stories had no names.
    pub fn add_recognitions(&mut self, state: &EmState, truths: &[Option<&GroundTruth>], weight: f64) {
        let identities = find_person_identities(state, truths);
        let extract_example = |(story_index, matcher): (usize, LabelMatcher)| {
            let story = Story { mentions: Vec::new(), ..state.stories[story_index].clone() };
            let linker = Linker::from_similar_faces(
                &story,
                repeat(None),
                &state.gallery,
                state.weights,
                state.get_similar_faces(story_index),
            );
            let (people, mut features) = (linker.candidate_ids(), linker.compute_recognition_features());
            for face_index in (0..story.faces.len()).filter(|&index| matcher.get_face_identity(index).is_none()) {
                features.column_mut(face_index).fill(None);
            }
            let is_correct = |row: usize, face_index: usize| {
                Some(identities.get(&people[row]).copied() == matcher.get_face_identity(face_index))
            };
            Example::new(&features, is_correct, weight)
        };
        self.recognitions.par_extend(match_labels(state, truths).map(extract_example));
    }
}

/// A face that is not labelled as named gets a soft label: its probability of a link, from `marginals`.
fn extract_namedness_examples(
    story: &Story,
    matcher: &LabelMatcher,
    marginals: &Array2<f32>,
    weight: f64,
) -> Vec<Example> {
    let mut examples = Vec::new();
    if story.mentions.is_empty() {
        return examples;
    }
    for (face_index, features) in compute_namedness_features(&story.to_upright().faces).into_iter().enumerate() {
        let p_named = match matcher.faces[face_index] {
            FaceLabel::Named(_) => 1.0,
            _ => f64::from(marginals.column(face_index).sum()),
        };
        for (is_named, probability) in [(true, p_named), (false, 1.0 - p_named)] {
            if probability > MIN_SOFT_LABEL_PROBABILITY {
                examples.push(Example::binary(features, is_named, weight * probability));
            }
        }
    }
    examples
}

/// Maps each person to the identity with which their mentions are most often labelled.
fn find_person_identities<'a>(state: &'a EmState, truths: &'a [Option<&GroundTruth>]) -> FxHashMap<PersonId, &'a str> {
    let labels: Vec<_> = match_labels(state, truths)
        .flat_map_iter(|(story_index, matcher)| {
            let people = state.assignments[story_index].iter().enumerate();
            people.filter_map(move |(index, &person)| Some((person, matcher.get_mention_identity(index)?)))
        })
        .collect();
    // Later entries replace earlier ones.
    let by_frequency = labels.into_iter().counts().into_iter().sorted_by_key(|&(label, count)| (count, label));
    by_frequency.map(|(label, _)| label).collect()
}
