//! Withdraws a name that an editor has typed for a face, once no decision is left to support it.

use cutline_core::PersonId;

use crate::{
    db::{Transaction, locks::PeopleShared, to_raw_ids, to_typed_ids},
    error::Result,
    links::emit_link_events_for_people,
};

/// Stories that have only a surname may have followed the named face, and would keep the name for each other. Those of
/// `person_ids` whom no decision or change refers to are therefore no longer curated, and take their captions' name.
pub async fn withdraw_typed_names(transaction: &mut Transaction<PeopleShared>, person_ids: &[PersonId]) -> Result<()> {
    let query = sqlx::query_scalar(
        "with withdrawn as (
             update people set is_curated = false, name = coalesce((
                 select text from mentions where person_id = people.id
                 group by text order by text = people.name desc, count(*) desc, text limit 1), name)
             where id = any($1) and is_curated and erased_at is null
                 and not exists (select from decisions where person_id = people.id)
                 and not exists (
                     select from edits where people.id in (person_id, other_person_id) and undone_at is null
                         and kind in ('update', 'merge', 'split'))
             returning id, name),
         own_aliases as (
             select normalized_name, id, text = name or exists (
                 select from mentions where (person_id, text) = (withdrawn.id, aliases.text)) as is_used
             from withdrawn join aliases on person_id = id),
         deleted as (
             delete from aliases where (normalized_name, person_id) in (select normalized_name, id from own_aliases where not is_used)),
         unconfirmed as (
             update aliases set is_editor_confirmed = false
             where (normalized_name, person_id) in (select normalized_name, id from own_aliases where is_used))
         select id from withdrawn",
    );
    let withdrawn_ids = to_typed_ids(query.bind(to_raw_ids(person_ids)).fetch_all(transaction.connection()).await?);
    transaction.invalidate_people(&withdrawn_ids);
    emit_link_events_for_people(transaction, &withdrawn_ids).await
}
