//! A face in a story. The constants are heuristic; the weights are fitted with them in place.

use cutline_core::{Face, FaceId, FaceQuality, PersonId, Rect};

use crate::embedding::{CenteredEmbedding, RawEmbedding, SimilarityScale};

/// A linear ramp from 0 to 1, constant beyond its ends.
struct Ramp {
    zero_at: f32,
    one_at: f32,
}

impl Ramp {
    fn evaluate(&self, value: f32) -> f32 {
        ((value - self.zero_at) / (self.one_at - self.zero_at)).clamp(0.0, 1.0)
    }
}

// The factors of `StoryFace::reliability`, each in the unit of the field that it is named after.
const HEIGHT_PX_RAMP: Ramp = Ramp { zero_at: 16.0, one_at: 40.0 };
const SHARPNESS_RAMP: Ramp = Ramp { zero_at: 0.03, one_at: 0.15 };
const YAW_RAMP: Ramp = Ramp { zero_at: 1.3, one_at: 0.7 };
const SCORE_RAMP: Ramp = Ramp { zero_at: 0.5, one_at: 0.85 };
const EMBEDDING_NORM_RAMP: Ramp = Ramp { zero_at: 6.0, one_at: 9.5 };

/// A less reliable face would find a chance match among thousands of faces.
const MIN_SEARCHABLE_RELIABILITY: f32 = 0.25;

#[derive(Clone, Debug)]
pub struct StoryFace<E = CenteredEmbedding> {
    pub id: FaceId,
    pub rect: Rect,
    /// The detector's confidence.
    pub score: f32,
    pub quality: FaceQuality,
    pub embedding: Option<E>,
    pub decision: Option<Decision>,
    /// The people whom, according to an editor, the face does not show.
    pub excluded_people: Vec<PersonId>,
}

impl StoryFace<RawEmbedding> {
    pub fn new(id: FaceId, face: &Face) -> Self {
        let embedding = face.embedding.as_deref().map(RawEmbedding::from);
        let Face { rect, score, quality, .. } = *face;
        Self { id, rect, score, quality, embedding, decision: None, excluded_people: Vec::new() }
    }
}

impl<E> StoryFace<E> {
    pub(crate) fn excludes(&self, person: Option<PersonId>) -> bool {
        person.is_some_and(|person| self.excluded_people.contains(&person))
    }

    /// How far the embedding can be trusted, from 0 to 1. Tiny, blurred and profile faces are all similar.
    pub(crate) fn reliability(&self) -> f32 {
        if self.embedding.is_none() {
            return 0.0;
        }
        HEIGHT_PX_RAMP.evaluate(self.quality.height_px)
            * SHARPNESS_RAMP.evaluate(self.quality.sharpness)
            * YAW_RAMP.evaluate(self.quality.yaw)
            * SCORE_RAMP.evaluate(self.score)
            * EMBEDDING_NORM_RAMP.evaluate(self.quality.embedding_norm)
    }

    /// The embedding, unless the reliability is below `MIN_SEARCHABLE_RELIABILITY`.
    pub(crate) fn searchable_embedding(&self) -> Option<&E> {
        self.embedding.as_ref().filter(|_| self.reliability() >= MIN_SEARCHABLE_RELIABILITY)
    }
}

impl StoryFace {
    pub(crate) fn scale(&self) -> SimilarityScale {
        self.embedding.as_ref().map(CenteredEmbedding::scale).unwrap_or_default()
    }
}

/// An editor's decision about a face, which constrains every method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The face belongs to the story's mention with this index.
    Confirmed(usize),
    /// The face belongs to none of the story's mentions.
    Rejected,
}

impl Decision {
    pub fn mention_index(self) -> Option<usize> {
        match self {
            Self::Confirmed(mention_index) => Some(mention_index),
            Self::Rejected => None,
        }
    }
}
