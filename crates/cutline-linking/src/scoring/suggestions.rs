//! Suggests a person for a face that has no link. A suggestion is a question for an editor, and is never published.

use itertools::Itertools;

use super::{confidence::MAX_CONFIDENCE, evidence::Evidence, linker::Linker};
use crate::{
    matching::Posterior,
    story::{Candidate, FacePrediction},
};

/// A face belongs to one of the story's names, although none is probable enough for a link, above this total marginal.
const MIN_NAMED_PROBABILITY: f32 = 0.6;

impl Linker<'_> {
    /// Sets the suggestion of each face that has neither a link nor a decision.
    pub fn add_suggestions(&self, evidence: &Evidence, posterior: &Posterior, predictions: &mut [FacePrediction]) {
        let is_unresolved =
            |&index: &usize| predictions[index].link.is_none() && self.story.faces[index].decision.is_none();
        let unresolved_indices = (0..predictions.len()).filter(is_unresolved).collect_vec();
        if unresolved_indices.is_empty() {
            return;
        }
        let (repetitions, recognitions) = (self.suggest_repetitions(evidence, predictions), self.recognize_faces());
        for face_index in unresolved_indices {
            let unnamed_person = recognitions[face_index].best.filter(|best| !self.people.contains(&Some(best.person)));
            let candidates =
                [repetitions[face_index], unnamed_person, self.suggest_named_person(posterior, face_index)];
            let is_possible = |candidate: &Candidate| !self.story.faces[face_index].excludes(Some(candidate.person));
            predictions[face_index].suggestion = candidates.into_iter().flatten().find(is_possible);
        }
    }

    /// Returns, for each face, the person whose linked face it repeats.
    fn suggest_repetitions(&self, evidence: &Evidence, predictions: &[FacePrediction]) -> Vec<Option<Candidate>> {
        let mut suggestions = vec![None; predictions.len()];
        for (face_index, link) in predictions.iter().enumerate().filter_map(|(index, face)| Some((index, face.link?))) {
            let confidence = link.confidence.min(MAX_CONFIDENCE);
            for repetition in self.iterate_repetitions(evidence, (link.mention_index, face_index)) {
                suggestions[repetition] =
                    self.people[link.mention_index].map(|person| Candidate { person, confidence });
            }
        }
        suggestions
    }

    fn suggest_named_person(&self, posterior: &Posterior, face_index: usize) -> Option<Candidate> {
        let marginals = posterior.marginals.column(face_index);
        let mention_index = marginals.iter().position_max_by(|a, b| a.total_cmp(b))?;
        let person = self.people[mention_index].filter(|_| marginals.sum() > MIN_NAMED_PROBABILITY)?;
        Some(Candidate { person, confidence: marginals[mention_index] })
    }
}
