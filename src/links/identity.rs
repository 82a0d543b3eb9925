//! Stores the people and aliases that `cutline_linking` has resolved names to.

use cutline_core::{NormalizedName, PersonId};
use sqlx::PgExecutor;

use super::person_locks::share_people;
use crate::{
    db::{Transaction, locks::PeopleLocked},
    error::Result,
};

/// Follows a merge to the person's current id. Returns `None` for an unknown, erased or deleted person.
pub async fn resolve_person(executor: impl PgExecutor<'_>, person_id: PersonId) -> Result<Option<PersonId>> {
    let query =
        sqlx::query_scalar("select id from people where id = current_person($1) and erased_at is null and name <> ''");
    Ok(query.bind(person_id.0).fetch_optional(executor).await?.map(PersonId))
}

/// Returns the current id of `resolved_id`, whom the gallery has found for `name`. If there is none, or the gallery is
/// outdated and the person deleted, returns [`get_or_create_person`].
pub async fn get_resolved_or_new_person(
    transaction: &mut Transaction<impl PeopleLocked>,
    resolved_id: Option<PersonId>,
    name: &str,
) -> Result<PersonId> {
    let people = share_people(transaction, resolved_id.as_slice()).await?;
    match resolved_id.and_then(|person_id| people.get_current_id(person_id)) {
        Some(person_id) => Ok(person_id),
        None => get_or_create_person(transaction, name).await,
    }
}

/// Returns the default person for `name`, and creates one if there is none.
///
/// To avoid deadlocks, a transaction must process several names in the order of their normalised forms.
pub async fn get_or_create_person(transaction: &mut Transaction<impl PeopleLocked>, name: &str) -> Result<PersonId> {
    let normalized = NormalizedName::new(name);
    // The alias is inserted first, so that of two concurrent transactions with a new name, only one creates the person.
    let upsert = sqlx::query_scalar(
        "with reserved as (select nextval(pg_get_serial_sequence('people', 'id')) as id),
         alias as (
             insert into aliases (normalized_name, person_id, text, search_text, is_default)
             select $1, id, $2, $3, true from reserved
             on conflict (normalized_name) where is_default do update set is_default = true returning person_id),
         created as (
             insert into people (id, name) overriding system value
             select id, $2 from reserved join alias on person_id = id)
         select person_id from alias",
    );
    let upsert = upsert.bind(normalized.as_str()).bind(name.trim()).bind(normalized.to_search_key());
    let person_id = PersonId(upsert.fetch_one(transaction.connection()).await?);
    Ok(share_people(transaction, &[person_id]).await?.get_current_id(person_id).unwrap_or(person_id))
}

pub async fn add_alias(
    transaction: &mut Transaction<impl PeopleLocked>,
    person_id: PersonId,
    name: &str,
) -> Result<()> {
    let normalized = NormalizedName::new(name);
    // A bare surname could refer to somebody else next time, so only a full name becomes a default.
    let is_default = !normalized.is_single_word();
    let insert = sqlx::query(
        "insert into aliases (normalized_name, person_id, text, search_text, is_default) values ($1, $2, $3, $4, $5)
         on conflict do nothing",
    );
    let insert = insert.bind(normalized.as_str()).bind(person_id.0).bind(name.trim());
    insert.bind(normalized.to_search_key()).bind(is_default).execute(transaction.connection()).await?;
    Ok(())
}
