//! A story: the names of one caption and the faces of one photo.

use cutline_core::StoryKey;

use super::{face::StoryFace, mention::StoryMention, name_set::NameSet};
use crate::embedding::{CenteredEmbedding, RawEmbedding};

/// `E` is the type of the faces' embeddings. Only centred ones can be compared.
#[derive(Clone, Debug)]
pub struct Story<E = CenteredEmbedding> {
    pub key: StoryKey,
    /// In caption order.
    pub mentions: Vec<StoryMention>,
    pub faces: Vec<StoryFace<E>>,
}

/// A story as it is stored. [`Center::apply_to_story`](crate::Center::apply_to_story) converts it to a [`Story`].
pub type RawStory = Story<RawEmbedding>;

impl<E> Story<E> {
    pub fn name_set(&self) -> NameSet {
        self.mentions.iter().map(StoryMention::name_set).fold(NameSet::default(), NameSet::union)
    }

    /// The shape of a matrix of mentions × faces.
    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.mentions.len(), self.faces.len())
    }
}

/// The position of a face in a slice of stories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FaceIndex {
    pub story: u32,
    pub face: u32,
}

impl FaceIndex {
    pub(crate) fn new(story_index: usize, face_index: usize) -> Self {
        Self { story: story_index as u32, face: face_index as u32 }
    }

    /// The index of the story, and that of the face within it.
    pub fn indices(self) -> (usize, usize) {
        (self.story as usize, self.face as usize)
    }

    pub(crate) fn get_face(self, stories: &[Story]) -> &StoryFace {
        &stories[self.story as usize].faces[self.face as usize]
    }
}
