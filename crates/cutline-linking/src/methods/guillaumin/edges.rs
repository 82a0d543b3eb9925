//! How similarities become edge weights.

use crate::methods::option_enum::define_option_enum;

define_option_enum! {
    GraphKind {
        /// An edge of weight 1 wherever the similarity is at least epsilon
        Epsilon = "epsilon",
        /// Edges to the k nearest faces, with weights that fall linearly with rank
        Knn = "knn",
        /// Edges weighted by the part of their similarity above epsilon
        Linear = "linear",
    }
}

/// A [`GraphKind`] with its epsilon or k.
#[derive(Clone, Copy, Debug)]
pub enum EdgeWeighting {
    Epsilon(f32),
    Knn(u32),
    Linear(f32),
}

impl EdgeWeighting {
    /// Returns a weight from 0 to 1 for a face's neighbour, where the nearest has `rank` 0.
    /// The weight of an edge is the higher of those from its two ends.
    pub fn compute_weight(self, rank: usize, similarity: f32) -> f32 {
        match self {
            Self::Epsilon(epsilon) => f32::from(similarity >= epsilon),
            Self::Knn(k) => (1.0 - rank as f32 / k as f32).max(0.0),
            Self::Linear(epsilon) => (similarity - epsilon).max(0.0) / (1.0 - epsilon),
        }
    }
}
