//! The report of a finished run. It is stored as JSON, and the API returns that document unchanged.

use cutline_linking::StoryPrediction;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// False for an incremental run, whose counts cover only the stories that it read.
    #[serde(rename = "whole")]
    pub is_full: bool,
    /// The method's objective after each iteration.
    pub log_likelihood: Vec<f64>,
    #[serde(rename = "stories")]
    pub story_count: usize,
    #[serde(rename = "names")]
    pub mention_count: usize,
    #[serde(rename = "faces")]
    pub face_count: usize,
    #[serde(rename = "links")]
    pub link_count: usize,
    #[serde(rename = "people")]
    pub person_count: usize,
    #[serde(rename = "face_clusters")]
    pub cluster_count: usize,
    /// The number of stories in which anything changed.
    #[serde(rename = "stories_rewritten")]
    pub rewritten_story_count: usize,
    pub seconds: f64,
}

impl Report {
    /// The caller sets `is_full`, `rewritten_story_count` and `seconds`.
    pub(super) fn from_predictions(predictions: &[StoryPrediction], log_likelihood: Vec<f64>) -> Self {
        let people = predictions.iter().flat_map(|prediction| &prediction.people);
        let faces = predictions.iter().flat_map(|prediction| &prediction.faces);
        Self {
            is_full: false,
            log_likelihood,
            story_count: predictions.len(),
            mention_count: people.clone().count(),
            face_count: faces.clone().count(),
            link_count: faces.clone().filter(|face| face.link.is_some()).count(),
            person_count: people.unique().count(),
            cluster_count: faces.filter_map(|face| face.cluster).unique().count(),
            rewritten_story_count: 0,
            seconds: 0.0,
        }
    }
}
