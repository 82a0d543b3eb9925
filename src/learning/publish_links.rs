//! Stores a run's predictions, except where the archive has changed since the run's snapshot.

use std::collections::HashSet;

use cutline_core::{PersonId, StoryKey};
use cutline_linking::{CenteredEmbedding, StoryPrediction};
use itertools::{Itertools, izip};

use super::pending_changes::{SnapshotChanges, filter_pending_stories, mark_changes_learned};
use crate::{
    db::{Transaction, locks::ModelWriter, to_raw_ids},
    error::Result,
    links::{Corpus, emit_link_events, write_predictions},
    privacy::erase_linked_faces,
};

const STORIES_PER_BATCH: usize = 5_000;

/// Writes the `predictions` that differ from the stored links, and returns the keys of those stories. A story stays pending,
/// and keeps its links, if it has changed since the snapshot or an editor has changed one of its people.
///
/// Creates the temporary table `edited_people`, with the ids of those people. Further changes to people wait until
/// the transaction ends.
pub async fn publish_links(
    transaction: &mut Transaction<impl ModelWriter>,
    changes: &SnapshotChanges,
    corpus: &Corpus<CenteredEmbedding>,
    predictions: &[StoryPrediction],
) -> Result<Vec<StoryKey>> {
    let edited_people = lock_and_list_edited_people(transaction, changes.people_revision).await?;
    let (mut updates, mut deferred_keys) = (Vec::new(), Vec::new());
    for (story, stored, prediction) in izip!(&corpus.stories, &corpus.stored, predictions) {
        if !stored.differs_from(prediction) {
            continue;
        }
        if stored.list_people(prediction).any(|person_id| edited_people.contains(&person_id)) {
            deferred_keys.push(story.key);
        } else {
            updates.push((story.key, stored, prediction));
        }
    }
    mark_changes_learned(transaction, changes, &deferred_keys).await?;

    let mut rewritten_keys = Vec::new();
    for batch in updates.chunks(STORIES_PER_BATCH) {
        let story_keys = batch.iter().map(|&(key, ..)| key).collect_vec();
        let lock = sqlx::query("select from stories where key = any($1) order by key for no key update");
        lock.bind(to_raw_ids(&story_keys)).execute(transaction.connection()).await?;
        // The snapshot's changes have been deleted, so any that remain are newer.
        let changed_keys = filter_pending_stories(transaction.connection(), &story_keys).await?;
        let batch = batch.iter().copied().filter(|(key, ..)| !changed_keys.contains(key)).collect_vec();
        write_predictions(transaction, &batch).await?;
        rewritten_keys.extend(batch.iter().map(|&(key, ..)| key));
    }
    Ok(rewritten_keys)
}

/// Erases the faces that are now linked to erased people, and emits the events of the new links. Call it once the
/// transaction has stored any changes to people.
pub async fn finalize_links(
    transaction: &mut Transaction<impl ModelWriter>,
    changes: &SnapshotChanges,
    rewritten_keys: &[StoryKey],
) -> Result<()> {
    erase_linked_faces(transaction).await?;
    // Includes the stories that were not rewritten: one that was stored during a rename has an event with the old name.
    let story_keys = changes.iter_story_keys().chain(rewritten_keys.iter().copied()).sorted().dedup().collect_vec();
    emit_link_events(transaction, &story_keys).await
}

async fn lock_and_list_edited_people(
    transaction: &mut Transaction<impl ModelWriter>,
    snapshot_revision: i64,
) -> Result<HashSet<PersonId>> {
    let script = format!(
        "select from archive for update;
         create temporary table edited_people on commit drop as
         select id from people where revision > {snapshot_revision}"
    );
    transaction.execute_script(script).await?;
    let query = sqlx::query_scalar("table edited_people").persistent(false);
    Ok(query.fetch_all(transaction.connection()).await?.into_iter().map(PersonId).collect())
}
