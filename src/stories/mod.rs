//! Stories: ingesting, reading, correcting and deleting them, and serving their photos.

mod analysis_job;
mod captions;
mod delete;
mod download_routes;
mod downloads;
mod dto;
mod file_decisions;
mod file_name;
mod ingest;
mod queries;
mod records;
mod retry;
mod routes;
mod save_analysis;
mod submission;
mod upload;
mod upsert;
mod write_permits;

pub use analysis_job::AnalysisWorker;
pub use captions::undo_caption_correction;
pub use delete::delete_story;
pub use download_routes::create_download_routes;
pub use downloads::Downloads;
pub use dto::{Match, Story};
pub use ingest::{Ingest, Precondition, ResponseMode};
pub use queries::{StoryRow, get_story, list_stories_of_person};
pub use records::{AnalyzeStoryJob, StoryRecord, StoryStatus, find_story_record, get_story_record, requeue_story};
pub use routes::{create_routes, get_response_mode};
pub use submission::{MAX_SIDECAR_BYTES, Submission};
pub use upload::read_submission;
pub use upsert::{OUTCOME_HEADER, StoreOutcome};
pub use write_permits::WritePermits;
