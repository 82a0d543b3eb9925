//! The evidence for each link from its story alone.

use itertools::Itertools;
use ndarray::Array2;

use super::{
    confidence::calibrate_marginals,
    cues::{compute_cue_fits, count_clear_faces, estimate_subject_probabilities},
    feature_vector::indicator,
    features::PriorFeatures,
    namedness::{PHOTO_CENTER, predict_namedness},
    weights::Weights,
};
use crate::{matching::LinkGains, math::logit, story::Story};

/// `namedness_deficit` is measured from these log-odds of namedness, and capped at the maximum.
const CLEAR_SUBJECT_LOG_ODDS: f32 = 1.0;
const MAX_NAMEDNESS_DEFICIT: f32 = 6.0;

/// `high_namedness` starts at these log-odds.
const HIGH_NAMEDNESS_LOG_ODDS: f32 = 2.0;

/// For a mention with a cue, the namedness of a subject is raised to these log-odds.
const CUED_SUBJECT_LOG_ODDS: f32 = 1.5;

/// `name_count` saturates at this number of mentions.
const MAX_NAME_COUNT: f32 = 6.0;

/// `is_only_subject` falls to 0 when the namedness of the other faces sums to this value.
const OTHER_SUBJECTS_CUTOFF: f32 = 0.5;

/// The caps of `extra_subjects` and `count_imbalance`, in faces.
const MAX_EXTRA_SUBJECTS: f32 = 2.0;
const MAX_COUNT_IMBALANCE: f32 = 2.0;

/// The minimum divisor of a rank, as a sum of probabilities. It keeps a rank among improbable items near 0.
const MIN_RANK_WEIGHT: f32 = 0.5;

/// Added to the probability of a cue fit, so that its logarithm is finite.
const CUE_FIT_FLOOR: f32 = 0.01;

/// Mentions within this distance of the highest picturedness share the lead.
const LEAD_TOLERANCE: f32 = 0.03;

/// A mention is probably pictured above this picturedness.
const MIN_PROBABLE_PICTUREDNESS: f32 = 0.5;

/// `low_position` is measured from this distance below the top edge, as a fraction of the photo's height.
const TYPICAL_FACE_Y: f32 = 0.3;

/// Returns mentions × faces. `namedness` has a probability for each face.
pub fn compute_prior_features(story: &Story, namedness: &[f32]) -> Array2<PriorFeatures> {
    let Story { mentions, faces, .. } = story;
    let picturedness = mentions.iter().map(|mention| mention.picturedness).collect_vec();
    let by_picturedness =
        (0..mentions.len()).sorted_by(|&left, &right| picturedness[right].total_cmp(&picturedness[left])).collect_vec();
    let shares_lead = |index: usize| picturedness[index] > picturedness[by_picturedness[0]] - LEAD_TOLERANCE;
    let lead_count = (0..mentions.len()).filter(|&index| shares_lead(index)).count();
    let subject_count: f32 = namedness.iter().sum();
    let max_namedness = namedness.iter().copied().fold(0.0, f32::max);
    let namedness_deficit = (CLEAR_SUBJECT_LOG_ODDS - logit(max_namedness)).clamp(0.0, MAX_NAMEDNESS_DEFICIT);
    let mention_ranks = compute_ranks(&picturedness, |mention_index| mention_index as f32);
    let face_ranks = compute_ranks(namedness, |face_index| faces[face_index].rect.center().0);
    let subject_probabilities = estimate_subject_probabilities(story);
    let cue_fits = compute_cue_fits(story, &subject_probabilities);

    let pictured_count = picturedness.iter().filter(|&&value| value > MIN_PROBABLE_PICTUREDNESS).count() as f32;
    let missing_subjects = (pictured_count - subject_probabilities.iter().sum::<f32>()).clamp(0.0, MAX_COUNT_IMBALANCE);
    let surplus_faces = (count_clear_faces(faces) - pictured_count).max(0.0).ln_1p();

    let mut matrix = Array2::default(story.shape());
    for (mention_index, mention) in mentions.iter().enumerate() {
        let is_topic = mention.is_topic();
        let is_lead = indicator(!is_topic && shares_lead(mention_index)) / lead_count as f32;
        let is_in_caption = indicator(mention.is_in_caption);
        let surname_count = mentions.iter().filter(|other| other.name.last_word() == mention.name.last_word()).count();
        for (face_index, (face, &face_namedness)) in faces.iter().zip(namedness).enumerate() {
            let mut features = PriorFeatures {
                bias: 1.0,
                picturedness: logit(mention.picturedness),
                is_in_caption,
                is_topic: indicator(is_topic),
                is_lead,
                namedness_deficit,
                relative_namedness: logit(max_namedness) - logit(face_namedness),
                face_count: (faces.len() as f32).ln(),
                low_position: face.rect.center().1 - TYPICAL_FACE_Y,
                missing_subjects,
                surplus_faces,
                is_second_name: indicator(lead_count == 1 && by_picturedness.get(1) == Some(&mention_index)),
                is_only_name: indicator(mentions.len() == 1),
                name_count: (mentions.len() as f32).min(MAX_NAME_COUNT).ln(),
                shares_surname: indicator(!mention.is_in_caption && surname_count > 1),
                namedness: logit(face_namedness),
                high_namedness: (logit(face_namedness) - HIGH_NAMEDNESS_LOG_ODDS).max(0.0),
                lead_off_center: is_lead * (face.rect.center().0 - PHOTO_CENTER).abs(),
                lead_is_prominent: is_lead * indicator(face_namedness >= max_namedness),
                is_only_subject: (1.0 - (subject_count - face_namedness) / OTHER_SUBJECTS_CUTOFF).max(0.0),
                extra_subjects: (1.0 - is_lead) * (subject_count - 1.0).clamp(0.0, MAX_EXTRA_SUBJECTS),
                count_imbalance: (subject_count - mentions.len() as f32).abs().min(MAX_COUNT_IMBALANCE),
                reading_order: mention_ranks[mention_index] * face_ranks[face_index],
                ..PriorFeatures::default()
            };
            if is_topic {
                // A prominent face is no evidence for a topic. It belongs to the supporter or the mourner.
                (features.namedness, features.high_namedness) = (features.namedness.min(0.0), 0.0);
            }
            if let Some(cue_fit) = cue_fits[[mention_index, face_index]] {
                apply_cue(&mut features, cue_fit, subject_probabilities[face_index]);
            }
            features.list_reading_order = indicator(lead_count > 1 && is_lead > 0.0) * features.reading_order;
            matrix[[mention_index, face_index]] = features;
        }
    }
    matrix
}

