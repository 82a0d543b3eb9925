//! Keeps editors from changing the people of a story while it is written. See `db::locks` for the protocol.

use cutline_core::{PersonId, StoryKey};
use sqlx::FromRow;

use crate::{
    db::{Transaction, locks::PeopleLocked, to_raw_ids},
    error::Result,
};

/// The state of some people, which no editor can change before the transaction ends.
pub struct LockedPeople(Vec<LockedPerson>);

#[derive(FromRow)]
struct LockedPerson {
    id: i64,
    merged_into: Option<i64>,
    is_deleted: bool,
    is_erased: bool,
}

impl LockedPeople {
    /// Follows a merge. Returns `None` for an unknown or deleted person.
    pub fn get_current_id(&self, person_id: PersonId) -> Option<PersonId> {
        self.find(person_id).map(|person| PersonId(person.merged_into.unwrap_or(person.id)))
    }

    /// As `get_current_id`, but also returns `None` for an erased person.
    pub fn get_visible_id(&self, person_id: PersonId) -> Option<PersonId> {
        self.get_current_id(person_id).filter(|&id| self.find(id).is_some_and(|person| !person.is_erased))
    }

    fn find(&self, person_id: PersonId) -> Option<&LockedPerson> {
        self.0.iter().find(|person| person.id == person_id.0 && !person.is_deleted)
    }
}

/// Locks the people, and those into whom they are merged. Returns `Error::PersonLocked` if an editor is changing one.
pub async fn share_people(
    transaction: &mut Transaction<impl PeopleLocked>,
    person_ids: &[PersonId],
) -> Result<LockedPeople> {
    let query = sqlx::query_as(
        "select id, merged_into, name = '' as is_deleted, erased_at is not null as is_erased from people
         where id = any($1 || array(select merged_into from people where id = any($1))) for key share nowait",
    );
    Ok(LockedPeople(query.bind(to_raw_ids(person_ids)).fetch_all(transaction.connection()).await?))
}

/// [`share_people`] for those whom the stories mention or suggest.
pub async fn share_people_of_stories(
    transaction: &mut Transaction<impl PeopleLocked>,
    story_keys: &[StoryKey],
) -> Result<()> {
    let query = sqlx::query(
        "select from people where id = any(array(
             select person_id from mentions where story_key = any($1)
             union select suggested_person_id from faces where story_key = any($1)))
         for key share nowait",
    );
    query.bind(to_raw_ids(story_keys)).execute(transaction.connection()).await?;
    Ok(())
}
