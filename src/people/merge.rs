//! Merging one person into another.

use cutline_core::PersonId;

use super::{
    dto::MergeRequest,
    editing::{finish_people_edit, lock_person, pin_mentions, recount_pairs_of_people, start_people_edit},
    state::PeopleState,
};
use crate::{
    edits::{EditContext, EditId, EditKind, IfMatch},
    error::{Error, Result},
};

/// Run in order. `$1` is the source person and `$2` the target.
const MERGE_STATEMENTS: [&str; 6] = [
    "update mentions set person_id = $2 where person_id = $1",
    "update faces set person_id = $2 where person_id = $1",
    "update faces set suggested_person_id = $2 where suggested_person_id = $1",
    "with moved as (delete from aliases where person_id = $1 returning *)
     insert into aliases (normalized_name, person_id, text, search_text, is_default, is_editor_confirmed, is_removed)
     select normalized_name, $2, text, search_text, is_default, is_editor_confirmed, is_removed from moved
     on conflict (normalized_name, person_id) do update
     set is_default = aliases.is_default or excluded.is_default, is_removed = aliases.is_removed and excluded.is_removed",
    // Where both people have an external id in one system, the target's is kept.
    "update people as target
     set mention_count = target.mention_count + source.mention_count,
         linkable_count = target.linkable_count + source.linkable_count,
         pictured_count = target.pictured_count + source.pictured_count,
         expected_pictured_count = target.expected_pictured_count + source.expected_pictured_count,
         external_ids = source.external_ids || target.external_ids
     from people as source where target.id = $2 and source.id = $1",
    // Redirects earlier merges too, so that every id resolves in one step.
    "update people set merged_into = $2, mention_count = 0 where $1 in (id, merged_into)",
];

pub async fn merge_people(
    state: PeopleState,
    context: EditContext,
    (source_id, MergeRequest { target_id }): (PersonId, MergeRequest),
) -> Result<EditId> {
    let mut transaction = state.database.lock_people_exclusive().await?;
    let source_id = lock_person(&mut transaction, source_id, &context.if_match).await?;
    let target_id = lock_person(&mut transaction, target_id, &IfMatch::default()).await?;
    if source_id == target_id {
        return Err(Error::Conflict("both ids already refer to one person".into()));
    }
    let edit_id = start_people_edit(&mut transaction, EditKind::Merge, &context, target_id, Some(source_id)).await?;
    // Without pins on both people's mentions, a run could split them again, such as by the age of the face.
    pin_mentions(&mut transaction, edit_id, target_id, target_id, &[]).await?;
    pin_mentions(&mut transaction, edit_id, source_id, target_id, &[]).await?;
    for statement in MERGE_STATEMENTS {
        sqlx::query(statement).bind(source_id.0).bind(target_id.0).execute(transaction.connection()).await?;
    }
    let person_ids = finish_people_edit(&mut transaction, edit_id).await?;
    recount_pairs_of_people(&mut transaction, &person_ids).await?;
    transaction.commit_and_refresh(&state.gallery).await?;
    Ok(edit_id)
}
