//! Reverting an update, a merge or a split from its undo snapshot. Only what the edit changed is reverted: the counts,
//! aliases and stories that its people have gained since then stay.

use cutline_core::{NormalizedName, PersonId, StoryKey};
use cutline_linking::is_name_of_split_person;
use serde::Deserialize;
use sqlx::FromRow;

use super::{
    editing::{lock_person, lock_stories_of_person},
    external_ids::{ExternalIds, check_unused},
    queries::get_display_name,
    restore_mentions::{LaterMentions, restore_mentions},
};
use crate::{
    db::{Transaction, locks::PeopleExclusive, to_raw_ids},
    edits::{EditId, EditKind, IfMatch},
    error::{Error, Result},
};

/// Run in order, once the mentions are restored. `$1` is the edit, and `$2` has the people to restore.
const RESTORE_STATEMENTS: [&str; 6] = [
    "update people
     set name = saved.name, merged_into = saved.merged_into, is_curated = saved.is_curated, external_ids = saved.external_ids
     from edits, jsonb_populate_recordset(null::people, undo_snapshot->'people') as saved
     where edits.id = $1 and people.id = saved.id and (saved.id = any($2) or saved.merged_into = any($2))",
    // A merge has added the source's counts to the target's.
    "with source as (
         select saved.*, person_id as target_id from edits, jsonb_populate_recordset(null::people, undo_snapshot->'people') as saved
         where edits.id = $1 and kind = 'merge' and saved.id = other_person_id and saved.id = any($2)),
     restored as (update people set mention_count = source.mention_count from source where people.id = source.id)
     update people
     set mention_count = greatest(people.mention_count - source.mention_count, 0),
         linkable_count = greatest(people.linkable_count - source.linkable_count, 0),
         pictured_count = greatest(people.pictured_count - source.pictured_count, 0),
         expected_pictured_count = greatest(people.expected_pictured_count - source.expected_pictured_count, 0)
     from source where people.id = target_id",
    // Of the aliases that the snapshot lacks, those that a caption uses remain as learned ones.
    "delete from aliases using edits
     where edits.id = $1 and aliases.person_id = any($2)
         and not exists (select from mentions where (person_id, text) = (aliases.person_id, aliases.text))",
    "update aliases set is_editor_confirmed = false, is_removed = false, is_default = is_default and not exists (
         select from edits, jsonb_populate_recordset(null::aliases, undo_snapshot->'aliases') as saved
         where edits.id = $1 and saved.normalized_name = aliases.normalized_name and saved.is_default)
     where person_id = any($2)",
    "insert into aliases (normalized_name, person_id, text, search_text, is_default, is_editor_confirmed, is_removed)
     select normalized_name, saved.person_id, text, search_text,
            is_default and not exists (select from aliases where normalized_name = saved.normalized_name and is_default),
            is_editor_confirmed, is_removed is true
     from edits, jsonb_populate_recordset(null::aliases, undo_snapshot->'aliases') as saved
     where edits.id = $1 and saved.person_id = any($2)
     on conflict (normalized_name, person_id) do update
     set (text, is_default, is_editor_confirmed, is_removed)
       = (excluded.text, aliases.is_default or excluded.is_default, excluded.is_editor_confirmed, excluded.is_removed)",
    // The namesake that a split created is merged into the original, so that the new id still resolves.
    "update people set merged_into = other_person_id, name = (select name from people where id = other_person_id)
     from edits where edits.id = $1 and kind = 'split' and edits.person_id = any($2)
         and edits.person_id in (people.id, people.merged_into)",
];

#[derive(FromRow)]
struct SavedEdit {
    kind: EditKind,
    #[sqlx(try_from = "i64")]
    person_id: PersonId,
    other_person_id: Option<i64>,
    /// Cleared when one of the people is deleted or erased.
    #[sqlx(json(nullable))]
    undo_snapshot: Option<Snapshot>,
    /// The latest edit that has since changed or erased one of the people, and is not undone.
    later_edit_id: Option<EditId>,
}

