//! The API types of the feed endpoints.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::stories::Story;

#[derive(ToSchema)]
#[expect(dead_code, reason = "only describes the form in the OpenAPI document")]
pub(super) struct ItemForm {
    /// The ninjs or NewsML-G2 document.
    item: String,
    /// The photos. If there are several, each file name must equal the last segment of its rendition's `href`.
    #[schema(format = Binary)]
    image: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Delivery {
    /// One result for each picture and each withdrawal. An article without pictures has none.
    pub items: Vec<ItemResult>,
}

/// The result for one picture or withdrawal.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Receipt)]
pub(super) struct ItemResult {
    /// For a picture, this is the id of its story.
    id: String,
    outcome: ItemOutcome,
    /// The name of the rendition that was used.
    #[serde(skip_serializing_if = "Option::is_none")]
    rendition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    story: Option<Story>,
    /// The ids of the stories that a withdrawal deleted.
    #[serde(rename = "deleted", skip_serializing_if = "Option::is_none")]
    deleted_story_ids: Option<Vec<String>>,
}

/// `stale`: a newer version was already received, so nothing changed.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum ItemOutcome {
    Stored,
    Stale,
    Withdrawn,
}

impl ItemResult {
    pub fn stale(id: &str) -> Self {
        Self { id: id.into(), outcome: ItemOutcome::Stale, rendition: None, story: None, deleted_story_ids: None }
    }

    pub fn stored(id: &str, story: Story, rendition: Option<String>) -> Self {
        Self { outcome: ItemOutcome::Stored, story: Some(story), rendition, ..Self::stale(id) }
    }

    pub fn withdrawn(id: &str, deleted_story_ids: Vec<String>) -> Self {
        Self { outcome: ItemOutcome::Withdrawn, deleted_story_ids: Some(deleted_story_ids), ..Self::stale(id) }
    }
}

/// A major version of ninjs. The items conform to 1.6, 2.2 and 3.1.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[schema(as = Standard)]
pub(super) enum NinjsVersion {
    #[serde(rename = "1")]
    One,
    #[serde(rename = "2")]
    Two,
    #[default]
    #[serde(rename = "3")]
    Three,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct NinjsParams {
    /// The default is 3.
    #[param(inline)]
    pub version: Option<NinjsVersion>,
}
