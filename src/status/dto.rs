//! The API type of `/v1/status`.

use serde::Serialize;
use utoipa::ToSchema;

use super::queries::{ArchiveCounts, MAX_EXACT_COUNT};

#[derive(Serialize, ToSchema)]
pub struct ArchiveStatus {
    stories: i64,
    stories_waiting: i64,
    stories_failed: i64,
    /// The people whom at least one story mentions.
    people: i64,
    /// The changes that no learning run has processed yet.
    unlearned_changes: i64,
    /// `stories`, `people` and `unlearned_changes` are estimates if they are at least this number.
    estimated_from: i64,
}

impl From<ArchiveCounts> for ArchiveStatus {
    fn from(counts: ArchiveCounts) -> Self {
        Self {
            stories: counts.story_count,
            stories_waiting: counts.queued_story_count,
            stories_failed: counts.failed_story_count,
            people: counts.person_count,
            unlearned_changes: counts.pending_change_count,
            estimated_from: MAX_EXACT_COUNT,
        }
    }
}
