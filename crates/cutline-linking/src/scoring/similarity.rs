//! Compares the faces of a story with one person's exemplars from other stories.
//!
//! Each observation (see [`NameSet`](crate::NameSet)) counts once, by its best exemplar. Each confirmed exemplar is
//! an observation of its own.

use itertools::{Itertools, izip};
use ndarray::{Array2, ArrayView1};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{
    embedding::{CenteredEmbedding, DUPLICATE_SIMILARITY},
    gallery::{Exemplar, PersonProfile},
    math::{add_scaled, sigmoid},
    story::{SURE_CONFIDENCE, Story},
};

/// The slope of [`soft_threshold`], in log-odds per unit of similarity.
const THRESHOLD_SLOPE: f32 = 25.0;

/// The similarity to the prototype at which a face has even odds of being recognised.
const RECOGNITION_SIMILARITY: f32 = 0.47;

/// An exemplar's share of the prototype decays at this rate per unit of similarity below the nearest exemplar.
const PROTOTYPE_DECAY_RATE: f32 = 4.0;

/// An exemplar at this similarity adds half its weight to `support`. The slope is in log-odds per unit of similarity.
const SUPPORT_SIMILARITY: f32 = 0.35;
const SUPPORT_SLOPE: f32 = 20.0;

/// Exemplars with at least this similarity count in `similar_story_count`.
const MIN_COUNTED_SIMILARITY: f32 = 0.3;

/// The similarity to a confirmed face at which `confirmation` is 0.5.
const CONFIRMATION_SIMILARITY: f32 = 0.42;

/// The similarity to a rejected face at which `rejection` is 0.5.
const REJECTION_SIMILARITY: f32 = 0.5;

/// The minimum sum of the weight factors of the observations that share another name with this story.
const MIN_SHARED_NAME_FACTOR_SUM: f32 = 0.2;

/// The weight factor of such an exemplar is the margin of its prior probability, from 0 to 1, to this power.
const PRIOR_MARGIN_EXPONENT: i32 = 3;

/// A smooth step from 0 to 1 as `similarity` passes `threshold`.
pub fn soft_threshold(similarity: f32, threshold: f32) -> f32 {
    sigmoid((similarity - threshold) * THRESHOLD_SLOPE)
}

/// Which stories count as evidence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    AllObservations,
    /// Excludes the stories that have the same names as the one being scored.
    OtherObservations,
}

/// How one face compares with one person.
#[derive(Clone, Copy, Debug, Default)]
pub struct SimilarityFeatures {
    /// The similarity to a prototype made mostly of the nearest exemplars, which allows for age and pose.
    pub similarity: f32,
    /// The total weight of the person's observations.
    pub total_exemplar_weight: f32,
    /// The total weight of the exemplars that are sure by themselves. Each shows how the person looks, even in a shoot.
    pub sure_frame_weight: f32,
    /// The probability that at least one of the nearest exemplars is correctly linked.
    pub trust: f32,
    /// The total weight of the observations that are similar to the face.
    pub support: f32,
    /// The number of exemplars that are similar to the face, without the unsure frames of the story's own observation.
    pub similar_story_count: u16,
    /// The weight of an exemplar from the same frame. It may be no evidence for a link, but it identifies the person.
    pub duplicate_weight: f32,
    /// The highest probability that another frame of the story's observation, by itself, gives a similar face.
    pub best_frame_probability: f32,
    /// From 0 to 1: an editor has confirmed a similar face as this person.
    pub confirmation: f32,
    /// From 0 to 1: an editor has rejected a similar face for this person.
    pub rejection: f32,
    /// A soft count of those rejected faces.
    pub rejection_count: f32,
    /// The part of `similarity` that the size of the archive explains.
    pub chance_similarity: f32,
}

impl SimilarityFeatures {
    /// An uncalibrated probability that the face is the person's, for choosing between people.
    pub fn recognition_probability(&self) -> f32 {
        self.trust * self.soft_threshold(RECOGNITION_SIMILARITY)
    }

    /// Adjusts for a person whom the story does not name, and who therefore competes with the whole gallery.
    pub fn subtract_chance(self) -> Self {
        Self { similarity: self.similarity - self.chance_similarity, chance_similarity: 0.0, ..self }
    }

    pub fn soft_threshold(&self, threshold: f32) -> f32 {
        soft_threshold(self.similarity, threshold)
    }
}

/// Compares each face of `story` with `profile`. A face that is not searchable gets the default features.
pub fn compare_faces(
    story: &Story,
    profile: &PersonProfile,
    chance_similarity: f32,
    scope: Scope,
) -> Vec<SimilarityFeatures> {
    let similarities = Array2::from_shape_fn((story.faces.len(), profile.exemplars.len()), |(row, column)| {
        let embedding = story.faces[row].embedding.as_ref();
        embedding.map_or(0.0, |embedding| profile.exemplars[column].embedding.similarity(embedding))
    });
    let weights = compute_independent_weights(story, profile, &similarities, scope);
    let observations = number_observations(&profile.exemplars);
    (story.faces.iter().zip(similarities.rows()))
        .map(|(face, similarities)| match face.searchable_embedding() {
            Some(embedding) => SimilarityFeatures {
                chance_similarity,
                ..compare_face(story, profile, embedding, &weights, &observations, similarities)
            },
            None => SimilarityFeatures::default(),
        })
        .collect()
}

/// Returns, for each exemplar, the index of the first exemplar of its observation.
fn number_observations(exemplars: &[Exemplar]) -> Vec<usize> {
    let mut first_indices = FxHashMap::with_capacity_and_hasher(exemplars.len(), FxBuildHasher);
    (exemplars.iter().enumerate())
        .map(|(index, exemplar)| match exemplar.is_confirmed() {
            true => index,
            false => *first_indices.entry(exemplar.name_set).or_insert(index),
        })
        .collect()
}

