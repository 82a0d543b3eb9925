//! A face that represents a person.

use cutline_core::{FaceId, StoryKey};

use crate::{
    embedding::CenteredEmbedding,
    story::{Decision, NameSet, Story},
};

/// A face whose link confidence times reliability is lower is not an exemplar.
const MIN_WEIGHT: f32 = 0.3;

/// The weight that marks a rejected face.
const REJECTED_WEIGHT: f32 = -1.0;

/// A prior probability of 1 marks an editor's decision, so other values are capped at this one.
const MAX_UNCONFIRMED_PRIOR: f32 = 0.999;

#[derive(Clone, Debug)]
pub struct Exemplar {
    pub face: FaceId,
    pub story: StoryKey,
    /// The names of `story`.
    pub name_set: NameSet,
    /// How far to trust the face, from 0 to 1; -1 for a rejected face.
    pub weight: f32,
    /// The probability of the face's link from its own story alone; 1 if an editor has decided on the face.
    pub prior_probability: f32,
    pub embedding: CenteredEmbedding,
}

impl Exemplar {
    /// Creates a negative example: a face that, according to an editor, is not the person's.
    pub fn rejected(face: FaceId, story: StoryKey, embedding: CenteredEmbedding) -> Self {
        Self { face, story, name_set: NameSet::default(), weight: REJECTED_WEIGHT, prior_probability: 1.0, embedding }
    }

    /// Returns a linked face as an exemplar, or `None` if it has no embedding or its weight is below `MIN_WEIGHT`.
    pub(crate) fn from_link(story: &Story, face_index: usize, confidence: f32, prior_probability: f32) -> Option<Self> {
        let face = &story.faces[face_index];
        let (weight, embedding) = (confidence * face.reliability(), face.embedding.as_ref()?);
        let is_confirmed = matches!(face.decision, Some(Decision::Confirmed(_)));
        (weight >= MIN_WEIGHT).then(|| Self {
            face: face.id,
            story: story.key,
            name_set: story.name_set(),
            weight,
            prior_probability: if is_confirmed { 1.0 } else { prior_probability.min(MAX_UNCONFIRMED_PRIOR) },
            embedding: embedding.clone(),
        })
    }

    /// Returns a face as a negative example of a mention's person, if an editor has rejected it for them and its
    /// reliability reaches `MIN_WEIGHT`.
    pub(crate) fn from_rejection(story: &Story, mention_index: usize, face_index: usize) -> Option<Self> {
        let (mention, face) = (&story.mentions[mention_index], &story.faces[face_index]);
        let is_rejected = mention.has_rejected_face && face.decision == Some(Decision::Rejected);
        let is_usable = (is_rejected || face.excludes(mention.person)) && face.reliability() >= MIN_WEIGHT;
        let embedding = face.embedding.as_ref().filter(|_| is_usable)?;
        Some(Self::rejected(face.id, story.key, embedding.clone()))
    }

    pub(crate) fn is_confirmed(&self) -> bool {
        self.prior_probability == 1.0
    }

    pub(super) fn is_rejected(&self) -> bool {
        self.weight <= 0.0
    }
}
