//! Decides whom a name means. No other code does.
//!
//! | caller | function |
//! |---|---|
//! | ingest, and every E-step | [`resolve_mention`] |
//! | an editor's or a file's name for a face | [`resolve_typed_name`], [`resolve_region_name`] |
//! | a confirmed face, a split, and an undo | [`match_confirmed_face`], [`is_name_of_split_person`], [`fits_better`] |
//! | a search, `illustrate`, and the list of likely duplicates | [`lookup`], [`duplicates`] |
//! | a full run | [`assign_initial_people`], [`split_and_merge_people`], [`find_merges`] |
//!
//! A full run starts from the stored people, so that an id keeps its meaning. Once faces are linked, it splits a
//! person with several faces into namesakes, and merges names that share a face. `docs/people.md` lists the invariants.

mod appearance;
mod assignments;
mod decisions;
pub mod duplicates;
pub mod lookup;
mod merge;
mod person_ids;
mod resolve;
mod spelling;
mod split;

pub use self::{
    appearance::LinkedFace,
    assignments::{PersonAssignments, assign_initial_people, build_name_gallery, update_single_word_defaults},
    decisions::{ConfirmedPerson, MentionMatch, fits_better, is_name_of_split_person, match_confirmed_face},
    person_ids::{MergedPerson, find_merges, find_origins, is_provisional, match_stored_ids, release_outdated_ids},
    resolve::{resolve_mention, resolve_region_name, resolve_typed_name},
    split::split_and_merge_people,
};
