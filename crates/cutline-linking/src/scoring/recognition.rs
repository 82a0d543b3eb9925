//! Recognises faces by similarity alone, among all people in the gallery.

use cutline_core::PersonId;
use ndarray::{Array2, ArrayView1};

use super::{
    confidence::{MAX_CONFIDENCE, MIN_LINK_PROBABILITY},
    feature_vector::FeatureVector,
    features::RecognitionFeatures,
    linker::Linker,
    weights::Weights,
};
use crate::{
    gallery::Gallery,
    matching::{FORBIDDEN, LinkGains},
    math::logit,
    story::{Candidate, Story},
};

/// A person is a candidate for a face only above this similarity.
const MIN_SIMILARITY: f32 = 0.25;

/// `high_similarity` starts at the first of these similarities, and both features saturate at the second.
const HIGH_SIMILARITY: f32 = 0.55;
const MAX_SIMILARITY: f32 = 0.75;

/// The cap on the probability behind the `trust` feature.
const MAX_TRUST: f32 = 0.99;

/// `rejection` is halved by this total weight of similar exemplars.
const REJECTION_HALVING_SUPPORT: f32 = 2.0;

/// Candidates with a lower confidence are not returned.
const MIN_CANDIDATE_CONFIDENCE: f32 = 0.01;

/// The people whom a face may show.
pub struct Recognition {
    /// Most probable first.
    pub candidates: Vec<Candidate>,
    /// The first candidate, unless it is improbable or less probable than an unknown person.
    pub best: Option<Candidate>,
}

/// Returns one [`Recognition`] for each face of `story`. One person cannot be two faces of a photo.
pub fn recognize_faces(story: &Story, gallery: &Gallery, weights: &Weights) -> Vec<Recognition> {
    Linker::new(story, gallery, weights).recognize_faces()
}

impl Linker<'_> {
    /// The people in the rows of [`Linker::compute_recognition_features`].
    pub fn candidate_ids(&self) -> Vec<PersonId> {
        self.candidates.iter().map(|candidate| candidate.id).collect()
    }

    /// Returns candidates × faces; `None` where the similarity is at most `MIN_SIMILARITY`.
    pub fn compute_recognition_features(&self) -> Array2<Option<RecognitionFeatures>> {
        Array2::from_shape_fn((self.candidates.len(), self.story.faces.len()), |(row, face_index)| {
            let face = self.candidates[row].faces[face_index].subtract_chance();
            let similarity = face.similarity.min(MAX_SIMILARITY);
            (face.similarity > MIN_SIMILARITY).then(|| RecognitionFeatures {
                bias: 1.0,
                similarity,
                high_similarity: (similarity - HIGH_SIMILARITY).max(0.0),
                trust: logit(face.trust.min(MAX_TRUST)),
                support: face.support.ln_1p(),
                total_exemplar_weight: face.total_exemplar_weight.ln_1p(),
                reliability: self.story.faces[face_index].reliability(),
                rejection: face.rejection / (1.0 + (face.support / REJECTION_HALVING_SUPPORT).powi(2)),
            })
        })
    }

    pub(super) fn recognize_faces(&self) -> Vec<Recognition> {
        let gains = (self.compute_recognition_features())
            .map(|features| features.map_or(FORBIDDEN, |features| features.dot(&self.weights.recognition)));
        let marginals = LinkGains::new(gains).compute_posterior().marginals;
        let columns = marginals.columns().into_iter().enumerate();
        columns.map(|(face_index, marginals)| self.rank_candidates(face_index, marginals)).collect()
    }

    /// `marginals` has the probability of each candidate for the face.
    fn rank_candidates(&self, face_index: usize, marginals: ArrayView1<f32>) -> Recognition {
        let mut candidates: Vec<_> = (self.candidates.iter().zip(marginals))
            .map(|(candidate, marginal)| Candidate {
                person: candidate.id,
                // However similar the faces are, the name is no more certain than the exemplars' links.
                confidence: marginal.min(candidate.faces[face_index].trust).min(MAX_CONFIDENCE),
            })
            .filter(|candidate| candidate.confidence >= MIN_CANDIDATE_CONFIDENCE)
            .collect();
        candidates.sort_by(|left, right| right.confidence.total_cmp(&left.confidence));
        let p_unknown = 1.0 - marginals.sum();
        let best = candidates.first().copied().filter(|best| best.confidence > p_unknown.max(MIN_LINK_PROBABILITY));
        Recognition { candidates, best }
    }
}
