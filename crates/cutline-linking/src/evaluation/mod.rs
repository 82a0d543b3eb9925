//! Scores a method on a labelled set. Every score is a percentage.

mod accuracy;
mod clusters;
mod evaluator;
mod ground_truth;
mod label_matcher;
mod links;
mod queries;

pub use self::{
    accuracy::Accuracy,
    clusters::ClusterScores,
    evaluator::{Evaluator, Predictions, PreparedSet},
    ground_truth::{GroundTruth, LabeledSet},
    label_matcher::{FaceLabel, LabelMatcher},
    links::{LinkScores, score_links},
};
