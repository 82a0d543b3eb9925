//! Reading people.

use cutline_core::PersonId;
use sqlx::PgExecutor;

use super::{dto::Person, rows::PersonRow};
use crate::{
    db::{Database, Transaction, locks::PeopleLocked, to_raw_ids},
    error::{Error, Result},
    links::{resolve_person, share_people},
};

/// Counting is slow for a person with more mentions than this, so the last learning run's counts are used instead.
const MAX_MENTIONS_FOR_EXACT_COUNTS: i32 = 2_000;

/// `$1` is `MAX_MENTIONS_FOR_EXACT_COUNTS`.
macro_rules! select_people {
    ($clauses:literal) => {
        concat!(
            "select id, revision, name, external_ids, mention_count,
                 (select mention_count from archive) as total_mention_count,
                 array(select text from aliases where person_id = people.id and text <> name and not is_removed
                       order by text) as aliases,
                 case when mention_count > $1 then mention_count
                      else (select count(distinct story_key) from mentions where person_id = people.id)
                 end as story_count,
                 case when mention_count > $1 then pictured_count::bigint
                      else (select count(*) from faces where person_id = people.id)
                 end as face_count,
                 (select id from faces where person_id = people.id
                  order by confidence desc, id desc limit 1) as best_face_id
             from people ",
            $clauses
        )
    };
}

/// Returns the people in the order of `person_ids`. Does not resolve merges.
pub async fn get_people(executor: impl PgExecutor<'_>, person_ids: &[PersonId]) -> Result<Vec<Person>> {
    let query = sqlx::query_as(select_people!("where id = any($2) order by array_position($2, id)"));
    let query = query.bind(MAX_MENTIONS_FOR_EXACT_COUNTS).bind(to_raw_ids(person_ids));
    let rows: Vec<PersonRow> = query.fetch_all(executor).await?;
    Ok(rows.into_iter().map(Person::from).collect())
}

/// Lists the people that a story mentions, in descending order of `(mention_count, id)`, starting below `after`.
pub async fn list_people(
    executor: impl PgExecutor<'_>,
    after: Option<(i32, PersonId)>,
    limit: i64,
) -> Result<Vec<PersonRow>> {
    let (mention_count, person_id) = after.unwrap_or((i32::MAX, PersonId(0)));
    let query = sqlx::query_as(select_people!(
        "where merged_into is null and (mention_count, id) < ($2, $3) and erased_at is null
             and exists (select from mentions where person_id = people.id)
         order by mention_count desc, id desc limit $4"
    ));
    let query = query.bind(MAX_MENTIONS_FOR_EXACT_COUNTS).bind(mention_count).bind(person_id.0).bind(limit);
    Ok(query.fetch_all(executor).await?)
}

pub async fn get_person(executor: impl PgExecutor<'_>, person_id: PersonId) -> Result<Person> {
    get_people(executor, &[person_id]).await?.pop().ok_or_else(|| Error::person_not_found(person_id))
}

pub async fn get_display_name(executor: impl PgExecutor<'_>, person_id: PersonId) -> Result<String> {
    Ok(sqlx::query_scalar("select name from people where id = $1").bind(person_id.0).fetch_one(executor).await?)
}

/// Resolves merges. Returns `Error::NotFound` if the person is unknown, erased or deleted.
pub async fn get_current_person_id(database: &Database, person_id: PersonId) -> Result<PersonId> {
    resolve_person(database.pool(), person_id).await?.ok_or_else(|| Error::person_not_found(person_id))
}

/// [`get_current_person_id`] under a lock, so that no editor merges or erases the person before the commit.
pub async fn require_person(transaction: &mut Transaction<impl PeopleLocked>, person_id: PersonId) -> Result<PersonId> {
    let people = share_people(transaction, &[person_id]).await?;
    people.get_visible_id(person_id).ok_or_else(|| Error::person_not_found(person_id))
}
