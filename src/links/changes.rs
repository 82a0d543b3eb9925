//! Reports changed links to the next learning run, the gallery caches and the event feed.

use cutline_core::{PersonId, StoryKey};
use cutline_linking::SURE_CONFIDENCE;

use crate::{
    db::{Transaction, locks::LinkWriter, to_raw_ids},
    error::Result,
};

/// Must follow every change to a story's mentions, faces or decisions, with the story's row locked.
pub async fn record_story_change(transaction: &mut Transaction<impl LinkWriter>, story_key: StoryKey) -> Result<()> {
    let insert = sqlx::query(
        "insert into pending_changes (story_key) values ($1) returning emit_link_events(array[story_key], $2)",
    );
    insert.bind(story_key.0).bind(SURE_CONFIDENCE).execute(transaction.connection()).await?;
    transaction.invalidate_story(story_key);
    Ok(())
}

/// Writes an event for each of these stories whose sure links differ from those at its last event.
pub async fn emit_link_events(transaction: &mut Transaction<impl LinkWriter>, story_keys: &[StoryKey]) -> Result<()> {
    let query = sqlx::query("select from emit_link_events($1, $2)");
    query.bind(to_raw_ids(story_keys)).bind(SURE_CONFIDENCE).execute(transaction.connection()).await?;
    Ok(())
}

/// [`emit_link_events`] for the stories that have a link to one of these people.
pub async fn emit_link_events_for_people(
    transaction: &mut Transaction<impl LinkWriter>,
    person_ids: &[PersonId],
) -> Result<()> {
    let query =
        sqlx::query("select from emit_link_events(array(select story_key from faces where person_id = any($1)), $2)");
    query.bind(to_raw_ids(person_ids)).bind(SURE_CONFIDENCE).execute(transaction.connection()).await?;
    Ok(())
}
