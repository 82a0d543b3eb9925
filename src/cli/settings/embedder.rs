//! The settings that replace SFace with a custom embedding model.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use cutline_linking::CosineQuantiles;
use cutline_vision::{ChannelOrder, CustomEmbedderConfig};

use crate::analysis::EmbedderConfig;

#[derive(clap::Args)]
#[command(next_help_heading = "Custom embedding model")]
pub struct EmbedderSettings {
    /// An ONNX model that embeds aligned faces of 112 × 112 pixels, instead of SFace
    #[arg(long, global = true, env = "CUTLINE_EMBEDDER", value_name = "FILE")]
    embedder: Option<PathBuf>,
    /// The order of the model's input channels
    #[arg(long, global = true, env = "CUTLINE_EMBEDDER_CHANNELS", value_name = "ORDER")]
    #[arg(default_value_t = ChannelOrder::Rgb)]
    #[arg(value_parser = PossibleValuesParser::new(ChannelOrder::NAMES).try_map(|name| name.parse::<ChannelOrder>()))]
    embedder_channels: ChannelOrder,
    /// The mean that is subtracted from each channel value, which ranges from 0 to 255
    #[arg(long, global = true, env = "CUTLINE_EMBEDDER_MEAN", default_value_t = 127.5, value_name = "NUMBER")]
    embedder_mean: f32,
    /// The standard deviation that each channel value is then divided by
    #[arg(long, global = true, env = "CUTLINE_EMBEDDER_STD", default_value_t = 127.5, value_name = "NUMBER")]
    embedder_std: f32,
    /// The model's median cosine similarity for two different people
    #[arg(long, global = true, env = "CUTLINE_EMBEDDER_STRANGERS", default_value_t = 0.0, value_name = "COSINE")]
    #[arg(allow_negative_numbers = true)]
    embedder_strangers: f32,
    /// The cosine similarity that one in a thousand pairs of different people exceeds
    #[arg(long, global = true, env = "CUTLINE_EMBEDDER_THRESHOLD", value_name = "COSINE")]
    embedder_threshold: Option<f32>,
    /// The model's median cosine similarity for two photos of one person
    #[arg(long, global = true, env = "CUTLINE_EMBEDDER_SAME", value_name = "COSINE")]
    embedder_same: Option<f32>,
}

impl EmbedderSettings {
    pub fn build_config(&self) -> Result<EmbedderConfig> {
        let Some(model_path) = self.embedder.clone() else {
            ensure!(
                self.embedder_threshold.or(self.embedder_same).is_none(),
                "`embedder_threshold` and `embedder_same` describe a custom model; set `embedder` to its file"
            );
            return Ok(EmbedderConfig::SFace);
        };
        let (threshold, same_median) = self
            .embedder_threshold
            .zip(self.embedder_same)
            .context("`embedder` needs `embedder_threshold` and `embedder_same`, which calibrate its confidences")?;
        let quantiles = CosineQuantiles { different_median: self.embedder_strangers, threshold, same_median };
        ensure!(quantiles.is_ordered(), "these values must be strictly increasing, and between -1 and 1: {quantiles}");
        let (mean, std) = (self.embedder_mean, self.embedder_std);
        ensure!(
            mean.is_finite() && std.is_finite() && std > 0.0,
            "`embedder_mean` must be finite, and `embedder_std` finite and greater than 0"
        );
        let model = CustomEmbedderConfig { model_path, channel_order: self.embedder_channels, mean, std };
        Ok(EmbedderConfig::Custom(model, quantiles))
    }
}
