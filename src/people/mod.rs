//! People: listing and searching them, editors' changes to them, and the cleanup after a learning run.

mod aliases;
mod cleanup;
mod dto;
pub mod duplicates;
mod editing;
mod external_ids;
mod merge;
mod queries;
mod restore;
mod restore_mentions;
mod routes;
mod rows;
mod search;
mod split;
mod state;
mod typed_names;
mod update;

pub use cleanup::clean_up_people;
pub use dto::Person;
pub(crate) use editing::{
    finish_people_edit, lock_person, lock_stories_of_person, mark_curated, recount_pairs_of_people,
};
pub(crate) use queries::require_person;
pub use queries::{get_current_person_id, get_people};
pub(crate) use restore::restore_people;
pub use routes::create_routes;
pub use search::{find_people_by_name, search_people};
pub use state::PeopleState;
pub(crate) use typed_names::withdraw_typed_names;
