//! Setting a person's display name, aliases and external ids.

use cutline_core::PersonId;
use itertools::{Itertools, chain};
use sqlx::types::Json;

use super::{
    aliases::{set_aliases, set_display_name},
    dto::{Person, PersonUpdate},
    editing::{finish_people_edit, lock_person, start_people_edit},
    external_ids::set_external_ids,
    queries::get_person,
    state::PeopleState,
};
use crate::{
    config::Limits,
    db::{Transaction, locks::PeopleExclusive},
    edits::{EditContext, EditId, EditKind, FieldChanges},
    error::Result,
};

pub async fn update_person(
    state: PeopleState,
    context: EditContext,
    (person_id, update): (PersonId, PersonUpdate),
) -> Result<EditId> {
    check_update(&state.limits, &update)?;
    let mut transaction = state.database.lock_people_exclusive().await?;
    let person_id = lock_person(&mut transaction, person_id, &context.if_match).await?;
    let before = get_person(transaction.connection(), person_id).await?;
    let own_edit_id = find_own_latest_update(&mut transaction, &context, person_id).await?;

    let edit_id = start_people_edit(&mut transaction, EditKind::Update, &context, person_id, None).await?;
    if let Some(aliases) = &update.aliases {
        // The previous display name remains an alias, since captions and searches still use it.
        set_aliases(&mut transaction, person_id, &chain(aliases, [&before.name]).collect_vec()).await?;
    }
    if let Some(name) = &update.name {
        set_display_name(&mut transaction, person_id, name).await?;
    }
    if let Some(external_ids) = &update.external_ids {
        set_external_ids(&mut transaction, person_id, &before.external_ids, external_ids).await?;
    }
    let changes = compare_fields(&before, &get_person(transaction.connection(), person_id).await?);
    if let Some(own_edit_id) = own_edit_id.filter(|_| changes.is_empty()) {
        // A repeated request. The transaction rolls back.
        return Ok(own_edit_id);
    }
    let query = sqlx::query("update edits set changes = $2 where id = $1");
    query.bind(edit_id).bind(Json(changes)).execute(transaction.connection()).await?;
    finish_people_edit(&mut transaction, edit_id).await?;
    transaction.commit_and_refresh(&state.gallery).await?;
    Ok(edit_id)
}

fn check_update(limits: &Limits, update: &PersonUpdate) -> Result<()> {
    limits.check_names(update.name.as_slice())?;
    limits.check_names(update.aliases.as_deref().unwrap_or_default())?;
    let Some(external_ids) = &update.external_ids else { return Ok(()) };
    limits.check_names(&external_ids.keys().cloned().collect_vec())?;
    external_ids.values().try_for_each(|id| limits.check_id(id))
}

/// Returns the person's latest update that is not undone, if the same key has made it.
async fn find_own_latest_update(
    transaction: &mut Transaction<PeopleExclusive>,
    context: &EditContext,
    person_id: PersonId,
) -> Result<Option<EditId>> {
    let query = sqlx::query_scalar(
        "select id from edits where key_name = $2
             and id = (select max(id) from edits where person_id = $1 and kind = 'update' and undone_at is null)",
    );
    Ok(query.bind(person_id.0).bind(&context.key_name).fetch_optional(transaction.connection()).await?)
}

fn compare_fields(before: &Person, after: &Person) -> FieldChanges {
    // The display names are left out of both lists, so that a rename is one change.
    let is_alias = |alias: &&String| **alias != before.name && **alias != after.name;
    let format_fields = |person: &Person| {
        let external_ids = person.external_ids.iter().map(|(system, id)| format!("{system}: {id}")).join(", ");
        [person.name.clone(), person.aliases.iter().filter(is_alias).join(", "), external_ids]
            .map(|text| Some(text).filter(|text| !text.is_empty()))
    };
    itertools::izip!(["name", "aliases", "external_ids"], format_fields(before), format_fields(after))
        .filter(|(_, before, after)| before != after)
        .map(|(field, before, after)| (field.into(), [before, after]))
        .collect()
}
