//! Maps the cosines of any embedding model to those of SFace, for which all weights and thresholds are set.

use std::fmt;

use cutline_core::PersonId;
use itertools::Itertools;

use super::raw::RawEmbedding;
use crate::math::{dot, norm};

/// Measured on the centred embeddings of 5,859 labelled faces in news photos.
pub const SFACE_QUANTILES: CosineQuantiles =
    CosineQuantiles { different_median: 0.0, threshold: 0.3, same_median: 0.66 };

/// The minimum number of pairs of faces from which a quantile is estimated.
const MIN_PAIR_COUNT: usize = 6;

/// The distribution of one model's cosines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CosineQuantiles {
    /// The median for two different people.
    pub different_median: f32,
    /// The 99.9th percentile for two different people.
    pub threshold: f32,
    /// The median for two photos of one person.
    pub same_median: f32,
}

impl CosineQuantiles {
    /// Returns `None` if `faces` has fewer than `MIN_PAIR_COUNT` pairs of one person, or of different people.
    pub fn measure(faces: &[(PersonId, RawEmbedding)]) -> Option<Self> {
        let (mut same_cosines, mut different_cosines) = (Vec::new(), Vec::new());
        for (index, (person, embedding)) in faces.iter().enumerate() {
            for (other_person, other_embedding) in &faces[..index] {
                let cosines = if person == other_person { &mut same_cosines } else { &mut different_cosines };
                cosines.push(dot(embedding, other_embedding));
            }
        }
        Some(Self {
            different_median: select_quantile(&mut different_cosines, 0.5)?,
            threshold: select_quantile(&mut different_cosines, 0.999)?,
            same_median: select_quantile(&mut same_cosines, 0.5)?,
        })
    }

    /// Whether `-1 < different_median < threshold < same_median < 1`.
    pub fn is_ordered(self) -> bool {
        self.different_median > -1.0 && self.knots().is_sorted_by(|lower, upper| lower < upper)
    }

    /// The knots of the piecewise linear map.
    pub(crate) fn knots(self) -> [f32; 4] {
        [self.different_median, self.threshold, self.same_median, 1.0]
    }
}

/// Formats the quantiles as the settings that configure them.
impl fmt::Display for CosineQuantiles {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "embedder_strangers = {:.2}, embedder_threshold = {:.2}, embedder_same = {:.2}",
            self.different_median, self.threshold, self.same_median
        )
    }
}

fn select_quantile(cosines: &mut [f32], fraction: f64) -> Option<f32> {
    let index = (cosines.len() as f64 * fraction) as usize;
    (cosines.len() >= MIN_PAIR_COUNT).then(|| *cosines.select_nth_unstable_by(index, f32::total_cmp).1)
}

/// A piecewise linear map from a model's [`CosineQuantiles`] to SFace's. The default, for SFace, is the identity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SimilarityScale(pub Option<CosineQuantiles>);

impl SimilarityScale {
    #[inline]
    pub(crate) fn to_similarity(self, cosine: f32) -> f32 {
        self.0.map_or(cosine, |quantiles| interpolate(cosine, quantiles, SFACE_QUANTILES))
    }

    pub(crate) fn to_cosine(self, similarity: f32) -> f32 {
        self.0.map_or(similarity, |quantiles| interpolate(similarity, SFACE_QUANTILES, quantiles))
    }

    /// Returns the similarity of two sums of centred embeddings, or 0 if one sum is empty.
    pub(crate) fn compare_sums(self, left: &[f32], right: &[f32]) -> f32 {
        if left.len() == right.len() { self.to_similarity(dot(left, right) / norm(left) / norm(right)) } else { 0.0 }
    }

    /// Returns the scale of embeddings from which `mean` has been subtracted, which lowers all their cosines.
    pub(super) fn adjust_for_mean(self, mean: &[f32]) -> Self {
        Self(self.0.map(|quantiles| {
            // `different_median` is the squared norm of the population mean. A small archive's `mean` is part of it.
            let population_norm = quantiles.different_median.max(0.0).sqrt();
            let removed = population_norm.powi(2) - (population_norm - norm(mean)).max(0.0).powi(2);
            let [different_median, threshold, same_median, _] =
                quantiles.knots().map(|cosine| (cosine - removed) / (1.0 - removed));
            CosineQuantiles { different_median, threshold, same_median }
        }))
    }
}

fn interpolate(cosine: f32, source: CosineQuantiles, target: CosineQuantiles) -> f32 {
    let segments = source.knots().into_iter().zip(target.knots()).tuple_windows();
    let ((x, y), (next_x, next_y)) =
        segments.find_or_last(|(_, (end, _))| cosine <= *end).expect("four knots make three segments");
    (y + (cosine - x) * (next_y - y) / (next_x - x)).clamp(-1.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUANTILES: CosineQuantiles = CosineQuantiles { different_median: 0.02, threshold: 0.2, same_median: 0.7 };
    const SCALE: SimilarityScale = SimilarityScale(Some(QUANTILES));

    #[test]
    fn quantiles_map_to_those_of_sface_and_back() {
        for (cosine, similarity) in QUANTILES.knots().into_iter().zip(SFACE_QUANTILES.knots()) {
            assert!((SCALE.to_similarity(cosine) - similarity).abs() < 1e-6, "{cosine}");
            assert!((SCALE.to_cosine(similarity) - cosine).abs() < 1e-6, "{similarity}");
        }
    }

    #[test]
    fn mapping_is_monotonic() {
        assert!((-100..=100).map(|percent| SCALE.to_similarity(percent as f32 / 100.0)).is_sorted());
    }

    #[test]
    fn default_scale_is_the_identity_for_any_mean() {
        assert_eq!(SimilarityScale::default().adjust_for_mean(&[0.5]).to_similarity(0.123), 0.123);
    }
}
