//! SIMD implementations of network layers over plain slices, independent of ONNX and tract.
//!
//! Images are channels-last, with the channels padded to whole [`Block`]s. `unsafe` code is confined to `simd`,
//! `buffer` and `quantized_weights`.

#[macro_use]
mod simd;

mod activation;
mod buffer;
mod conv_chain;
mod convolution;
mod dense;
mod layer;
mod matmul;
mod packed_matrix;
#[cfg(target_arch = "x86_64")]
mod quantize;
#[cfg(target_arch = "x86_64")]
mod quantized_weights;
mod transformer;

pub use activation::{Activation, Epilogue, apply_gelu};
pub use buffer::{AlignedBuffer, write_padded_rows};
pub use conv_chain::ConvChain;
pub use convolution::{DepthwiseConv, StemConv};
pub use dense::Dense;
pub use layer::Layer;
pub use simd::{Block, InstructionSet, LANES};
pub use transformer::{Attention, LayerNorm};
