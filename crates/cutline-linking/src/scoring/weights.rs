//! The weights of the default method.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::feature_vector::FeatureVector;
use super::features::{ConfidenceFeatures, GalleryFeatures, NamednessFeatures, PriorFeatures, RecognitionFeatures};
use crate::embedding::Center;

/// The features of a link: from its story, the same again for a name in a caption, and from the gallery.
pub type LinkFeatures = ((PriorFeatures, PriorFeatures), GalleryFeatures);

pub fn combine_link_features(prior: PriorFeatures, gallery: GalleryFeatures) -> LinkFeatures {
    ((prior, if prior.is_in_caption > 0.0 { prior } else { PriorFeatures::default() }), gallery)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    /// The mean SFace embedding of a large archive, for archives too small to estimate their own.
    #[serde(default)]
    pub center: Center,
    pub(crate) namedness: NamednessFeatures,
    pub(crate) prior: PriorFeatures,
    /// Added to `prior` for a name in a caption. Captioned press photos differ from the small ones with lists of names.
    pub(crate) caption_prior: PriorFeatures,
    pub(crate) gallery: GalleryFeatures,
    pub(crate) confidence: ConfidenceFeatures,
    pub(crate) recognition: RecognitionFeatures,
}

impl Weights {
    /// The weights in `weights.toml`, which `cutline fit` writes.
    pub fn fitted() -> &'static Weights {
        static FITTED: LazyLock<Weights> = LazyLock::new(|| {
            toml::from_str(include_str!("weights.toml")).expect("weights.toml has only known features")
        });
        &FITTED
    }

    pub(crate) fn score_prior(&self, features: &PriorFeatures) -> f32 {
        features.dot(&self.prior) + features.is_in_caption * features.dot(&self.caption_prior)
    }

    /// The weights that are fitted together, on the links.
    pub(crate) fn get_link_weights(&self) -> LinkFeatures {
        ((self.prior, self.caption_prior), self.gallery)
    }

    /// The starting point of a fit and the mean of its regulariser. The weight of a feature that is rare in the
    /// labelled sets stays near its value here.
    pub(crate) fn initial() -> Weights {
        Weights {
            center: Center::default(),
            namedness: NamednessFeatures { bias: 2.0, relative_size: 2.0, crowd_size: -1.0, ..Default::default() },
            prior: PriorFeatures {
                picturedness: 1.0,
                is_topic: -2.0,
                namedness: 1.0,
                cue_fit: 1.3,
                has_cue: 1.5,
                ..Default::default()
            },
            caption_prior: PriorFeatures::default(),
            gallery: GalleryFeatures {
                exemplar_match: 0.5,
                support: 1.0,
                mismatch: -1.5,
                strong_mismatch: -1.0,
                rival: -1.5,
                strong_rival: -1.0,
                named_rival: -2.0,
                contradicted_prior: -1.0,
                confirmation: 5.0,
                rejection: -7.0,
                ..Default::default()
            },
            confidence: ConfidenceFeatures {
                marginal: 1.0,
                high_marginal: 1.0,
                caption_with_other_subjects: -0.5,
                ..Default::default()
            },
            recognition: RecognitionFeatures { bias: -12.0, similarity: 22.0, rejection: -7.0, ..Default::default() },
        }
    }
}
