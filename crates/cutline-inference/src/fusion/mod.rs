//! Operator fusion: replaces known patterns in an ONNX graph with kernels, and leaves all other nodes to tract.

mod convolution;
mod graph_index;
mod operator;
mod rewrite;
mod transformer;

pub use rewrite::{FusedOperators, fuse_graph};