#[derive(Deserialize)]
struct Snapshot {
    people: Vec<SavedPerson>,
    aliases: Vec<SavedAlias>,
}

#[derive(Deserialize)]
struct SavedPerson {
    id: PersonId,
    external_ids: ExternalIds,
}

#[derive(Deserialize)]
struct SavedAlias {
    person_id: PersonId,
    text: String,
}

impl Snapshot {
    fn list_aliases(&self, person_id: PersonId) -> Vec<NormalizedName> {
        let aliases = self.aliases.iter().filter(|alias| alias.person_id == person_id);
        aliases.map(|alias| NormalizedName::new(&alias.text)).collect()
    }
}

/// Restores the edit's people, their aliases and their mentions. Returns the stories that must be relinked, or
/// `Error::Conflict` if that would overwrite a later edit or the snapshot has been cleared.
pub async fn restore_people(transaction: &mut Transaction<PeopleExclusive>, edit_id: EditId) -> Result<Vec<StoryKey>> {
    let SavedEdit { kind, person_id, other_person_id, undo_snapshot, later_edit_id } =
        load_edit(transaction, edit_id).await?;
    if let Some(later_id) = later_edit_id {
        return Err(Error::Conflict(format!("edit {later_id} has changed the same person since; undo that one first")));
    }
    let Some(snapshot) = undo_snapshot else {
        return Err(Error::Conflict(format!("edit {edit_id} changed a person whom no story mentions any more")));
    };
    lock_person(transaction, person_id, &IfMatch::default()).await?;
    let (mut restored_ids, mut story_keys) = (vec![person_id], Vec::new());
    if let Some(other_id) = other_person_id.map(PersonId) {
        lock_person(transaction, other_id, &IfMatch::default()).await?;
        lock_stories_of_person(transaction, person_id).await?;
        let (mut own_aliases, other_aliases) = (snapshot.list_aliases(person_id), snapshot.list_aliases(other_id));
        let name = NormalizedName::new(&get_display_name(transaction.connection(), person_id).await?);
        let is_split = kind == EditKind::Split;
        let later_mentions = if is_split && other_aliases.iter().any(|alias| is_name_of_split_person(alias, &name)) {
            LaterMentions::All
        } else {
            // The person whom a split has created under another name remains, with the stories that name them.
            restored_ids.retain(|_| !is_split);
            own_aliases.push(name);
            LaterMentions::ByName { own_aliases, other_aliases }
        };
        restored_ids.push(other_id);
        story_keys = restore_mentions(transaction, edit_id, later_mentions).await?;
    }
    for statement in RESTORE_STATEMENTS {
        sqlx::query(statement).bind(edit_id).bind(to_raw_ids(&restored_ids)).execute(transaction.connection()).await?;
    }
    // Another person may have been given an external id that the edit removed.
    for saved in snapshot.people.iter().filter(|saved| kind == EditKind::Update && saved.id == person_id) {
        for (system, id) in &saved.external_ids {
            check_unused(transaction, saved.id, system, id).await?;
        }
    }
    Ok(story_keys)
}

async fn load_edit(transaction: &mut Transaction<PeopleExclusive>, edit_id: EditId) -> Result<SavedEdit> {
    let query = sqlx::query_as(
        "select kind, person_id, other_person_id, undo_snapshot, (
             select max(later.id) from edits as later
             where later.id > edits.id and later.undone_at is null
                 and (later.undo_snapshot is not null or later.kind = 'erase')
                 and (later.person_id in (edits.person_id, edits.other_person_id)
                      or later.other_person_id in (edits.person_id, edits.other_person_id))) as later_edit_id
         from edits where id = $1",
    );
    Ok(query.bind(edit_id).fetch_one(transaction.connection()).await?)
}
