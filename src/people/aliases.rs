//! The names that editors give to a person, which learning runs keep.

use cutline_core::{NormalizedName, PersonId};
use itertools::Itertools;

use crate::{
    db::{Transaction, locks::PeopleExclusive},
    error::Result,
};

/// Also adds `name` as an alias.
pub async fn set_display_name(
    transaction: &mut Transaction<PeopleExclusive>,
    person_id: PersonId,
    name: &str,
) -> Result<()> {
    let query = sqlx::query("update people set name = $2 where id = $1");
    query.bind(person_id.0).bind(name.trim()).execute(transaction.connection()).await?;
    confirm_alias(transaction, person_id, name).await
}

/// Confirms `aliases`, and removes all others. Of two forms of one name, the later is stored.
pub async fn set_aliases(
    transaction: &mut Transaction<PeopleExclusive>,
    person_id: PersonId,
    aliases: &[&String],
) -> Result<()> {
    let names = aliases.iter().map(|text| NormalizedName::new(text).as_str().to_owned()).collect_vec();
    let remove = sqlx::query_scalar(
        "update aliases set is_removed = true, is_editor_confirmed = true, is_default = false
         where person_id = $1 and normalized_name <> all($2) returning normalized_name",
    );
    let removed_names: Vec<String> = remove.bind(person_id.0).bind(names).fetch_all(transaction.connection()).await?;
    // Otherwise a namesake's next story would create a third person.
    let promote = sqlx::query(
        "update aliases set is_default = true where (normalized_name, person_id) in (
             select normalized_name, min(person_id) from aliases join people on people.id = person_id
             where normalized_name = any($1) and not is_removed
             group by normalized_name having not bool_or(is_default) and bool_or(text = name))",
    );
    promote.bind(removed_names).execute(transaction.connection()).await?;
    for alias in aliases {
        confirm_alias(transaction, person_id, alias).await?;
    }
    Ok(())
}

/// If the alias already has a default person, that person remains the default.
async fn confirm_alias(transaction: &mut Transaction<PeopleExclusive>, person_id: PersonId, text: &str) -> Result<()> {
    let name = NormalizedName::new(text);
    let query = sqlx::query(
        "insert into aliases (normalized_name, person_id, text, search_text, is_default, is_editor_confirmed)
         values ($1, $2, $3, $4, not exists (select from aliases where normalized_name = $1 and is_default), true)
         on conflict (normalized_name, person_id) do update
         set text = $3, is_editor_confirmed = true, is_removed = false,
             is_default = aliases.is_default or aliases.is_removed and excluded.is_default",
    );
    let query = query.bind(name.as_str()).bind(person_id.0).bind(text.trim()).bind(name.to_search_key());
    query.execute(transaction.connection()).await?;
    Ok(())
}
