//! The API types of runs, pairs and alignments.

use chrono::{DateTime, Utc};
use cutline_core::{ClusterId, FaceId, MentionId, PersonId};
use cutline_linking::{MethodOptions, Scheme};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    pairs::PairRow,
    queries::{RunId, RunRow, RunStatus},
    report::Report,
};
use crate::links::statistics::compute_name_probability;

#[derive(Serialize, ToSchema)]
pub struct Run {
    id: RunId,
    status: RunStatus,
    /// Whether the service started the run without a request.
    #[serde(rename = "periodic")]
    is_periodic: bool,
    /// Includes the default values.
    settings: MethodOptions,
    /// Null until the run is done.
    report: Option<Report>,
    error: Option<String>,
    created_at: DateTime<Utc>,
    started_at: Option<DateTime<Utc>>,
    finished_at: Option<DateTime<Utc>>,
}

impl From<RunRow> for Run {
    fn from(row: RunRow) -> Self {
        let RunRow { id, status, is_periodic, settings, report, error, created_at, started_at, finished_at } = row;
        Self { id, status, is_periodic, settings, report, error, created_at, started_at, finished_at }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PairParams {
    pub person_id: Option<PersonId>,
    pub cluster_id: Option<ClusterId>,
    /// The minimum of both P(f|n) and P(n|f).
    #[param(minimum = 0, maximum = 1)]
    pub min_probability: Option<f32>,
    /// The minimum `support`.
    #[param(minimum = 0)]
    pub min_support: Option<f32>,
}

#[derive(Serialize, ToSchema)]
pub struct Pair {
    person_id: PersonId,
    name: String,
    cluster_id: ClusterId,
    p_face_given_name: f32,
    p_name_given_face: f32,
    /// P(f|n) times P(n).
    p_joint: f32,
    /// The expected number of correct links between the person and the cluster: the sum of their confidences.
    support: f32,
}

impl From<PairRow> for Pair {
    fn from(row: PairRow) -> Self {
        Self {
            person_id: row.person_id,
            name: row.name,
            cluster_id: row.cluster_id,
            p_face_given_name: row.p_face_given_name,
            p_name_given_face: row.p_name_given_face,
            p_joint: row.p_face_given_name * compute_name_probability(row.mention_count, row.total_mention_count),
            support: row.support,
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AlignmentParams {
    /// The default is `joint`.
    #[param(inline)]
    pub scheme: Option<Scheme>,
}

#[derive(Serialize, ToSchema)]
pub struct Alignment {
    pub story_id: String,
    pub scheme: Scheme,
    /// False until a learning run has read the story. Until then, the story's own links replace the learned tables.
    #[serde(rename = "learned")]
    pub is_learned: bool,
    /// `faces_to_names` lists every name once, `names_to_faces` every face, and the other schemes both.
    pub links: Vec<AlignedLink>,
}

#[derive(Serialize, ToSchema)]
pub struct AlignedLink {
    /// Null for the null face.
    pub face_id: Option<FaceId>,
    /// Null for the null name, as are `person_id` and `name`.
    #[serde(rename = "name_id")]
    pub mention_id: Option<MentionId>,
    pub person_id: Option<PersonId>,
    /// As written in the caption.
    pub name: Option<String>,
    /// The link's probability under the scheme's own likelihood.
    pub confidence: f32,
}
