//! Detects and embeds the faces in a photo.
//!
//! [`FaceAnalyzer`] runs these steps in order:
//!
//! 1. `multiscale` runs the `detector` (YuNet) on the photo at one or more scales.
//! 2. `refinement` runs it on crops, to verify weak detections and to improve landmarks.
//! 3. `rotated_search` looks for rotated faces, if fewer were found than expected.
//! 4. `known_boxes` matches the detections with boxes from the photo's metadata.
//! 5. `alignment` warps each face to the embedder's template and measures its quality.
//! 6. `embedding_filter` selects the faces that the `embedder` (SFace or a custom model) runs on.

mod alignment;
mod analyzer;
mod detection;
mod detector;
mod embedder;
mod embedding_filter;
mod known_boxes;
mod multiscale;
mod preprocessing;
mod refinement;
mod rotated_search;
mod transform;
mod warp;

pub use analyzer::{DetectionResult, FaceAnalyzer};
pub use embedder::CustomEmbedderConfig;
pub use preprocessing::ChannelOrder;
