//! The input, output and helper functions that the published methods share.

use ndarray::Array2;

use crate::{
    embedding::CenteredEmbedding,
    identity::PersonAssignments,
    matching::{Assignment, FORBIDDEN, LinkGains, Posterior, apply_constraints},
    story::Story,
};

/// The maximum gain, in nats, that breaking ties adds to a link.
const TIE_BREAK_GAIN: f32 = 1e-3;

/// A method has converged when an iteration raises its objective by at most this fraction.
const CONVERGENCE_TOLERANCE: f64 = 1e-5;

/// Stories whose mentions are assigned to people.
#[derive(Clone, Copy)]
pub struct Dataset<'a> {
    pub stories: &'a [Story],
    pub people: &'a PersonAssignments,
}

/// The result of a published method.
pub struct Alignments {
    /// One for each story.
    pub assignments: Vec<Assignment>,
    /// One for each story.
    pub posteriors: Vec<Posterior>,
    /// The method's objective after each iteration.
    pub objective: Vec<f64>,
}

impl Dataset<'_> {
    /// Applies the constraints of a story to `gains`, which is mentions × faces.
    pub fn constrain(&self, story_index: usize, gains: Array2<f32>) -> LinkGains {
        apply_constraints(&self.stories[story_index], &self.people[story_index], LinkGains::new(gains))
    }

    /// Returns 1 for each link that is allowed after constraining `gains`, and 0 for the others.
    pub fn compute_link_mask(&self, story_index: usize, gains: Array2<f32>) -> Array2<f32> {
        self.constrain(story_index, gains).gains.mapv(|gain| f32::from(gain > FORBIDDEN))
    }

    /// Returns 1 for each link that the constraints allow, and 0 for the others.
    pub fn compute_allowed_links(&self, story_index: usize) -> Array2<f32> {
        self.compute_link_mask(story_index, Array2::zeros(self.stories[story_index].shape()))
    }
}

/// Returns the best assignment. Names and faces that occur once often tie; then earlier names get larger faces.
pub fn assign_with_tie_break<E>(story: &Story<E>, mut scores: LinkGains) -> Assignment {
    for ((mention_index, face_index), gain) in scores.gains.indexed_iter_mut().filter(|(_, gain)| **gain != 0.0) {
        *gain += TIE_BREAK_GAIN * story.faces[face_index].rect.h / (mention_index + 1) as f32;
    }
    scores.find_best_assignment()
}

/// `objective` has one value for each iteration so far.
pub fn has_converged(objective: &[f64]) -> bool {
    matches!(objective, [.., previous, current] if current - previous <= CONVERGENCE_TOLERANCE * previous.abs())
}

/// Returns faces × dimensions.
pub fn stack_embeddings(embeddings: &[&CenteredEmbedding]) -> Array2<f32> {
    let dimensions = embeddings.first().map_or(0, |embedding| embedding.len());
    Array2::from_shape_fn((embeddings.len(), dimensions), |(row, column)| embeddings[row][column])
}
