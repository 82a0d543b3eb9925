//! The stored evidence for and against pairs of people being one.

use std::collections::HashSet;

use cutline_core::PersonId;
use cutline_linking::PersonPair;
use sqlx::PgExecutor;

use crate::{edits::EditKind, error::Result};

fn to_pairs<Pairs: FromIterator<PersonPair>>(rows: Vec<(i64, i64)>) -> Pairs {
    rows.into_iter().map(|(left, right)| PersonPair::new(PersonId(left), PersonId(right))).collect()
}

fn to_columns(pair: PersonPair) -> (i64, i64) {
    pair.ids().map(i64::from).into()
}

/// Pairs each person in a face cluster with the cluster's best supported person, in descending order of support.
pub async fn list_cluster_pairs(executor: impl PgExecutor<'_>, limit: usize) -> Result<Vec<PersonPair>> {
    let query = sqlx::query_as(
        "select person_id, main_person_id from (
             select person_id, support,
                 first_value(person_id) over (partition by cluster_id order by support desc, person_id) as main_person_id
             from pairs where p_name_given_face < 1) as shared
         where person_id <> main_person_id order by support desc, person_id limit $1",
    );
    Ok(to_pairs(query.bind(limit as i64).fetch_all(executor).await?))
}

/// Lists the pairs that an editor has dismissed or split, with merged people resolved.
pub async fn list_separated_pairs(executor: impl PgExecutor<'_>) -> Result<HashSet<PersonPair>> {
    let query = sqlx::query_as(
        "select current_person(person_id), current_person(other_person_id) from (
             select person_id, other_person_id from dismissed_duplicates
             union all
             select person_id, other_person_id from edits
             where kind = $1 and undone_at is null and num_nulls(person_id, other_person_id) = 0) as separated",
    );
    // Not cached, because a generic plan cannot use the partial index of splits.
    Ok(to_pairs(query.persistent(false).bind(EditKind::Split).fetch_all(executor).await?))
}

/// Returns those of `pairs` in which both people are mentioned and not erased, no external id differs, and no story
/// shows both or has both in its caption. A name that a decision has added is not in the caption.
pub async fn filter_mergeable_pairs(
    executor: impl PgExecutor<'_>,
    pairs: &[PersonPair],
) -> Result<HashSet<PersonPair>> {
    // The search for a shared story starts from the less mentioned person.
    let query = sqlx::query_as(
        "select minor.id, major.id from unnest($1, $2) as pair (left_id, right_id)
             join people as minor on minor.id = any(array[left_id, right_id])
             join people as major on major.id = left_id + right_id - minor.id
         where (minor.mention_count, minor.id) < (major.mention_count, major.id)
             and minor.erased_at is null and major.erased_at is null
             and (select true from mentions where person_id = minor.id limit 1)
             and (select true from mentions where person_id = major.id limit 1)
             and not exists (select from jsonb_each(minor.external_ids) where value <> major.external_ids -> key)
             and not exists (
                 select from mentions as own, lateral (
                     select is_from_decision from mentions
                     where person_id = major.id and story_key = own.story_key offset 0) as other
                 where own.person_id = minor.id and (
                     not (own.is_from_decision or other.is_from_decision)
                     or array(select person_id from faces where story_key = own.story_key) @> array[minor.id, major.id])
                 offset 0)",
    );
    let (left_ids, right_ids): (Vec<_>, Vec<_>) = pairs.iter().copied().map(to_columns).unzip();
    Ok(to_pairs(query.bind(left_ids).bind(right_ids).fetch_all(executor).await?))
}

pub async fn insert_dismissal(executor: impl PgExecutor<'_>, pair: PersonPair) -> Result<()> {
    let query = sqlx::query(
        "insert into dismissed_duplicates (person_id, other_person_id) values ($1, $2) on conflict do nothing",
    );
    let (lower_id, higher_id) = to_columns(pair);
    query.bind(lower_id).bind(higher_id).execute(executor).await?;
    Ok(())
}

/// Also deletes the dismissals of the people who have been merged into those of `pair`.
pub async fn delete_dismissals(executor: impl PgExecutor<'_>, pair: PersonPair) -> Result<()> {
    let query = sqlx::query(
        "delete from dismissed_duplicates
         where person_id in (select id from people where id in ($1, $2) or merged_into in ($1, $2))
             and array[current_person(person_id), current_person(other_person_id)] @> array[$1, $2]",
    );
    let (lower_id, higher_id) = to_columns(pair);
    query.bind(lower_id).bind(higher_id).execute(executor).await?;
    Ok(())
}
