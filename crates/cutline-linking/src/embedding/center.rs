//! Mean-centring. Subtracting the component that all faces share makes different people less similar.

use std::{ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{raw::RawEmbedding, scale::SimilarityScale};
use crate::math::{add_scaled, dot, norm};

/// Faces with at least this similarity come from one frame: agencies resend photos with new crops and captions.
pub const DUPLICATE_SIMILARITY: f32 = 0.93;

/// The mean embedding of an archive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Center {
    /// Empty if no mean is known, in which case [`Center::apply`] only normalises.
    pub mean: Vec<f32>,
    /// The scale of the model's raw embeddings.
    #[serde(skip)]
    pub scale: SimilarityScale,
}

impl Center {
    /// Subtracts the mean and normalises the result to unit length.
    pub fn apply(&self, embedding: &RawEmbedding) -> CenteredEmbedding {
        let mut centered = embedding.to_vec();
        add_scaled(&mut centered, -1.0, &self.mean);
        let length = norm(&centered);
        CenteredEmbedding {
            components: centered.iter().map(|component| component / length).collect(),
            scale: self.scale.adjust_for_mean(&self.mean),
        }
    }

    /// Returns a centre for the same model with another `mean`.
    pub fn with_mean(&self, mean: Vec<f32>) -> Center {
        Center { mean, scale: self.scale }
    }
}

/// A mean-centred embedding of unit length, so that a dot product is a cosine. Only [`Center::apply`] creates one.
#[derive(Clone, Debug)]
pub struct CenteredEmbedding {
    components: Arc<[f32]>,
    scale: SimilarityScale,
}

impl CenteredEmbedding {
    #[inline]
    pub fn similarity(&self, other: &CenteredEmbedding) -> f32 {
        self.scale.to_similarity(dot(self, other))
    }

    pub(crate) fn scale(&self) -> SimilarityScale {
        self.scale
    }
}

impl Deref for CenteredEmbedding {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.components
    }
}

impl AsRef<[f32]> for CenteredEmbedding {
    fn as_ref(&self) -> &[f32] {
        self
    }
}
