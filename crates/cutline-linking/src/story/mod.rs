//! The input and output of every method: a story, and the prediction for it.

mod centering;
mod face;
mod input;
mod mention;
mod name_set;
mod orientation;
mod prediction;
mod same_face;

pub use self::{
    face::{Decision, StoryFace},
    input::{FaceIndex, RawStory, Story},
    mention::StoryMention,
    name_set::NameSet,
    prediction::{Candidate, FacePrediction, Link, Reason, SURE_CONFIDENCE, StoryPrediction},
    same_face::{is_same_face, is_same_face_at},
};
