//! The stored links, and the bridge to `cutline_linking`: loads stories as its input, and writes its predictions.
//! Ingest, editors' changes and learning runs all change links through this module.

mod changes;
mod corpus;
mod decisions;
mod erased_faces;
mod identity;
mod link_state;
mod mention_changes;
mod person_locks;
mod plan;
mod predictions;
mod relink;
pub mod statistics;
mod story_rows;

pub use changes::{emit_link_events, emit_link_events_for_people, record_story_change};
pub use corpus::{Corpus, filter_analyzed_stories, list_analyzed_stories, list_pending_stories, load_corpus};
pub use decisions::{FaceAssignment, insert_decisions, lock_faces};
pub use erased_faces::erase_faces;
pub use identity::{get_resolved_or_new_person, resolve_person};
pub use link_state::LinkState;
pub use person_locks::{share_people, share_people_of_stories};
pub use predictions::{StoredStory, write_predictions};
pub use relink::{link_story, relink_changed_stories, relink_stories};
