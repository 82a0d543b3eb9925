//! Handles a photo that shows one person several times, such as a collage or a speaker below a screen.
//!
//! A mention has one link, so the repetitions would divide its probability between them.

use itertools::Itertools;
use ndarray::Array2;

use super::{evidence::Evidence, linker::Linker};

/// Two faces of one photo show the same person from this similarity, or if both are recognised as that person.
const MIN_SIMILARITY: f32 = 0.55;
const MIN_RECOGNITION_PROBABILITY: f32 = 0.7;

impl Linker<'_> {
    /// Yields the other faces that show the mention's person if the face at `face_index` does.
    pub(super) fn iterate_repetitions(
        &self,
        evidence: &Evidence,
        (mention_index, face_index): (usize, usize),
    ) -> impl Iterator<Item = usize> {
        let is_recognized = move |index: usize| {
            evidence.similarities[mention_index][index].recognition_probability() > MIN_RECOGNITION_PROBABILITY
        };
        let get_embedding = |index: usize| self.story.faces[index].searchable_embedding();
        let is_similar = move |index: usize| {
            let embeddings = get_embedding(face_index).zip(get_embedding(index));
            embeddings.is_some_and(|(left, right)| left.similarity(right) >= MIN_SIMILARITY)
        };
        (0..self.story.faces.len()).filter(move |&index| {
            index != face_index && (is_similar(index) || (is_recognized(face_index) && is_recognized(index)))
        })
    }

    /// Moves each mention's probability from the repetitions to its most probable face, as far as no other mention
    /// claims those faces: twins are similar too.
    pub(super) fn pool_repeated_faces(&self, evidence: &Evidence, marginals: &mut Array2<f32>) {
        for mention_index in 0..marginals.nrows() {
            let Some(best_index) = marginals.row(mention_index).iter().position_max_by(|a, b| a.total_cmp(b)) else {
                return;
            };
            let repetitions = self.iterate_repetitions(evidence, (mention_index, best_index)).collect_vec();
            let get_rival_claim = |index: usize| marginals.column(index).sum() - marginals[[mention_index, index]];
            let rival_claim: f32 = repetitions.iter().copied().chain([best_index]).map(get_rival_claim).sum();
            for face_index in repetitions {
                let moved = marginals[[mention_index, face_index]] * (1.0 - rival_claim).max(0.0);
                marginals[[mention_index, face_index]] -= moved;
                marginals[[mention_index, best_index]] += moved;
            }
        }
    }
}
