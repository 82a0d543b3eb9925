//! Face embeddings, and the space in which they are compared.

mod center;
mod raw;
mod scale;

#[cfg(test)]
pub use scale::SFACE_QUANTILES;
pub use {
    center::{Center, CenteredEmbedding, DUPLICATE_SIMILARITY},
    raw::RawEmbedding,
    scale::{CosineQuantiles, SimilarityScale},
};
