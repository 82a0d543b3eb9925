//! The API types of `/v1/people`.

use std::collections::BTreeMap;

use cutline_core::{FaceId, PersonId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::rows::PersonRow;
use crate::{edits::format_person_etag, http::urls::format_crop_url, links::statistics::compute_name_probability};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Person {
    pub id: PersonId,
    /// The `ETag` of `GET /v1/people/{id}`, for `If-Match`.
    pub etag: String,
    /// The display name.
    pub name: String,
    /// The other forms of the name that captions use.
    pub aliases: Vec<String>,
    /// Ids in other systems, such as `{"wikidata": "Q42"}`.
    pub external_ids: BTreeMap<String, String>,
    /// The number of stories that mention the person. Above 2,000, the number of mentions at the last learning run.
    #[serde(rename = "stories")]
    pub story_count: i64,
    /// The number of faces linked to the person. Above 2,000 stories, the last learning run's estimate.
    #[serde(rename = "faces")]
    pub face_count: i64,
    /// The crop of the face with the highest confidence.
    pub face_url: Option<String>,
    /// P(n): the person's share of all mentions at the last learning run.
    pub p_name: f32,
}

impl From<PersonRow> for Person {
    fn from(row: PersonRow) -> Self {
        Self {
            id: row.id,
            etag: format_person_etag(row.id, row.revision),
            name: row.name,
            aliases: row.aliases,
            external_ids: row.external_ids,
            story_count: row.story_count,
            face_count: row.face_count,
            face_url: row.best_face_id.map(FaceId).map(format_crop_url),
            p_name: compute_name_probability(row.mention_count, row.total_mention_count),
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PeopleFilter {
    /// A full or partial name. Case, accents and word order are ignored, and a title or a typo is tolerated.
    pub name: Option<String>,
}

/// Each field that is present replaces the stored value.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PersonUpdate {
    /// The display name. The previous one remains an alias.
    pub name: Option<String>,
    /// An alias that is left out stays removed, even if captions use it.
    pub aliases: Option<Vec<String>>,
    /// Ids in other systems, such as `{"wikidata": "Q42"}`. No other person may have one of them.
    pub external_ids: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Merge)]
pub struct MergeRequest {
    #[serde(rename = "into")]
    pub target_id: PersonId,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Split)]
pub struct SplitRequest {
    pub face_ids: Vec<FaceId>,
    /// The new person's name. Defaults to that of the original person.
    pub name: Option<String>,
    /// Creates the person even if a third person has `name`.
    #[serde(default)]
    pub allow_namesake: bool,
}
