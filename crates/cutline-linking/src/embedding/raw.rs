//! Embeddings as the model returns them.

use std::{ops::Deref, sync::Arc};

/// An embedding of unit length that is not mean-centred. This is the form that is stored.
#[derive(Clone, Debug)]
pub struct RawEmbedding(Arc<[f32]>);

impl From<Vec<f32>> for RawEmbedding {
    fn from(components: Vec<f32>) -> Self {
        Self(components.into())
    }
}

impl From<&[f32]> for RawEmbedding {
    fn from(components: &[f32]) -> Self {
        Self(components.into())
    }
}

impl Deref for RawEmbedding {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.0
    }
}
