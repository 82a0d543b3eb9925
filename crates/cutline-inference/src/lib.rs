//! Downloads, verifies and runs Cutline's models.
//!
//! [`download_missing_models`] fills the models directory with the files in [`manifest`]. [`Model`] is the only
//! interface for inference: it loads an ONNX graph, replaces known patterns with fused SIMD kernels, leaves the other
//! nodes to tract, and runs batches of [`Input`]s. No tract type is part of the public API.

mod distilbert;
mod download;
mod fusion;
mod kernels;
pub mod manifest;
mod model;
mod plan;
mod preprocess;
mod tensor;

pub use distilbert::MAX_TOKEN_COUNT;
pub use download::{HubConfig, download_missing_files, download_missing_models};
pub use kernels::InstructionSet;
pub use manifest::{ModelFile, default_models_dir};
pub use model::{BuiltinModel, Engine, Input, InputShape, Model, OperatorCounts};
pub use tensor::Tensor;
