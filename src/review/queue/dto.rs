//! The API types of the review queue.

use chrono::{DateTime, Utc};
use cutline_core::{FaceId, PersonId};
use cutline_linking::Reason;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::queries::QuestionRow;
use crate::{edits::format_story_etag, http::urls::format_crop_url};

/// An item of the review queue: does this face belong to this person?
#[derive(Debug, Serialize, ToSchema)]
pub struct Question {
    face_id: FaceId,
    story_id: String,
    /// The story's `ETag`, for the `If-Match` of the answer.
    story_etag: String,
    url: String,
    person_id: PersonId,
    name: String,
    confidence: f32,
    /// Null if the person is suggested, not linked.
    reason: Option<Reason>,
    /// The priority: about how many faces a decision would resolve, plus 1,000 for a conflict.
    #[serde(rename = "worth")]
    review_priority: f32,
}

impl From<QuestionRow> for Question {
    fn from(row: QuestionRow) -> Self {
        Self {
            face_id: row.face_id,
            story_id: row.story_id,
            story_etag: format_story_etag(row.story_key, row.story_revision),
            url: format_crop_url(row.face_id),
            person_id: row.person_id,
            name: row.name,
            confidence: row.confidence,
            reason: row.reason.and_then(|reason| reason.parse().ok()),
            review_priority: row.review_priority,
        }
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct QuestionFilter {
    /// The person whom the question is about.
    pub person_id: Option<PersonId>,
    /// The story was added at or after this time.
    pub added_after: Option<DateTime<Utc>>,
    /// The story was added before this time.
    pub added_before: Option<DateTime<Utc>>,
    /// The story's source; `GET /v1/sources` lists them.
    pub source: Option<String>,
}

/// `person_id`, `added_after`, `added_before` and `source` are the filters of `GET /v1/review`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NextQuestionRequest {
    /// A random string that identifies one editor's session, such as one browser tab.
    #[schema(min_length = 1, max_length = 255)]
    pub session: String,
    /// The preferred face, if it is a question that no other session has. The filters and `skip` do not apply to it.
    pub face_id: Option<FaceId>,
    /// Faces to leave out, together with the other frames of their shoots.
    #[serde(default, rename = "skip")]
    #[schema(max_items = 10_000)]
    pub skipped_face_ids: Vec<FaceId>,
    pub person_id: Option<PersonId>,
    pub added_after: Option<DateTime<Utc>>,
    pub added_before: Option<DateTime<Utc>>,
    pub source: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct NextQuestion {
    /// Null if no question is available.
    pub question: Option<Question>,
    /// The questions that follow. They are not reserved.
    pub upcoming: Vec<Question>,
    /// The number of stories with questions that are left out because other sessions have reserved them.
    pub reserved_count: i64,
}

#[derive(Serialize, ToSchema)]
pub struct SourceList {
    pub items: Vec<String>,
}
