//! Calibrates the confidence of a link.

use ndarray::{Array2, Zip};

use super::{
    feature_vector::FeatureVector,
    features::{ConfidenceFeatures, GalleryFeatures, PriorFeatures},
    weights::Weights,
};
use crate::{
    math::{logit, sigmoid},
    story::SURE_CONFIDENCE,
};

/// A link with a lower marginal costs more precision than it gains in recall.
pub const MIN_LINK_PROBABILITY: f32 = 0.4;

/// Captions contain errors that no evidence reveals, so only a confirmed link has a higher confidence.
pub const MAX_CONFIDENCE: f32 = 0.999;

/// The ranges of the `prior` and `namedness` features, in log-odds.
const MIN_PRIOR_LOG_ODDS: f32 = -2.0;
const MAX_PRIOR_LOG_ODDS: f32 = 4.0;
const MAX_ABS_NAMEDNESS_LOG_ODDS: f32 = 3.0;

/// `marginal` is the probability of the link, and `prior_marginal` the same from its story alone.
pub fn compute_confidence_features(
    prior: &PriorFeatures,
    gallery: &GalleryFeatures,
    marginal: f32,
    prior_marginal: f32,
) -> ConfidenceFeatures {
    let (marginal_log_odds, sure_log_odds) = (logit(marginal), logit(SURE_CONFIDENCE));
    ConfidenceFeatures {
        bias: 1.0,
        marginal: marginal_log_odds.min(sure_log_odds),
        high_marginal: (marginal_log_odds - sure_log_odds).max(0.0),
        prior: logit(prior_marginal).clamp(MIN_PRIOR_LOG_ODDS, MAX_PRIOR_LOG_ODDS),
        support: gallery.support,
        observations_with_name: gallery.observations_with_name,
        observations_without_name: gallery.observations_without_name,
        mismatch: gallery.mismatch,
        is_name_fragment: gallery.is_name_fragment,
        named_rival: gallery.named_rival,
        namedness: prior.namedness.clamp(-MAX_ABS_NAMEDNESS_LOG_ODDS, MAX_ABS_NAMEDNESS_LOG_ODDS),
        is_only_subject: prior.is_only_subject,
        is_in_caption: prior.is_in_caption,
        caption_namedness_deficit: prior.is_in_caption * prior.namedness_deficit,
        caption_marginal: prior.is_in_caption * marginal_log_odds,
        caption_with_other_subjects: prior.is_in_caption * (1.0 - prior.is_only_subject),
        cue_probability: prior.has_cue * prior.cue_fit.exp(),
        shares_surname: prior.shares_surname,
    }
}

/// Returns the confidence of each possible link. All matrices are mentions × faces.
pub fn calibrate_marginals(
    (prior, gallery): (&Array2<PriorFeatures>, &Array2<GalleryFeatures>),
    marginals: &Array2<f32>,
    prior_marginals: &Array2<f32>,
    weights: &Weights,
) -> Array2<f32> {
    Zip::from(prior).and(gallery).and(marginals).and(prior_marginals).map_collect(
        |prior, gallery, &marginal, &prior_marginal| {
            let features = compute_confidence_features(prior, gallery, marginal, prior_marginal);
            sigmoid(features.dot(&weights.confidence)).min(MAX_CONFIDENCE)
        },
    )
}
