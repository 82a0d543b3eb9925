//! Runs and scores several methods on one labelled set, sharing the work that they have in common.

use itertools::izip;

use super::{
    clusters::{ClusterScores, score_clusters},
    ground_truth::{GroundTruth, LabeledSet},
    label_matcher::LabelMatcher,
    links::{LinkScores, score_links},
    queries::QueryBenchmark,
};
use crate::{
    embedding::Center,
    methods::{FaceSearch, Method},
    neighbors::{NeighborLists, find_neighbors},
    scoring::Weights,
    story::{Story, StoryPrediction},
    training::{EmState, run_method},
};

/// A labelled set with centred embeddings and neighbour lists, as in a full run.
pub struct PreparedSet<'a> {
    stories: Vec<Story>,
    neighbors: NeighborLists,
    truths: &'a [GroundTruth],
}

impl<'a> PreparedSet<'a> {
    pub fn new(set: &'a LabeledSet, general_center: &Center) -> Self {
        let (_, stories) = general_center.adapt_and_apply(set.stories.clone());
        Self { neighbors: find_neighbors(&stories), stories, truths: &set.truths }
    }
}

/// A method's predictions for a set. They are private because their person ids are provisional.
pub struct Predictions(Vec<StoryPrediction>);

pub struct Evaluator<'a> {
    state: EmState<'a>,
    /// One for each story.
    matchers: Vec<LabelMatcher<'a>>,
    default_predictions: Predictions,
}

impl<'a> Evaluator<'a> {
    /// Runs the default method, whose assignment of mentions to people all methods use.
    pub fn new(set: &'a PreparedSet, weights: &'a Weights) -> Self {
        let state = EmState::run(&set.stories, &set.neighbors, weights);
        let matchers = izip!(&set.stories, set.truths).map(|(story, truth)| LabelMatcher::new(story, truth)).collect();
        let default_predictions = Predictions(run_method(&state, &Method::default()).predictions);
        Self { state, matchers, default_predictions }
    }

    /// Unlike a full run, it does not cap the confidences of a published method.
    pub fn predict(&self, method: &Method) -> Predictions {
        Predictions(run_method(&self.state, method).predictions)
    }

    pub fn score_links(&self, predictions: &Predictions) -> LinkScores {
        score_links(&self.matchers, &predictions.0)
    }

    /// Returns `None` if no face has a labelled identity.
    pub fn score_face_clusters(&self, predictions: &Predictions) -> Option<ClusterScores> {
        score_clusters(izip!(&self.matchers, &predictions.0).flat_map(|(matcher, prediction)| {
            let faces = prediction.faces.iter().enumerate();
            faces.filter_map(|(face_index, face)| Some((face.cluster, matcher.get_face_identity(face_index)?)))
        }))
    }

    /// Scores the assignment of mentions to people. Returns `None` if no mention has a labelled identity.
    pub fn score_name_clusters(&self, predictions: &Predictions) -> Option<ClusterScores> {
        score_clusters(izip!(&self.matchers, &predictions.0).flat_map(|(matcher, prediction)| {
            let people = prediction.people.iter().enumerate();
            people.filter_map(|(mention_index, &person)| Some((person, matcher.get_mention_identity(mention_index)?)))
        }))
    }

    /// Returns the mean precision at `recall_percent` of the linked faces of the most pictured people, ranked by
    /// confidence; `None` if the labels have no identities.
    pub fn score_link_queries(&self, predictions: &Predictions, recall_percent: f64) -> Option<f64> {
        self.create_benchmark(predictions).score_links(recall_percent)
    }

    /// As [`Evaluator::score_link_queries`], for the faces that `search` finds.
    pub fn score_search_queries(&self, search: FaceSearch, recall_percent: f64) -> Option<f64> {
        self.create_benchmark(&self.default_predictions).score_search(search, recall_percent)
    }

    fn create_benchmark<'b>(&'b self, predictions: &'b Predictions) -> QueryBenchmark<'b> {
        QueryBenchmark { stories: self.state.stories, matchers: &self.matchers, predictions: &predictions.0 }
    }
}
