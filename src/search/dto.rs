//! The API types of searches.

use cutline_core::{FaceId, PersonId, Position, Rect};
use cutline_linking::{FaceSearch, GraphKind, Reason, SearchMethod};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::queries::FaceRow;
use crate::{
    edits::format_story_etag,
    error::{Error, Result},
    http::urls::format_crop_url,
    links::LinkState,
    stories::Match,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FaceFilter {
    /// A name or part of one. Case, accents and word order are ignored, and a title or a typo is tolerated.
    pub name: Option<String>,
    pub person_id: Option<PersonId>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SearchParams {
    /// Ignores the links, and finds the densest component among the 3,000 newest faces of the stories that mention the
    /// person. `confidence` is then a face's mean similarity to the other results.
    #[param(inline)]
    method: Option<SearchMethod>,
    /// With `method`: how similarities become edges.
    #[param(inline)]
    graph: Option<GraphKind>,
    /// For the epsilon and linear graphs: the minimum similarity of an edge.
    #[param(minimum = 0, maximum = 0.99)]
    epsilon: Option<f32>,
    /// For the knn graph: the number of neighbours of a face. The default depends on the number of stories.
    #[param(minimum = 1, maximum = 3000)]
    k: Option<u32>,
}

impl SearchParams {
    /// Returns `None` if no parameter is set.
    pub fn to_search(&self) -> Result<Option<FaceSearch>> {
        match *self {
            Self { method: Some(method), graph, epsilon, k } => {
                FaceSearch::new(method, graph, epsilon, k).map(Some).map_err(Error::Invalid)
            }
            Self { graph: None, epsilon: None, k: None, .. } => Ok(None),
            _ => Err(Error::Invalid("`graph`, `epsilon` and `k` are parameters of a search; give `method` too".into())),
        }
    }
}

/// A face that is linked to a person.
#[derive(Serialize, ToSchema)]
pub struct PersonFace {
    id: FaceId,
    story_id: String,
    /// The story's `ETag`, for the `If-Match` of a decision.
    story_etag: String,
    #[serde(rename = "box")]
    rect: Rect,
    url: String,
    person_id: PersonId,
    /// The person's display name.
    name: String,
    confidence: f32,
    state: LinkState,
    reason: Reason,
}

impl From<FaceRow> for PersonFace {
    fn from(row: FaceRow) -> Self {
        let FaceRow { id, story_key, story_id, story_revision, rect, person_id, name, confidence, reason } = row;
        let story_etag = format_story_etag(story_key, story_revision);
        let (url, state) = (format_crop_url(id), LinkState::new(confidence, reason));
        Self { id, story_id, story_etag, rect, url, person_id, name, confidence, state, reason }
    }
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the form in the OpenAPI document")]
pub struct PhotoForm {
    #[schema(format = Binary, content_media_type = "application/octet-stream")]
    image: String,
}

#[derive(Serialize, ToSchema)]
pub struct Identification {
    /// Largest first.
    pub faces: Vec<IdentifiedFace>,
    /// The number of further, smaller faces in the photo.
    #[serde(rename = "faces_left_out")]
    pub omitted_face_count: usize,
}

#[derive(Serialize, ToSchema)]
pub struct IdentifiedFace {
    #[serde(rename = "box")]
    pub rect: Rect,
    /// The detector's confidence that this is a face.
    pub score: f32,
    /// Null if the face more probably belongs to an unknown person.
    #[serde(rename = "match")]
    pub best_match: Option<Match>,
    /// Most probable first.
    pub candidates: Vec<Match>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Text)]
pub struct IllustrationRequest {
    pub text: String,
    /// The maximum number of faces for each name.
    #[schema(minimum = 1, maximum = 200, default = 5)]
    pub limit: Option<i64>,
}

#[derive(Serialize, ToSchema)]
pub struct Illustration {
    pub names: Vec<IllustratedName>,
}

/// A name with the fields that it has in a story, and the archive's best faces for it.
#[derive(Serialize, ToSchema)]
pub struct IllustratedName {
    pub text: String,
    /// Null for a name that is not in the archive.
    pub person_id: Option<PersonId>,
    pub spans: Vec<[u32; 2]>,
    #[schema(value_type = Option<String>)]
    pub position: Option<Position>,
    #[serde(rename = "pictured")]
    pub picturedness: f32,
    pub faces: Vec<PersonFace>,
}
