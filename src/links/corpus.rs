//! Loads many stories as the input of `cutline_linking`.

use cutline_core::StoryKey;
use cutline_linking::{Center, CenteredEmbedding, RawEmbedding, Story};
use sqlx::{PgConnection, PgExecutor};

use super::{predictions::StoredStory, story_rows::load_story_rows};
use crate::{
    db::{to_raw_ids, to_typed_ids},
    error::Result,
};

const BATCH_SIZE: usize = 10_000;

/// `stories` and `stored` are parallel.
pub struct Corpus<Embedding = RawEmbedding> {
    pub stories: Vec<Story<Embedding>>,
    pub stored: Vec<StoredStory>,
}

impl Corpus {
    pub fn apply_center(self, center: &Center) -> Corpus<CenteredEmbedding> {
        Corpus { stories: center.apply_to_stories(self.stories), stored: self.stored }
    }
}

/// Loads the stories of `sorted_keys`, in that order.
pub async fn load_corpus(connection: &mut PgConnection, sorted_keys: &[StoryKey]) -> Result<Corpus> {
    let mut corpus =
        Corpus { stories: Vec::with_capacity(sorted_keys.len()), stored: Vec::with_capacity(sorted_keys.len()) };
    for keys in sorted_keys.chunks(BATCH_SIZE) {
        for rows in load_story_rows(connection, keys).await? {
            corpus.stories.push(rows.to_story());
            corpus.stored.push(rows.to_stored());
        }
    }
    Ok(corpus)
}

/// The sorted keys of all stories with the status `done`.
pub async fn list_analyzed_stories(executor: impl PgExecutor<'_>) -> Result<Vec<StoryKey>> {
    let query = sqlx::query_scalar("select key from stories where status = 'done' order by key");
    Ok(to_typed_ids(query.fetch_all(executor).await?))
}

/// The sorted, distinct `story_keys` whose status is `done`.
pub async fn filter_analyzed_stories(executor: impl PgExecutor<'_>, story_keys: &[StoryKey]) -> Result<Vec<StoryKey>> {
    let query = sqlx::query_scalar("select key from stories where key = any($1) and status = 'done' order by key");
    Ok(to_typed_ids(query.bind(to_raw_ids(story_keys)).fetch_all(executor).await?))
}

/// The sorted keys of the stories that have changed since the last learning run.
pub async fn list_pending_stories(executor: impl PgExecutor<'_>) -> Result<Vec<StoryKey>> {
    let query = sqlx::query_scalar("select distinct story_key from pending_changes order by 1");
    Ok(to_typed_ids(query.fetch_all(executor).await?))
}