/// A cue states the position, so it replaces the features that infer it from order and prominence.
fn apply_cue(features: &mut PriorFeatures, cue_fit: f32, subject_probability: f32) {
    features.namedness += subject_probability * (CUED_SUBJECT_LOG_ODDS - features.namedness).max(0.0);
    features.cue_fit = (cue_fit + CUE_FIT_FLOOR).ln();
    features.has_cue = 1.0;
    features.namedness_deficit = 0.0;
    features.lead_off_center = 0.0;
    features.lead_is_prominent = 0.0;
    features.reading_order = 0.0;
}

/// Ranks each item from -1 (before all others) to 1 (after all others), counting the others by their `weights`.
fn compute_ranks(weights: &[f32], get_position: impl Fn(usize) -> f32) -> Vec<f32> {
    let compute_rank = |index: usize| {
        let others = || (0..weights.len()).filter(|&other| other != index);
        let balance: f32 =
            others().map(|other| weights[other] * (get_position(index) - get_position(other)).signum()).sum();
        balance / others().map(|other| weights[other]).sum::<f32>().max(MIN_RANK_WEIGHT)
    };
    (0..weights.len()).map(compute_rank).collect()
}

/// Returns the probability of each link from `features` alone.
pub fn infer_prior_marginals(features: &Array2<PriorFeatures>, weights: &Weights) -> Array2<f32> {
    LinkGains::new(features.map(|features| weights.score_prior(features))).compute_posterior().marginals
}

/// Calibrates `marginals`, the result of [`infer_prior_marginals`] for `features`.
pub fn calibrate_prior_marginals(
    features: &Array2<PriorFeatures>,
    marginals: &Array2<f32>,
    weights: &Weights,
) -> Array2<f32> {
    calibrate_marginals((features, &Array2::default(features.dim())), marginals, marginals, weights)
}

/// Returns the confidence of each link from `story` alone, as mentions × faces.
pub fn compute_prior_probabilities(story: &Story, weights: &Weights) -> Array2<f32> {
    let story = story.to_upright();
    let features = compute_prior_features(&story, &predict_namedness(&story.faces, weights));
    calibrate_prior_marginals(&features, &infer_prior_marginals(&features, weights), weights)
}
