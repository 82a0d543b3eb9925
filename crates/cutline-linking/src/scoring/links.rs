//! Turns a story's scores into links, each with a confidence and a reason.

use ndarray::Array2;

use super::{
    confidence::{MAX_CONFIDENCE, MIN_LINK_PROBABILITY},
    evidence::Evidence,
    feature_vector::FeatureVector,
    linker::Linker,
    prior::{calibrate_prior_marginals, infer_prior_marginals},
    similarity::SimilarityFeatures,
};
use crate::{
    matching::{Assignment, Posterior},
    statistics::History,
    story::{Decision, FacePrediction, Link, Reason, StoryPrediction},
};

/// A link is dropped if calibration lowers its confidence below this.
const MIN_CALIBRATED_CONFIDENCE: f32 = MIN_LINK_PROBABILITY - 0.05;

/// A conflict between the caption and the archive must stay uncertain, so that an editor reviews it.
const MAX_CONFLICT_CONFIDENCE: f32 = 0.6;

/// A face matches a cue if its `cue_fit`, a log-probability, is above this.
const MIN_CUE_FIT: f32 = -1.2;

/// A recognised face conflicts with a cue that another face fits better by this much log-probability.
const CONFLICT_CUE_MARGIN: f32 = 2.0;

/// A face is recognised above this recognition probability.
const MIN_RECOGNITION_PROBABILITY: f32 = 0.7;

/// A face that follows a cue can conflict with the gallery only below this similarity to the linked person.
const MAX_CONFLICT_SIMILARITY: f32 = 0.3;

/// The reason is `Similarity` if the gallery features add more than this gain, in nats.
const MIN_LIKENESS_GAIN: f32 = 1.0;

/// The reason is `Elimination` if the marginal exceeds the prior probability by more than this.
const MIN_ELIMINATION_INCREASE: f32 = 0.15;

fn is_recognized(face: &SimilarityFeatures) -> bool {
    face.recognition_probability() > MIN_RECOGNITION_PROBABILITY
}

/// Returns `None` if `confidence` is too low to keep the link.
fn set_confidence(link: Link, confidence: f32) -> Option<Link> {
    match link.reason {
        Reason::Confirmed => Some(link),
        Reason::Conflict => Some(Link { confidence: confidence.min(MAX_CONFLICT_CONFIDENCE), ..link }),
        _ => (confidence >= MIN_CALIBRATED_CONFIDENCE).then_some(Link { confidence, ..link }),
    }
}

impl Linker<'_> {
    /// Links the story by the default method. See [`Linker::compute_evidence`] for `own_histories`.
    pub fn predict(&self, own_histories: &[History]) -> (StoryPrediction, Posterior) {
        let inference = self.infer_links(own_histories);
        let (evidence, posterior) = (&inference.all.evidence, inference.to_posterior());
        let prior_marginals = infer_prior_marginals(&evidence.prior, self.weights);
        let confidences = inference.compute_confidences(&prior_marginals, self.weights);
        let assignment = posterior.select_links(MIN_LINK_PROBABILITY);
        let mut prediction = self.build_prediction(evidence, &posterior, &prior_marginals, assignment);
        for (face_index, face) in prediction.faces.iter_mut().enumerate() {
            face.link = face.link.and_then(|link| set_confidence(link, confidences[[link.mention_index, face_index]]));
        }
        self.add_suggestions(evidence, &posterior, &mut prediction.faces);
        (prediction, posterior)
    }

    /// Converts any method's `assignment` to links. Their confidences are the marginals, and there are no suggestions.
    pub fn build_prediction(
        &self,
        evidence: &Evidence,
        posterior: &Posterior,
        prior_marginals: &Array2<f32>,
        assignment: Assignment,
    ) -> StoryPrediction {
        let prior_probabilities = calibrate_prior_marginals(&evidence.prior, prior_marginals, self.weights);
        let mut faces: Vec<_> =
            self.namedness.iter().map(|&namedness| FacePrediction { namedness, ..FacePrediction::default() }).collect();
        for (mention_index, face_index) in assignment.into_iter().enumerate() {
            let Some(face_index) = face_index else { continue };
            let cell = (mention_index, face_index);
            let confidence = posterior.marginals[cell].min(MAX_CONFIDENCE);
            faces[face_index].link = Some(Link {
                mention_index,
                confidence,
                prior_probability: prior_probabilities[cell],
                reason: self.determine_reason(evidence, cell, confidence, prior_marginals[cell]),
                similar_story_count: evidence.similarities[mention_index][face_index].similar_story_count,
            });
        }
        for (face_index, face) in faces.iter_mut().enumerate() {
            if let Some(Decision::Confirmed(mention_index)) = self.story.faces[face_index].decision {
                face.link = Some(Link {
                    mention_index,
                    confidence: 1.0,
                    prior_probability: 1.0,
                    reason: Reason::Confirmed,
                    similar_story_count: evidence.similarities[mention_index][face_index].similar_story_count,
                });
            }
        }
        StoryPrediction { people: self.people.clone(), faces }
    }

    /// `cell` is the mention index and the face index of a link.
    fn determine_reason(
        &self,
        evidence: &Evidence,
        cell: (usize, usize),
        marginal: f32,
        prior_marginal: f32,
    ) -> Reason {
        let (prior, similarity) = (evidence.prior[cell], evidence.similarities[cell.0][cell.1]);
        let (has_cue, gallery_gain) = (prior.has_cue > 0.0, evidence.gallery[cell].dot(&self.weights.gallery));
        if has_cue && self.has_cue_conflict(evidence, cell) {
            Reason::Conflict
        } else if has_cue && prior.cue_fit > MIN_CUE_FIT {
            Reason::Cue
        } else if similarity.similar_story_count > 0 && (is_recognized(&similarity) || gallery_gain > MIN_LIKENESS_GAIN)
        {
            Reason::Similarity
        } else if marginal > prior_marginal + MIN_ELIMINATION_INCREASE {
            Reason::Elimination
        } else {
            Reason::Prior
        }
    }

    /// Whether a link follows a recognised face against the mention's cue, or the cue against a recognised face.
    fn has_cue_conflict(&self, evidence: &Evidence, (mention_index, face_index): (usize, usize)) -> bool {
        let (priors, similarities) = (evidence.prior.row(mention_index), &evidence.similarities[mention_index]);
        if is_recognized(&similarities[face_index]) {
            let min_better_fit = MIN_CUE_FIT.max(priors[face_index].cue_fit + CONFLICT_CUE_MARGIN);
            return priors.iter().any(|other| other.cue_fit > min_better_fit);
        }
        let name = &self.story.mentions[mention_index].name;
        let is_another_person = self.candidates.iter().any(|candidate| {
            Some(candidate.id) != self.people[mention_index]
                && is_recognized(&candidate.faces[face_index].subtract_chance())
                && !self.gallery.people[&candidate.id].name.is_compatible_with(name)
        });
        similarities[face_index].similarity < MAX_CONFLICT_SIMILARITY
            && (is_another_person || similarities.iter().any(is_recognized))
    }
}
