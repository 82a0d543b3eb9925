//! The edit log, and what all edits share: preconditions and idempotency. The features make and undo the edits.

mod context;
mod dto;
mod execute;
mod log;
mod queries;
mod revisions;
mod routes;

pub use context::{EditContext, IdempotencyKeyHeader, IfMatchHeader};
pub use dto::Edit;
pub use execute::execute_edit;
pub use log::{FieldChanges, get_edit};
pub use queries::{EditId, EditKind, mark_undone, record_edit};
pub use revisions::{IfMatch, check_person_revision, format_person_etag, format_story_etag, update_story_revisions};
pub use routes::create_routes;