/// The maxima over the exemplars of one observation.
#[derive(Clone, Copy, Default)]
struct ObservationWeights {
    weight: f32,
    prototype_weight: f32,
    support: f32,
}

/// `weights`, `observations` and `similarities` have one value for each exemplar of `profile`.
fn compare_face(
    story: &Story,
    profile: &PersonProfile,
    embedding: &CenteredEmbedding,
    weights: &[f32],
    observations: &[usize],
    similarities: ArrayView1<f32>,
) -> SimilarityFeatures {
    let exemplars = || izip!(&profile.exemplars, weights.iter().copied(), similarities.iter().copied());
    let independent_exemplars = || exemplars().zip(observations).filter(|&((_, weight, _), _)| weight > 0.0);
    let max_similarity = independent_exemplars().map(|((.., similarity), _)| similarity).fold(-1.0, f32::max);
    let (mut features, mut prototype) = (SimilarityFeatures::default(), Vec::new());
    let name_set = story.name_set();
    let mut maxima = vec![ObservationWeights::default(); observations.len()];
    for ((exemplar, weight, similarity), &observation) in independent_exemplars() {
        let prototype_weight = weight * (PROTOTYPE_DECAY_RATE * (similarity - max_similarity)).exp();
        add_scaled(&mut prototype, prototype_weight, &exemplar.embedding);
        let support = weight * sigmoid((similarity - SUPPORT_SIMILARITY) * SUPPORT_SLOPE);
        let max = &mut maxima[observation];
        max.weight = max.weight.max(weight);
        max.prototype_weight = max.prototype_weight.max(prototype_weight);
        max.support = max.support.max(support);
        let is_sure = exemplar.prior_probability >= SURE_CONFIDENCE;
        features.sure_frame_weight += if is_sure { weight } else { 0.0 };
        let is_evidence = is_sure || exemplar.name_set != name_set;
        features.similar_story_count += u16::from(is_evidence && similarity >= MIN_COUNTED_SIMILARITY);
    }
    features.similarity = embedding.scale().compare_sums(&prototype, embedding);
    features.total_exemplar_weight = maxima.iter().map(|max| max.weight).sum();
    features.support = maxima.iter().map(|max| max.support).sum();
    features.trust = 1.0 - maxima.iter().map(|max| 1.0 - max.prototype_weight).product::<f32>();
    let other_frames =
        || exemplars().filter(|(exemplar, ..)| exemplar.story != story.key && exemplar.name_set == name_set);
    features.best_frame_probability = other_frames()
        .filter(|&(.., similarity)| similarity >= SUPPORT_SIMILARITY)
        .map(|(exemplar, ..)| exemplar.prior_probability)
        .fold(0.0, f32::max);
    features.duplicate_weight = other_frames()
        .filter(|&(.., similarity)| similarity >= DUPLICATE_SIMILARITY)
        .map(|(exemplar, ..)| exemplar.weight)
        .fold(0.0, f32::max);
    features.confirmation = exemplars()
        .filter(|&(exemplar, weight, _)| exemplar.is_confirmed() && weight > 0.0)
        .map(|(.., similarity)| soft_threshold(similarity, CONFIRMATION_SIMILARITY))
        .fold(0.0, f32::max);
    for rejected in profile.rejected_faces.iter().filter(|rejected| rejected.story != story.key) {
        let rejection = soft_threshold(rejected.embedding.similarity(embedding), REJECTION_SIMILARITY);
        features.rejection = features.rejection.max(rejection);
        features.rejection_count += rejection;
    }
    features
}

/// Reduces the weight of each exemplar to the part that is independent of `story`.
/// `similarities` is faces × exemplars.
fn compute_independent_weights(
    story: &Story,
    profile: &PersonProfile,
    similarities: &Array2<f32>,
    scope: Scope,
) -> Vec<f32> {
    let name_set = story.name_set();
    let other_names = (story.mentions.iter())
        .filter(|mention| profile.exemplars.iter().any(|exemplar| exemplar.name_set.contains(mention.name_set())))
        .filter(|mention| !mention.name.is_part_of(&profile.name) && !profile.name.is_part_of(&mention.name))
        .map(|mention| mention.name_set())
        .collect_vec();
    let shares_other_name = |exemplar: &Exemplar| other_names.iter().any(|&name| exemplar.name_set.contains(name));
    let shared_exemplars = profile.exemplars.iter().filter(|exemplar| shares_other_name(exemplar));
    let shared_count = shared_exemplars.unique_by(|exemplar| exemplar.name_set).count();
    let min_factor = MIN_SHARED_NAME_FACTOR_SUM / shared_count as f32;
    let has_duplicate_face =
        |column: usize| similarities.column(column).iter().any(|&similarity| similarity >= DUPLICATE_SIMILARITY);
    let compute_weight = |(column, exemplar): (usize, &Exemplar)| {
        if exemplar.story == story.key {
            0.0
        } else if exemplar.is_confirmed() {
            exemplar.weight
        } else if exemplar.name_set == name_set && (scope == Scope::OtherObservations || has_duplicate_face(column)) {
            // A resent copy of the story is not even a new photo.
            0.0
        } else if shares_other_name(exemplar) {
            // The stories of two people who always appear together could reinforce either assignment of their names,
            // so such a story counts only as far as it favours one by itself.
            let prior_margin = (2.0 * exemplar.prior_probability - 1.0).max(0.0);
            exemplar.weight * prior_margin.powi(PRIOR_MARGIN_EXPONENT).max(min_factor)
        } else {
            exemplar.weight
        }
    };
    profile.exemplars.iter().enumerate().map(compute_weight).collect()
}
