//! The choice of face embedding model.

use std::path::Path;

use cutline_linking::{Center, CosineQuantiles, SimilarityScale, Weights};
use cutline_vision::{CustomEmbedderConfig, FaceAnalyzer};

#[derive(Clone, Debug)]
pub enum EmbedderConfig {
    SFace,
    Custom(CustomEmbedderConfig, CosineQuantiles),
}

impl EmbedderConfig {
    pub fn load_face_analyzer(&self, models_dir: &Path) -> anyhow::Result<FaceAnalyzer> {
        match self {
            Self::SFace => FaceAnalyzer::load(models_dir),
            Self::Custom(config, _) => FaceAnalyzer::load_with_embedder(models_dir, config),
        }
    }

    /// The centre for an archive that has not learned its own. Only SFace has a fitted mean.
    pub fn default_center(&self) -> Center {
        match self {
            Self::SFace => Weights::fitted().center.clone(),
            Self::Custom(_, quantiles) => Center { mean: Vec::new(), scale: SimilarityScale(Some(*quantiles)) },
        }
    }
}
