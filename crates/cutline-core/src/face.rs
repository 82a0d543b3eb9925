//! A detected face.

use serde::{Deserialize, Serialize};

use crate::geometry::Rect;

/// A face as detected in a photo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Face {
    pub rect: Rect,
    /// The detector's confidence that this is a face.
    pub score: f32,
    pub quality: FaceQuality,
    /// The raw (not mean-centred) embedding, of unit length. `None` if the quality is too low for recognition.
    pub embedding: Option<Vec<f32>>,
}

/// Measurements that predict how reliable a face's embedding is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FaceQuality {
    /// The length of the face from forehead to chin, in pixels of the original photo.
    pub height_px: f32,
    /// From 0 (blurred) to 1 (sharp).
    pub sharpness: f32,
    /// From 0 (frontal) to 1 (profile).
    pub yaw: f32,
    /// The L2 norm of SFace's embedding before normalisation; 0 for a face that was not embedded.
    pub embedding_norm: f32,
    /// The clockwise rotation of the face in the photo, from -180 to 180.
    pub roll_degrees: f32,
}
