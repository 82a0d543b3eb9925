//! The evidence for each possible link from the rest of the archive.

use itertools::Itertools;
use ndarray::{Array2, Zip};

use super::{
    feature_vector::{FeatureVector, indicator},
    features::{GalleryFeatures, PriorFeatures},
    linker::{CandidatePerson, Linker},
    prior::compute_prior_features,
    similarity::{Scope, SimilarityFeatures, soft_threshold},
};
use crate::{
    embedding::DUPLICATE_SIMILARITY,
    gallery::SimilarFace,
    matching::{LinkGains, apply_constraints},
    statistics::History,
    story::{SURE_CONFIDENCE, StoryMention},
};

/// A candidate whose recognition probability never exceeds this is not a rival, which saves comparing their name.
const MIN_RIVAL_PROBABILITY: f32 = 0.005;

/// The similarities at which `exemplar_match`, `mismatch` and `strong_mismatch` are at half strength.
const MATCH_SIMILARITY: f32 = 0.38;
const MISMATCH_SIMILARITY: f32 = 0.25;
const STRONG_MISMATCH_SIMILARITY: f32 = 0.15;

/// The maximum probability of a match, which keeps `exemplar_match` finite.
const MAX_MATCH_PROBABILITY: f32 = 0.95;

/// The fraction of `mismatch` that a full profile view removes.
const MISMATCH_YAW_DISCOUNT: f32 = 0.5;

/// `strong_mismatch` and `strong_rival` grow with the exemplar weight above 1, up to this much.
const MAX_EXTRA_EXEMPLAR_WEIGHT: f32 = 2.0;

/// `contradicted_prior` is the part of a story's own score above this, in nats.
const MAX_CONTRADICTED_PRIOR: f32 = 2.5;

/// The fraction of its probability that a frame loses if an editor, or another observation, contradicts it.
const OBJECTION_DISCOUNT: f32 = 0.4;

/// The similarity at which a neighbour counts as half in `observations_with_name` and `observations_without_name`.
const SAME_PERSON_SIMILARITY: f32 = 0.48;

/// `rejection` is halved by this many contradicting observations after the first.
const REJECTION_HALVING_OBSERVATIONS: f32 = 1.5;

/// Added to both counts of `pictured_ratio`, in observations.
const PICTURED_PSEUDOCOUNT: f32 = 1.0;

/// The features of each possible link. The matrices are mentions × faces.
pub struct Evidence {
    pub prior: Array2<PriorFeatures>,
    pub gallery: Array2<GalleryFeatures>,
    /// The probability that the other frames of the story's observation justify for each link.
    pub(super) frame_probabilities: Array2<f32>,
    /// Indexed by mention and face.
    pub(super) similarities: Vec<Vec<SimilarityFeatures>>,
}

/// What the person's other stories say about a mention, whichever face it is linked to.
struct MentionHistory {
    /// The number of other observations that, by their captions, show the person.
    expected_count: f32,
    pictured_ratio: f32,
}

/// Whether `scope` includes a frame of the story's observation that is sure by itself, and similar to the face.
fn is_sure_shoot(own: &SimilarityFeatures, scope: Scope) -> bool {
    scope == Scope::AllObservations && own.best_frame_probability >= SURE_CONFIDENCE
}

