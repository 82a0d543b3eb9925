//! The mention counts and histories in `people`.

use std::collections::HashMap;

use cutline_core::{PersonId, StoryKey};
use cutline_linking::{History, MentionRecord, NameSet, compute_history};
use itertools::Itertools;
use serde::Serialize;
use sqlx::{FromRow, PgConnection, types::Json};

use crate::{
    db::{Transaction, locks::Learning, to_raw_ids, to_typed_ids},
    error::Result,
};

/// An incremental run keeps the history of a person with at least this many mentions: a few more stories hardly
/// change it, and recounting it is slow.
const MIN_MENTIONS_TO_KEEP_HISTORY: i32 = 200;

/// The history columns of `people`.
#[derive(Serialize)]
pub struct StoredHistory {
    linkable_count: f32,
    pictured_count: f32,
    expected_pictured_count: f32,
}

/// Rounds to two decimals, so that a negligible change does not rewrite the row.
impl From<History> for StoredHistory {
    fn from(history: History) -> Self {
        let round = |count: f32| (count * 100.0).round() / 100.0;
        Self {
            linkable_count: history.mention_count,
            pictured_count: round(history.pictured_count),
            expected_pictured_count: round(history.expected_count),
        }
    }
}

#[derive(Serialize)]
struct HistoryUpdate {
    id: PersonId,
    #[serde(flatten)]
    history: StoredHistory,
}

#[derive(FromRow)]
struct MentionRow {
    #[sqlx(try_from = "i64")]
    person_id: PersonId,
    #[sqlx(try_from = "i64")]
    story_key: StoryKey,
    #[sqlx(try_from = "i64")]
    name_set: NameSet,
    story_has_faces: bool,
    picturedness: f32,
    link_confidence: Option<f32>,
}

/// Recomputes the histories and mention counts of `person_ids` from the stored links, and the archive's total.
pub async fn recount_people(transaction: &mut Transaction<Learning>, person_ids: &[PersonId]) -> Result<()> {
    let connection = transaction.connection();
    recount_histories(connection, person_ids).await?;
    let query = sqlx::query(
        "update people set mention_count = (select count(*) from mentions where person_id = people.id)
         where id = any($1)",
    );
    query.bind(to_raw_ids(person_ids)).execute(&mut *connection).await?;
    let query = sqlx::query("update archive set mention_count = (select coalesce(sum(mention_count), 0) from people)");
    query.execute(connection).await?;
    Ok(())
}

async fn recount_histories(connection: &mut PgConnection, person_ids: &[PersonId]) -> Result<()> {
    let query = sqlx::query_scalar("select id from people where id = any($1) and mention_count < $2");
    let query = query.bind(to_raw_ids(person_ids)).bind(MIN_MENTIONS_TO_KEEP_HISTORY);
    let person_ids: Vec<PersonId> = to_typed_ids(query.fetch_all(&mut *connection).await?);

    let mut mentions = load_mentions(connection, &person_ids).await?;
    let compute_update = |&id: &PersonId| HistoryUpdate {
        id,
        history: compute_history(mentions.remove(&id).unwrap_or_default()).into(),
    };
    let updates = person_ids.iter().map(compute_update).collect_vec();

    // The list of ids gives an index scan whatever the table statistics say.
    let query = sqlx::query(
        "update people set (linkable_count, pictured_count, expected_pictured_count)
             = (new.linkable_count, new.pictured_count, new.expected_pictured_count)
         from jsonb_populate_recordset(null::people, $2) as new where people.id = new.id and people.id = any($1)",
    );
    query.bind(to_raw_ids(&person_ids)).bind(Json(updates)).execute(connection).await?;
    Ok(())
}

/// Loads each person's mentions, in the order that `compute_history` requires.
async fn load_mentions(
    connection: &mut PgConnection,
    person_ids: &[PersonId],
) -> Result<HashMap<PersonId, Vec<MentionRecord>>> {
    let query = sqlx::query_as(
        "select person_id, story_key, picturedness, story_has_faces, link_confidence,
                (select coalesce(name_set_hash, 0) from stories where key = story_key) as name_set
         from mentions, lateral (
             select count(*) > 0 as story_has_faces,
                    max(confidence) filter (where mention_id = mentions.id) as link_confidence
             from faces where story_key = mentions.story_key) as story_faces
         where person_id = any($1) order by story_key, ordinal",
    );
    let rows: Vec<MentionRow> = query.bind(to_raw_ids(person_ids)).fetch_all(connection).await?;
    let to_entry = |MentionRow { person_id, story_key, name_set, story_has_faces, picturedness, link_confidence }| {
        let link_probability = link_confidence.unwrap_or(0.0);
        (person_id, MentionRecord { story: story_key, name_set, story_has_faces, picturedness, link_probability })
    };
    Ok(rows.into_iter().map(to_entry).into_group_map())
}
