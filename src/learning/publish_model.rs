//! Stores the model of a full run. One transaction writes all of it, so readers see the old model or the new one.

use cutline_core::{NormalizedName, PersonId};
use cutline_linking::{Center, CenteredEmbedding, MergedPerson, Model};
use itertools::Itertools;
use serde::Serialize;

use super::{
    pending_changes::SnapshotChanges,
    people_counts::StoredHistory,
    publish_links::{finalize_links, publish_links},
    staging::{apply_staged_rows, stage_rows},
};
use crate::{
    db::{Transaction, locks::ModelWriter, to_typed_ids},
    error::Result,
    links::{
        Corpus, emit_link_events_for_people,
        statistics::{StoredCluster, StoredPair},
    },
};

/// A row of `staged_people`.
#[derive(Serialize)]
#[serde(untagged)]
enum StagedPerson<'a> {
    Learned {
        id: PersonId,
        name: &'a str,
        mention_count: u32,
        #[serde(flatten)]
        history: StoredHistory,
    },
    Merged {
        id: PersonId,
        merged_into: PersonId,
    },
}

/// A row of `staged_aliases`.
#[derive(Serialize)]
struct StagedAlias<'a> {
    normalized_name: &'a str,
    person_id: PersonId,
    text: &'a str,
    search_text: String,
    is_default: bool,
    is_editor_confirmed: bool,
    is_removed: bool,
}

/// Lists the people whom a run, not an editor, has merged into a person with another name.
pub async fn list_merged_people(transaction: &mut Transaction<impl ModelWriter>) -> Result<Vec<MergedPerson>> {
    let query = sqlx::query_as(
        "select merged.id, merged.name, merged.merged_into from people as merged join people on people.id = merged.merged_into
         where not merged.is_curated and merged.name <> people.name and merged.erased_at is null
             and not exists (select from edits where person_id = merged.id and kind = 'split')",
    );
    let rows: Vec<(i64, String, i64)> = query.fetch_all(transaction.connection()).await?;
    let to_person = |(id, name, merged_into): (i64, String, i64)| MergedPerson {
        id: PersonId(id),
        name: NormalizedName::new(&name),
        merged_into: PersonId(merged_into),
    };
    Ok(rows.into_iter().map(to_person).collect())
}

/// Inserts `person_count` people without names, and returns their ids.
pub async fn insert_people(
    transaction: &mut Transaction<impl ModelWriter>,
    person_count: usize,
) -> Result<Vec<PersonId>> {
    let query = sqlx::query_scalar("insert into people (name) select '' from generate_series(1, $1) returning id");
    Ok(to_typed_ids(query.bind(person_count as i64).fetch_all(transaction.connection()).await?))
}

/// Returns the number of stories that it has rewritten.
pub async fn publish_model(
    transaction: &mut Transaction<impl ModelWriter>,
    changes: &SnapshotChanges,
    corpus: &Corpus<CenteredEmbedding>,
    center: &Center,
    model: &Model,
) -> Result<usize> {
    let rewritten_keys = publish_links(transaction, changes, corpus, &model.predictions).await?;
    publish_pairs(transaction, model).await?;
    let renamed_ids = publish_people(transaction, model).await?;
    finalize_links(transaction, changes, &rewritten_keys).await?;
    emit_link_events_for_people(transaction, &renamed_ids).await?;

    let mention_count: i64 = model.people.iter().map(|person| i64::from(person.mention_count)).sum();
    let query = sqlx::query("update archive set mean_embedding = $1, mention_count = $2");
    query.bind(&center.mean).bind(mention_count).execute(transaction.connection()).await?;
    transaction.invalidate_all();
    Ok(rewritten_keys.len())
}

async fn publish_pairs(transaction: &mut Transaction<impl ModelWriter>, model: &Model) -> Result<()> {
    let clusters = model.clusters.iter().map(StoredCluster::from).collect_vec();
    stage_rows(transaction, "face_clusters", clusters).await?;
    let pairs = model.pairs.iter().map(StoredPair::from).collect_vec();
    stage_rows(transaction, "pairs", pairs).await?;
    keep_rows_of_edited_people(transaction, "pairs", "person_id").await?;
    apply_staged_rows(transaction, "face_clusters").await?;
    apply_staged_rows(transaction, "pairs").await
}

/// Returns the existing people whose display name changes.
async fn publish_people(transaction: &mut Transaction<impl ModelWriter>, model: &Model) -> Result<Vec<PersonId>> {
    stage_rows(transaction, "people", build_person_rows(model)).await?;
    stage_rows(transaction, "aliases", build_alias_rows(model)).await?;
    transaction.execute_script("delete from staged_people where merged_into in (table edited_people)").await?;
    keep_rows_of_edited_people(transaction, "people", "id").await?;
    keep_rows_of_edited_people(transaction, "aliases", "person_id").await?;

    let query = sqlx::query_scalar(
        "select id from people as old join staged_people as new using (id)
         where not old.is_curated and old.name not in (new.name, '')",
    );
    let renamed_ids = query.persistent(false).fetch_all(transaction.connection()).await?;
    transaction.execute_script(include_str!("publish_people.sql")).await?;
    Ok(to_typed_ids(renamed_ids))
}

fn build_person_rows(model: &Model) -> Vec<StagedPerson<'_>> {
    let learned = model.people.iter().map(|person| StagedPerson::Learned {
        id: person.id,
        name: &person.name,
        mention_count: person.mention_count,
        history: person.history.into(),
    });
    learned.chain(model.merges.iter().map(|&(id, merged_into)| StagedPerson::Merged { id, merged_into })).collect()
}

fn build_alias_rows(model: &Model) -> Vec<StagedAlias<'_>> {
    let rows = model.people.iter().flat_map(|person| {
        person.aliases.iter().map(|(name, text)| StagedAlias {
            normalized_name: name.as_str(),
            person_id: person.id,
            text,
            search_text: name.to_search_key(),
            is_default: model.default_people.get(name) == Some(&person.id),
            is_editor_confirmed: false,
            is_removed: false,
        })
    });
    rows.collect()
}

/// Replaces the staged rows of the people in `edited_people` with their current rows in `table`.
async fn keep_rows_of_edited_people(
    transaction: &mut Transaction<impl ModelWriter>,
    table: &'static str,
    person_column: &'static str,
) -> Result<()> {
    let script = format!(
        "delete from staged_{table} where {person_column} in (table edited_people);
         insert into staged_{table} select * from {table} where {person_column} in (table edited_people)"
    );
    transaction.execute_script(script).await
}
