//! The API types of `/v1/duplicates`.

use cutline_linking::{DuplicateCandidate, DuplicateReason, get_survivor_key};
use serde::Serialize;
use utoipa::ToSchema;

use crate::people::Person;

/// Two people who may be one.
#[derive(Serialize, ToSchema)]
pub struct Duplicate {
    person: Person,
    /// The suggested survivor of a merge.
    into: Person,
    reason: DuplicateReason,
    /// The mean similarity of their faces; null if either has none.
    similarity: Option<f32>,
}

impl From<(DuplicateCandidate, [Person; 2])> for Duplicate {
    fn from((candidate, mut people): (DuplicateCandidate, [Person; 2])) -> Self {
        people.sort_by_key(|person| {
            get_survivor_key(person.id, &person.name, !person.external_ids.is_empty(), person.story_count)
        });
        let [person, into] = people;
        Self { person, into, reason: candidate.reason, similarity: candidate.similarity }
    }
}
