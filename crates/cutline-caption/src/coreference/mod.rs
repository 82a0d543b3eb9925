//! Coreference resolution: which names and pronouns in one caption refer to the same person.

mod gender;
mod name_form;
mod people;
mod pronouns;

pub use name_form::NameForm;
pub use people::{Person, resolve_people};
pub use pronouns::resolve_pronouns;
