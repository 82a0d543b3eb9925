//! Computes the embedding of an aligned face, with SFace or with a custom model.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use cutline_inference::{BuiltinModel, Engine, Input, InputShape, Model, Tensor, manifest::SFACE};
use image::RgbImage;
use sha2::{Digest, Sha256};

use crate::{
    alignment::ALIGNED_SIDE_PX,
    preprocessing::{ChannelOrder, to_planar_tensor},
};

/// A shorter output is not a face embedding, and has too few dimensions for the published methods' projections.
const MIN_DIMENSION_COUNT: usize = 64;
/// The number of hexadecimal digits of the model's SHA-256 in an embedder id.
const ID_CHECKSUM_LENGTH: usize = 12;

/// An ONNX model that takes faces aligned as for ArcFace, and the preprocessing that it expects.
#[derive(Clone, Debug)]
pub struct CustomEmbedderConfig {
    pub model_path: PathBuf,
    pub channel_order: ChannelOrder,
    /// Each channel value, from 0 to 255, is normalised to `(value - mean) / std`.
    pub mean: f32,
    pub std: f32,
}

pub struct EmbedderOutput {
    /// Of unit length.
    pub embedding: Vec<f32>,
    /// The L2 norm before normalisation.
    pub norm: f32,
}

pub struct Embedder {
    /// Always loaded: the linker's weights are fitted to SFace's norm, which other models lack or scale differently.
    sface: Model,
    sface_id: String,
    custom: Option<CustomEmbedder>,
}

impl Embedder {
    /// Loads and warms up SFace from `models_dir`, and the model in `custom_config` if there is one.
    pub fn load(models_dir: &Path, custom_config: Option<&CustomEmbedderConfig>) -> Result<Self> {
        let sface = Model::load(BuiltinModel::FaceEmbedder, models_dir)?;
        run_sface(&sface, &create_test_image())?;
        let load_custom = |config: &CustomEmbedderConfig| {
            CustomEmbedder::load(config)
                .with_context(|| format!("cannot use the embedder {}", config.model_path.display()))
        };
        Ok(Self {
            sface,
            sface_id: format!("{}@{}", SFACE.name, &SFACE.sha256[..ID_CHECKSUM_LENGTH]),
            custom: custom_config.map(load_custom).transpose()?,
        })
    }

    /// Identifies everything that determines the embeddings. Databases and backups store it, so its format is fixed.
    pub fn id(&self) -> &str {
        self.custom.as_ref().map_or(&self.sface_id, |custom| &custom.id)
    }

    pub fn compute_embedding(&self, aligned_face: &RgbImage) -> Result<Vec<f32>> {
        match &self.custom {
            Some(custom) => custom.compute_embedding(aligned_face),
            None => Ok(run_sface(&self.sface, aligned_face)?.embedding),
        }
    }

    /// Returns the embedding with SFace's norm. With a custom model, both models run.
    pub fn compute_embedding_and_norm(&self, aligned_face: &RgbImage) -> Result<EmbedderOutput> {
        let mut output = run_sface(&self.sface, aligned_face)?;
        if let Some(custom) = &self.custom {
            output.embedding = custom.compute_embedding(aligned_face)?;
        }
        Ok(output)
    }
}

struct CustomEmbedder {
    model: Model,
    config: CustomEmbedderConfig,
    id: String,
}

impl CustomEmbedder {
    /// Loads the model, and runs it once to validate its input shape and output length.
    fn load(config: &CustomEmbedderConfig) -> Result<Self> {
        let CustomEmbedderConfig { model_path, channel_order, mean, std } = config;
        let model_bytes = fs::read(model_path)?;
        let checksum = hex::encode(Sha256::digest(&model_bytes));
        let embedder = Self {
            model: Model::from_onnx(&model_bytes, InputShape::Declared, Engine::default())?,
            config: config.clone(),
            id: format!("onnx@{} ({channel_order}, mean {mean}, std {std})", &checksum[..ID_CHECKSUM_LENGTH]),
        };
        let test_embedding = embedder.compute_embedding(&create_test_image()).with_context(|| {
            format!("the model must take 32-bit floats of the shape 1 × 3 × {ALIGNED_SIDE_PX} × {ALIGNED_SIDE_PX}")
        })?;
        ensure!(
            test_embedding.len() >= MIN_DIMENSION_COUNT,
            "the model gives {} numbers for a face, but an embedding needs at least {MIN_DIMENSION_COUNT}",
            test_embedding.len()
        );
        Ok(embedder)
    }

    fn compute_embedding(&self, aligned_face: &RgbImage) -> Result<Vec<f32>> {
        let mut input = to_planar_tensor(aligned_face, self.config.channel_order, 1)?;
        for value in input.as_mut_slice()? {
            *value = (*value - self.config.mean) / self.config.std;
        }
        Ok(run_and_normalize(&self.model, input)?.embedding)
    }
}

fn run_sface(sface: &Model, aligned_face: &RgbImage) -> Result<EmbedderOutput> {
    run_and_normalize(sface, to_planar_tensor(aligned_face, ChannelOrder::Rgb, 1)?)
}

fn run_and_normalize(model: &Model, input: Tensor) -> Result<EmbedderOutput> {
    let outputs = model.run(Input::Image(input))?;
    let values = outputs.first().context("the embedder has no output")?.as_slice()?;
    let norm = values.iter().map(|value| value * value).sum::<f32>().sqrt();
    ensure!(norm.is_normal(), "the embedder's output cannot be normalised: its L2 norm is {norm}");
    Ok(EmbedderOutput { embedding: values.iter().map(|value| value / norm).collect(), norm })
}

/// Returns a patterned input, because a model can return a zero vector for a uniform colour.
fn create_test_image() -> RgbImage {
    RgbImage::from_fn(ALIGNED_SIDE_PX, ALIGNED_SIDE_PX, |x, y| [x as u8, y as u8, (x * y) as u8].into())
}
