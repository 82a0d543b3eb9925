//! Cues: phrases such as "left", "from left:" and "not pictured" that locate a person in the photo.

mod assignment;
mod attachment;
mod cue;
mod lists;

pub use assignment::assign_cues;
pub use cue::Cue;
