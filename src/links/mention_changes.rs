//! The changes that make a story's mentions agree with the decisions about its faces.

use cutline_core::{MentionId, NormalizedName, PersonId, StoryKey};

use super::changes::emit_link_events_for_people;
use crate::{
    db::{Transaction, locks::PeopleLocked, to_typed_ids},
    error::Result,
};

pub enum MentionChange {
    Delete(MentionId),
    /// Appends a mention of a person whom an editor sees in the photo, and whom the caption does not name.
    Append(PersonId),
    /// Gives a caption's mention to a confirmed person.
    Assign {
        id: MentionId,
        person_id: PersonId,
        displaced_id: Option<PersonId>,
    },
    /// Reverts `Assign`.
    Restore {
        id: MentionId,
        person_id: PersonId,
    },
    /// A corrected caption replaces the misspelt name that it had given to a person.
    Rename {
        person_id: PersonId,
        name: String,
    },
    /// A corrected caption shows that the faces confirmed under a misspelt name are a known person's.
    TransferDecisions {
        source_id: PersonId,
        target_id: PersonId,
    },
}

impl MentionChange {
    /// The people whose rows must be locked before the change is applied.
    pub fn list_people(&self) -> Vec<PersonId> {
        match *self {
            Self::Delete(_) => Vec::new(),
            Self::Append(person_id) | Self::Restore { person_id, .. } | Self::Rename { person_id, .. } => {
                vec![person_id]
            }
            Self::Assign { person_id, displaced_id, .. } => displaced_id.into_iter().chain([person_id]).collect(),
            Self::TransferDecisions { source_id, target_id } => vec![source_id, target_id],
        }
    }

    /// Returns the id of an appended mention.
    pub async fn apply(
        self,
        transaction: &mut Transaction<impl PeopleLocked>,
        story_key: StoryKey,
    ) -> Result<Option<MentionId>> {
        let query = match self {
            Self::Delete(id) => sqlx::query_scalar("delete from mentions where id = $1").bind(id.0),
            Self::Append(person_id) => sqlx::query_scalar(
                "insert into mentions (story_key, ordinal, text, spans, picturedness, person_id, is_from_decision)
                 select $1, (select coalesce(max(ordinal), 0) + 1 from mentions where story_key = $1), name, '[]', 0, id, true
                 from people where id = $2 returning id",
            )
            .bind(story_key.0)
            .bind(person_id.0),
            Self::Assign { id, person_id, displaced_id } => {
                let update = "update mentions set person_id = $2, displaced_person_id = $3 where id = $1";
                sqlx::query_scalar(update).bind(id.0).bind(person_id.0).bind(displaced_id.map(i64::from))
            }
            Self::TransferDecisions { source_id, target_id } => sqlx::query_scalar(
                "with transferred as (
                     update decisions set person_id = $3
                     where current_person(person_id) = $2 and face_id in (select id from faces where story_key = $1)
                     returning edit_id)
                 update edits set person_id = $3 where id in (table transferred) and story_key = $1",
            )
            .bind(story_key.0)
            .bind(source_id.0)
            .bind(target_id.0),
            Self::Restore { id, person_id } => return restore_mention(transaction, id, person_id).await.map(|()| None),
            Self::Rename { person_id, name } => return rename_person(transaction, person_id, &name).await.map(|()| None),
        };
        Ok(query.fetch_optional(transaction.connection()).await?.map(MentionId))
    }
}

/// Also deletes the alias that the confirmed person had from this mention alone.
async fn restore_mention(
    transaction: &mut Transaction<impl PeopleLocked>,
    id: MentionId,
    person_id: PersonId,
) -> Result<()> {
    let query = sqlx::query_scalar(
        "with restored as (update mentions set person_id = $2, displaced_person_id = null where id = $1)
         delete from aliases using mentions as own, people
         where own.id = $1 and people.id = own.person_id and (aliases.person_id, aliases.text) = (people.id, own.text)
             and not is_editor_confirmed and aliases.text <> people.name
             and not exists (select from mentions where (person_id, text) = (people.id, own.text) and id <> $1)
         returning people.id",
    );
    let changed_ids = query.bind(id.0).bind(person_id.0).fetch_all(transaction.connection()).await?;
    transaction.invalidate_people(&to_typed_ids(changed_ids));
    Ok(())
}

async fn rename_person(
    transaction: &mut Transaction<impl PeopleLocked>,
    person_id: PersonId,
    name: &str,
) -> Result<()> {
    let query = sqlx::query(
        "with renamed as (update people set name = $2 where id = $1),
         misspelt as (
             delete from aliases using people
             where people.id = $1 and person_id = $1 and text = name and normalized_name <> $3)
         insert into aliases (normalized_name, person_id, text, search_text, is_default) values ($3, $1, $2, $4, true)
         on conflict do nothing",
    );
    let normalized = NormalizedName::new(name);
    let query = query.bind(person_id.0).bind(name.trim()).bind(normalized.as_str()).bind(normalized.to_search_key());
    query.execute(transaction.connection()).await?;
    transaction.invalidate_people(&[person_id]);
    emit_link_events_for_people(transaction, &[person_id]).await
}
