//! The constraints that every method obeys.

use cutline_core::PersonId;

use super::scores::{FORBIDDEN, LinkGains};
use crate::story::{Decision, Story};

/// The gain of a confirmed link, in nats. It makes the probability of null negligible.
const CONFIRMED_GAIN: f32 = 30.0;

/// Enforces the editors' decisions, one face for each person, and no link for a mention whose picturedness is 0.
/// `people` has the person of each mention.
pub fn apply_constraints<E, P>(story: &Story<E>, people: &[P], mut scores: LinkGains) -> LinkGains
where
    P: Copy + PartialEq + Into<Option<PersonId>>,
{
    for (mention_index, &person) in people.iter().enumerate() {
        let is_repeated = person.into().is_some() && people[..mention_index].contains(&person);
        if is_repeated || story.mentions[mention_index].picturedness == 0.0 {
            scores.gains.row_mut(mention_index).fill(FORBIDDEN);
        }
    }
    for (face_index, face) in story.faces.iter().enumerate() {
        for (mention_index, (mention, &person)) in story.mentions.iter().zip(people).enumerate() {
            // During a full run, `person` can be a provisional id for the stored one.
            if face.decision.is_some() || face.excludes(person.into()) || face.excludes(mention.person) {
                scores.gains[[mention_index, face_index]] = FORBIDDEN;
            }
        }
    }
    for (face_index, face) in story.faces.iter().enumerate() {
        if let Some(Decision::Confirmed(mention_index)) = face.decision {
            for row in (0..people.len()).filter(|&row| people[row] == people[mention_index]) {
                scores.gains.row_mut(row).fill(FORBIDDEN);
            }
            scores.gains[[mention_index, face_index]] = CONFIRMED_GAIN;
        }
    }
    scores
}
