//! The default method: scores each possible link of a story as a weighted sum of features, from the story itself and
//! from the gallery. Ingest and every iteration of a learning run use the same code.
//!
//! The weights are fitted by `cutline fit`. The constants in this module are heuristic, not fitted, and the weights
//! were fitted with them in place: after changing a constant that shapes a feature, fit the weights again.

mod confidence;
mod cues;
mod evidence;
mod feature_vector;
mod features;
mod inference;
mod linker;
mod links;
mod namedness;
mod prior;
mod recognition;
mod repeated_faces;
mod similarity;
mod suggestions;
mod weights;

pub use self::{
    confidence::{MIN_LINK_PROBABILITY, compute_confidence_features},
    feature_vector::FeatureVector,
    linker::Linker,
    namedness::compute_namedness_features,
    prior::{compute_prior_probabilities, infer_prior_marginals},
    recognition::{Recognition, recognize_faces},
    similarity::Scope,
    weights::{Weights, combine_link_features},
};
