//! What is written into a photo.

use cutline_core::Rect;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PhotoTags {
    pub face_tags: Vec<FaceTag>,
    /// All faces of the photo, named or not.
    pub faces: Vec<DetectedFace>,
    /// Replaces the file's caption. `None` keeps it.
    pub caption: Option<String>,
}

/// The name of one face.
#[derive(Clone, Debug, PartialEq)]
pub struct FaceTag {
    pub name: String,
    /// In upright coordinates.
    pub rect: Rect,
    /// Whether an editor confirmed the name. Otherwise it is a prediction.
    pub is_confirmed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DetectedFace {
    /// In upright coordinates. The face's [`FaceTag`], if it has one, has an equal `rect`.
    pub rect: Rect,
    /// Whether the face is confirmed or rejected. Any other name that the file gives it is then removed.
    pub is_decided: bool,
}