impl Linker<'_> {
    /// `own_histories` has what this story's observation contributes to the history of each mention's person, which is
    /// not evidence for the story itself. It is empty if the histories do not include the story.
    pub fn compute_evidence(&self, own_histories: &[History], scope: Scope) -> Evidence {
        let similarities = self.people.iter().map(|&person| self.get_similarities(person, scope)).collect_vec();
        let is_plausible =
            |face: &SimilarityFeatures| face.subtract_chance().recognition_probability() > MIN_RIVAL_PROBABILITY;
        let plausible_candidates =
            self.candidates.iter().filter(|candidate| candidate.faces.iter().any(is_plausible)).collect_vec();

        let prior = compute_prior_features(&self.story, &self.namedness);
        let mut gallery = Array2::default(self.story.shape());
        let mut frame_probabilities = Array2::default(self.story.shape());
        for mention_index in 0..self.story.mentions.len() {
            let own_history = own_histories.get(mention_index).copied().unwrap_or_default();
            let history = self.summarize_history(mention_index, own_history);
            let rivals = plausible_candidates
                .iter()
                .copied()
                .filter(|candidate| self.is_rival(candidate, mention_index))
                .collect_vec();
            for face_index in 0..self.story.faces.len() {
                let cell = (mention_index, face_index);
                let features = self.compute_gallery_features(cell, &similarities, &rivals, &history, scope);
                let own = &similarities[mention_index][face_index];
                let confirmed_rival =
                    rivals.iter().map(|rival| rival.faces[face_index].confirmation).fold(0.0, f32::max);
                // One miscaptioned photo is no objection to a whole shoot.
                let has_recurring_rival = rivals.iter().any(|rival| rival.faces[face_index].similar_story_count > 1);
                let objection = confirmed_rival.max(own.rejection).max(features.rival * indicator(has_recurring_rival));
                frame_probabilities[cell] = own.best_frame_probability * (1.0 - OBJECTION_DISCOUNT * objection);

                // Against a sure shoot, an editor's other name only lowers the ceiling, as one rejection does.
                let rival = features.rival * (1.0 - confirmed_rival * indicator(is_sure_shoot(own, scope)));
                let contradiction = features.strong_mismatch.min(1.0).max(rival).max(features.rejection);
                let excess = (self.weights.score_prior(&prior[cell]) - MAX_CONTRADICTED_PRIOR).max(0.0);
                gallery[cell] = GalleryFeatures {
                    contradicted_prior: prior[cell].is_in_caption * excess * contradiction,
                    ..features
                };
            }
        }
        Evidence { prior, gallery, frame_probabilities, similarities }
    }

    pub fn compute_gains(&self, evidence: &Evidence) -> LinkGains {
        let gains = Zip::from(&evidence.prior)
            .and(&evidence.gallery)
            .map_collect(|prior, gallery| self.weights.score_prior(prior) + gallery.dot(&self.weights.gallery));
        apply_constraints(&self.story, &self.people, LinkGains::new(gains))
    }

    /// A rival is a person who does not compete for the faces under a name of the story, and whose name is not a
    /// variant of the mention's.
    fn is_rival(&self, candidate: &CandidatePerson, mention_index: usize) -> bool {
        let mut named_people = self.people.iter().zip(&self.story.mentions).enumerate();
        let name = &self.story.mentions[mention_index].name;
        !named_people.any(|(index, (&person, mention))| {
            person == Some(candidate.id) && (index == mention_index || !mention.is_topic())
        }) && self.gallery.people.get(&candidate.id).is_some_and(|rival| !rival.name.is_compatible_with(name))
    }

    fn is_name_fragment(&self, mention_index: usize) -> bool {
        let mention = &self.story.mentions[mention_index];
        let full_names = self.gallery.get_people_with_word(&mention.name);
        let is_resolved = self.people[mention_index].is_some_and(|person| full_names.contains(&person));
        !mention.is_in_caption && !full_names.is_empty() && !is_resolved
    }

    fn summarize_history(&self, mention_index: usize, own: History) -> MentionHistory {
        let profile = self.people[mention_index].and_then(|person| self.gallery.people.get(&person));
        let total = profile.map(|profile| profile.history).unwrap_or_default();
        let pictured_count = (total.pictured_count - own.pictured_count).max(0.0);
        let expected_count = (total.expected_count - own.expected_count).max(0.0);
        let ratio = (pictured_count + PICTURED_PSEUDOCOUNT) / (expected_count + PICTURED_PSEUDOCOUNT);
        MentionHistory { expected_count, pictured_ratio: ratio.ln() }
    }

    fn compute_gallery_features(
        &self,
        (mention_index, face_index): (usize, usize),
        similarities: &[Vec<SimilarityFeatures>],
        rivals: &[&CandidatePerson],
        history: &MentionHistory,
        scope: Scope,
    ) -> GalleryFeatures {
        let (mention, face) = (&self.story.mentions[mention_index], &self.story.faces[face_index]);
        let own = similarities[mention_index][face_index];
        let score_rival =
            |rival: &SimilarityFeatures| rival.recognition_probability() * rival.soft_threshold(own.similarity);
        let best_rival = (rivals.iter().map(|rival| rival.faces[face_index].subtract_chance()))
            .max_by(|left, right| score_rival(left).total_cmp(&score_rival(right)))
            .unwrap_or_default();
        let named_rival = (self.people.iter().zip(similarities))
            .filter(|(person, _)| **person != self.people[mention_index])
            .map(|(_, faces)| score_rival(&faces[face_index]))
            .fold(0.0, f32::max);
        let (reliability, yaw) = (face.reliability(), face.quality.yaw);
        let (with_name_count, without_name_count) = self.count_similar_observations(face_index, mention, scope);
        let contradiction_count = self.count_contradictions(face_index, &own, with_name_count, scope);
        let get_extra_weight = |weight: f32| (weight - 1.0).clamp(0.0, MAX_EXTRA_EXEMPLAR_WEIGHT);
        GalleryFeatures {
            exemplar_match: -(1.0 - MAX_MATCH_PROBABILITY * own.trust * own.soft_threshold(MATCH_SIMILARITY)).ln(),
            support: own.support.ln_1p(),
            mismatch: (1.0 - own.soft_threshold(MISMATCH_SIMILARITY))
                * own.total_exemplar_weight.min(1.0)
                * reliability
                * (1.0 - yaw * MISMATCH_YAW_DISCOUNT),
            strong_mismatch: (1.0 - own.soft_threshold(STRONG_MISMATCH_SIMILARITY))
                * get_extra_weight(own.sure_frame_weight.max(own.total_exemplar_weight))
                * reliability
                * (1.0 - yaw),
            rival: score_rival(&best_rival),
            strong_rival: score_rival(&best_rival) * get_extra_weight(best_rival.support),
            named_rival,
            contradicted_prior: 0.0,
            observations_with_name: with_name_count.ln_1p(),
            observations_without_name: without_name_count.ln_1p(),
            expected_appearances: history.expected_count.ln_1p() * reliability,
            confirmation: own.confirmation,
            rejection: own.rejection / (1.0 + (contradiction_count / REJECTION_HALVING_OBSERVATIONS).powi(2)),
            pictured_ratio: history.pictured_ratio,
            is_name_fragment: indicator(self.is_name_fragment(mention_index)),
        }
    }

    /// Returns how many stories disagree with a rejection. One decision against a sure shoot may be a slip, so its
    /// frames count; they stay linked, but the ceiling makes them unsure. Against two decisions they do not.
    fn count_contradictions(
        &self,
        face_index: usize,
        own: &SimilarityFeatures,
        observation_count: f32,
        scope: Scope,
    ) -> f32 {
        let name_set = self.story.name_set();
        let frames = self.similar_faces[face_index].iter().filter(|face| face.name_set == name_set);
        let frame_count: f32 = frames.map(|face| soft_threshold(face.similarity, SAME_PERSON_SIMILARITY)).sum();
        let frame_share = indicator(is_sure_shoot(own, scope)) * (2.0 - own.rejection_count).clamp(0.0, 1.0);
        (observation_count.max(frame_share * frame_count) - 1.0).max(0.0)
    }

    /// Returns soft counts of the observations with a similar face: those with the mention's name, and those without.
    /// Of the duplicates of this frame, only the first with other names counts.
    fn count_similar_observations(&self, face_index: usize, mention: &StoryMention, scope: Scope) -> (f32, f32) {
        let (name_set, neighbors) = (self.story.name_set(), &self.similar_faces[face_index]);
        let is_duplicate = |face: &&SimilarFace| face.similarity >= DUPLICATE_SIMILARITY;
        let recaptioned_duplicate = neighbors.iter().filter(is_duplicate).find(|face| face.name_set != name_set);
        let nearest_faces =
            (recaptioned_duplicate.into_iter().chain(neighbors.iter().filter(|face| !is_duplicate(face))))
                .filter(|face| scope == Scope::AllObservations || face.name_set != name_set)
                .unique_by(|face| face.name_set);
        let chance_similarity = self.gallery.chance_similarity(1.0);
        let (mut with_name_count, mut without_name_count) = (0.0, 0.0);
        for face in nearest_faces {
            if face.name_set.contains(mention.name_set()) {
                with_name_count += soft_threshold(face.similarity, SAME_PERSON_SIMILARITY);
            } else {
                without_name_count += soft_threshold(face.similarity - chance_similarity, SAME_PERSON_SIMILARITY);
            }
        }
        (with_name_count, without_name_count)
    }
}
