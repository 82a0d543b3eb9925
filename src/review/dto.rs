//! The API types of clusters and decisions.

use cutline_core::{ClusterId, FaceId, PersonId};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use super::{
    decide::{FaceDecisions, Identity, OtherFaces},
    queries::ClusterRow,
};
use crate::{
    error::{Error, Result},
    http::urls::format_crop_url,
    links::FaceAssignment,
};

/// Bounds the time for which one decision locks stories.
const MAX_BULK_FACES: usize = 500;

#[derive(Debug, Serialize, ToSchema)]
pub struct Cluster {
    pub id: ClusterId,
    /// The number of faces at the last learning run.
    #[serde(rename = "faces")]
    pub face_count: i32,
    pub samples: Vec<Sample>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Sample {
    pub id: FaceId,
    pub story_id: String,
    pub url: String,
}

impl From<ClusterRow> for Cluster {
    fn from(row: ClusterRow) -> Self {
        let to_sample = |(id, story_id)| Sample { id: FaceId(id), story_id, url: format_crop_url(FaceId(id)) };
        Self { id: row.id, face_count: row.face_count, samples: row.samples.into_iter().map(to_sample).collect() }
    }
}

/// Exactly one of `person_id` and `name` is required.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Decision)]
pub struct DecisionRequest {
    /// Null rejects the face: it is none of the people that its story mentions.
    #[serde(default, deserialize_with = "deserialize_present")]
    #[schema(value_type = Option<PersonId>)]
    person_id: Option<Option<PersonId>>,
    /// The name of a known person. An unknown name creates a person.
    name: Option<String>,
    /// Required if another face of the photo is confirmed as the person.
    other_faces: Option<OtherFaces>,
}

/// Exactly one of `person_id`, `name` and `not_person_id` is required.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Decisions)]
pub struct BulkDecisionRequest {
    #[schema(min_items = 1, max_items = 500)]
    face_ids: Vec<FaceId>,
    person_id: Option<PersonId>,
    /// The name of a known person. An unknown name creates a person.
    name: Option<String>,
    /// The faces are not this person. They may still be linked to another name of their story.
    not_person_id: Option<PersonId>,
    /// Required if another face of one of the photos is confirmed as the person.
    other_faces: Option<OtherFaces>,
}

/// Distinguishes a null from a missing field, so that `{}` does not reject a face.
fn deserialize_present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<PersonId>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

impl DecisionRequest {
    pub fn into_decisions(self, face_id: FaceId) -> Result<FaceDecisions> {
        Ok(FaceDecisions {
            face_ids: vec![face_id],
            other_faces: self.other_faces,
            assignment: self.into_assignment()?,
        })
    }

    pub fn into_assignment(self) -> Result<FaceAssignment<Identity>> {
        match (self.person_id, self.name) {
            (Some(Some(person_id)), None) => Ok(FaceAssignment::Person(Identity::PersonId(person_id))),
            (Some(None), None) => Ok(FaceAssignment::Nobody),
            (None, Some(name)) => Ok(FaceAssignment::Person(Identity::Name(name))),
            _ => {
                Err(Error::Invalid("give one of `person_id` and `name`; a `person_id` of null rejects the face".into()))
            }
        }
    }
}

impl BulkDecisionRequest {
    pub fn into_decisions(self) -> Result<FaceDecisions> {
        let Self { face_ids, person_id, name, not_person_id, other_faces } = self;
        if !(1..=MAX_BULK_FACES).contains(&face_ids.len()) {
            return Err(Error::Invalid(format!("`face_ids` has {} ids; give 1 to {MAX_BULK_FACES}", face_ids.len())));
        }
        let assignment = match (person_id, name, not_person_id) {
            (Some(person_id), None, None) => FaceAssignment::Person(Identity::PersonId(person_id)),
            (None, Some(name), None) => FaceAssignment::Person(Identity::Name(name)),
            (None, None, Some(person_id)) => FaceAssignment::Not(person_id),
            _ => return Err(Error::Invalid("give one of `person_id`, `name` and `not_person_id`".into())),
        };
        Ok(FaceDecisions { face_ids, assignment, other_faces })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_assignment(json: &str) -> Result<FaceAssignment<Identity>> {
        serde_json::from_str::<DecisionRequest>(json).unwrap().into_assignment()
    }

    #[test]
    fn null_person_id_is_a_rejection() {
        assert!(matches!(parse_assignment(r#"{"person_id": null}"#), Ok(FaceAssignment::Nobody)));
    }

    #[test]
    fn decision_requires_exactly_one_field() {
        for json in ["{}", r#"{"person_id": 1, "name": "Ana Voss"}"#, r#"{"person_id": null, "name": "Ana Voss"}"#] {
            assert!(matches!(parse_assignment(json), Err(Error::Invalid(_))), "{json}");
        }
    }
}
