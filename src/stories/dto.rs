//! The API types of a story.

use chrono::{DateTime, Utc};
use cutline_core::{ClusterId, FaceId, MentionId, PersonId, Position, Rect};
use cutline_linking::Reason;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    queries::{FaceDecision, FaceRow, LinkRow, MentionRow, StoryRow, SuggestionRow},
    records::StoryStatus,
};
use crate::{
    edits::format_story_etag,
    http::urls::{format_crop_url, format_story_url},
    links::LinkState,
};

/// A photo and its caption, with the names, the faces and the links between them.
#[derive(Debug, Serialize, ToSchema)]
pub struct Story {
    pub id: String,
    /// For `If-Match`. Edits and replacements change it, and learning runs do not.
    pub etag: String,
    pub status: StoryStatus,
    /// Why the analysis failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub caption: Option<String>,
    /// Whether `caption` is an editor's correction of the submitted one.
    pub is_caption_corrected: bool,
    /// The name under which the photo was submitted.
    pub file_name: Option<String>,
    /// The name of the key that first posted the story, `superdesk`, or the directory name of a hot folder.
    pub source: Option<String>,
    pub image: Image,
    pub names: Vec<StoryName>,
    /// Largest first.
    pub faces: Vec<StoryFace>,
    /// How many further faces, all smaller than those listed, the photo has.
    pub faces_left_out: i32,
    /// A name or face that is in no link is aligned to null.
    pub links: Vec<Link>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CaptionCorrection {
    /// The whole new caption.
    pub caption: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Image {
    /// In pixels, after EXIF orientation.
    pub width: i32,
    pub height: i32,
    pub url: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct StoryName {
    pub id: MentionId,
    /// The fullest form in the caption, or the name from the request, unchanged.
    pub text: String,
    /// Null for an erased person.
    pub person_id: Option<PersonId>,
    /// Each occurrence as `[start, end)`, in Unicode characters of the caption.
    pub spans: Vec<[u32; 2]>,
    /// `left`, `right`, `center`, `left:N`, `right:N`, `order:N` or `other`, if the caption has a position cue.
    #[schema(value_type = Option<String>)]
    pub position: Option<Position>,
    /// The probability, from the text alone, that the person is in the photo.
    #[serde(rename = "pictured")]
    pub picturedness: f32,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct StoryFace {
    pub id: FaceId,
    #[serde(rename = "box")]
    pub rect: Rect,
    /// The detector's confidence that this is a face.
    pub score: f32,
    /// The probability, from the image alone, that a caption would name this face.
    #[serde(rename = "named")]
    pub namedness: f32,
    /// Set by the next learning run at the latest, unless the face's quality is too low for recognition.
    pub cluster_id: Option<ClusterId>,
    pub url: String,
    /// The decision of an editor, or of a named region in the file.
    pub decision: Option<FaceDecision>,
    /// A known person whom the face resembles and the caption does not name. It is never a link.
    pub suggestion: Option<Match>,
}

/// A person whom a face resembles.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Match {
    pub person_id: PersonId,
    pub name: String,
    pub confidence: f32,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Link {
    pub face_id: FaceId,
    #[serde(rename = "name_id")]
    pub mention_id: MentionId,
    pub person_id: PersonId,
    /// The person's display name.
    pub name: String,
    /// The probability that the link is correct.
    pub confidence: f32,
    pub state: LinkState,
    pub reason: Reason,
    /// How many other stories have an exemplar of this person that is similar to this face.
    #[serde(rename = "like_stories")]
    pub similar_story_count: u16,
}

impl From<StoryRow> for Story {
    fn from(mut row: StoryRow) -> Self {
        let links = row.faces.iter_mut().filter_map(|face| Some(Link::new(face.id, face.link.take()?)));
        Self {
            links: links.sorted_by_key(|link| link.mention_id).collect(),
            image: Image { width: row.width, height: row.height, url: format_story_url(&row.id) + "/image" },
            id: row.id,
            etag: format_story_etag(row.key, row.revision),
            status: row.status,
            error: row.error,
            caption: row.caption,
            is_caption_corrected: row.is_caption_corrected,
            file_name: row.file_name,
            source: row.source,
            names: row.mentions.into_iter().map(StoryName::from).collect(),
            faces: row.faces.into_iter().map(StoryFace::from).collect(),
            faces_left_out: row.faces_left_out,
            created_at: row.created_at,
            updated_at: row.updated_at,
        }
    }
}

impl From<MentionRow> for StoryName {
    fn from(MentionRow { id, text, person_id, spans, position, picturedness }: MentionRow) -> Self {
        Self { id, text, person_id, spans, position, picturedness }
    }
}

impl From<FaceRow> for StoryFace {
    fn from(FaceRow { id, rect, score, namedness, cluster_id, decision, suggestion, .. }: FaceRow) -> Self {
        let suggestion =
            suggestion.map(|SuggestionRow { person_id, name, confidence }| Match { person_id, name, confidence });
        Self { id, rect, score, namedness, cluster_id, url: format_crop_url(id), decision, suggestion }
    }
}

impl Link {
    fn new(face_id: FaceId, row: LinkRow) -> Self {
        let LinkRow { mention_id, person_id, name, confidence, reason, similar_story_count } = row;
        let state = LinkState::new(confidence, reason);
        Self { face_id, mention_id, person_id, name, confidence, state, reason, similar_story_count }
    }
}
