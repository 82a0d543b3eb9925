//! What a method predicts for a story.

use std::str::FromStr;

use cutline_core::{ClusterId, PersonId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A link with at least this confidence is *sure*.
pub const SURE_CONFIDENCE: f32 = 0.9;

/// The maximum number of a face's uncertain peers that count towards its review priority.
const MAX_PRIORITY_PEERS: u32 = 500;

/// Added to the review priority of a conflict. It exceeds every other priority.
const CONFLICT_PRIORITY: f32 = 1000.0;

/// The priority of a suggestion relative to that of an uncertain link. An unreviewed suggestion does no harm.
const SUGGESTION_PRIORITY_FACTOR: f32 = 0.15;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoryPrediction {
    /// The person of each mention; `None` for a name that the archive does not know.
    pub people: Vec<Option<PersonId>>,
    /// One for each face of the story.
    pub faces: Vec<FacePrediction>,
}

impl StoryPrediction {
    /// Each link, with the index of its face.
    pub(crate) fn links(&self) -> impl Iterator<Item = (usize, Link)> {
        self.faces.iter().enumerate().filter_map(|(face_index, face)| Some((face_index, face.link?)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FacePrediction {
    /// The probability, from the photo alone, that a caption would name this face.
    pub namedness: f32,
    pub link: Option<Link>,
    /// For a face without a link: a person whom it resembles, or the most probable of the story's names.
    pub suggestion: Option<Candidate>,
    pub cluster: Option<ClusterId>,
    /// The face's weight among the exemplars of its linked person; 0 if it is not an exemplar.
    pub exemplar_weight: f32,
    /// The number of other uncertain faces in its cluster.
    pub uncertain_peer_count: u32,
}

impl FacePrediction {
    /// Whether the face has no sure link.
    pub fn is_uncertain(&self) -> bool {
        self.link.is_none_or(|link| link.confidence < SURE_CONFIDENCE)
    }

    /// The sort key of the review queue: roughly the number of faces that a decision on this one would resolve.
    /// Conflicts come first. It is 0 if the face needs no review.
    pub fn review_priority(&self) -> f32 {
        let resolved_count = (1 + self.uncertain_peer_count.min(MAX_PRIORITY_PEERS)) as f32;
        match (self.link, self.suggestion) {
            (Some(link), _) if link.reason == Reason::Conflict => CONFLICT_PRIORITY + resolved_count,
            (Some(link), _) if self.is_uncertain() => resolved_count * (2.0 * (1.0 - link.confidence)).min(1.0),
            (None, Some(suggestion)) => resolved_count * SUGGESTION_PRIORITY_FACTOR * suggestion.confidence,
            _ => 0.0,
        }
    }
}

/// The link from a face to a mention of its story.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub mention_index: usize,
    pub confidence: f32,
    /// The probability of the link from this story alone.
    pub prior_probability: f32,
    pub reason: Reason,
    /// The number of other stories that show this person with a similar face.
    pub similar_story_count: u16,
}

/// The main evidence for a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// An editor confirmed the link.
    Confirmed,
    /// The caption gives the person's position.
    Cue,
    /// The face is similar to this person's faces in other stories.
    #[serde(rename = "likeness")]
    Similarity,
    /// The story's other names and faces are known to be somebody else, or absent.
    Elimination,
    /// Only the order and wording of the names and the prominence of the face support the link.
    Prior,
    /// The caption's cue and the archive's faces disagree.
    Conflict,
}

impl Reason {
    const ALL: [Reason; 6] =
        [Self::Confirmed, Self::Cue, Self::Similarity, Self::Elimination, Self::Prior, Self::Conflict];

    /// The value in JSON and in the database.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Cue => "cue",
            Self::Similarity => "likeness",
            Self::Elimination => "elimination",
            Self::Prior => "prior",
            Self::Conflict => "conflict",
        }
    }
}

impl FromStr for Reason {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let reason = Self::ALL.into_iter().find(|reason| reason.as_str() == text);
        reason.ok_or_else(|| format!("{text:?} is not a valid link reason"))
    }
}

impl TryFrom<String> for Reason {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// A person whom a face may show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub person: PersonId,
    pub confidence: f32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reason_has_one_text_form() {
        for reason in Reason::ALL {
            assert_eq!(serde_json::to_value(reason).unwrap(), reason.as_str());
            assert_eq!(reason.as_str().parse(), Ok(reason));
        }
    }
}
