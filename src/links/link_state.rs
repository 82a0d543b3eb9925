//! How far a link can be trusted.

use cutline_linking::{Reason, SURE_CONFIDENCE};
use serde::Serialize;
use utoipa::ToSchema;

/// `sure` is a confidence of 0.9 or more; `confirmed` is an editor's decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = State)]
pub enum LinkState {
    Unsure,
    Sure,
    Confirmed,
}

impl LinkState {
    pub fn new(confidence: f32, reason: Reason) -> Self {
        match reason {
            Reason::Confirmed => Self::Confirmed,
            _ if confidence >= SURE_CONFIDENCE => Self::Sure,
            _ => Self::Unsure,
        }
    }
}
