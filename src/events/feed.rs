//! Reading the event feed, and its periodic maintenance.

use std::time::Duration;

use super::{
    feed_queries::{self, EventRow, FeedBounds},
    types::EventId,
};
use crate::{
    db::Database,
    error::{Error, Result},
};

/// The cursor for the end of the feed.
pub const LATEST_CURSOR: &str = "latest";
const RETENTION_DAYS: u64 = 30;

pub struct FeedSlice {
    /// The id that the cursor resolved to.
    pub after: EventId,
    pub events: Vec<EventRow>,
    pub has_more: bool,
}

/// Reads up to `limit` events after `cursor`, which is an event id or `latest`. Without a cursor, reads from the oldest
/// retained event.
pub async fn read_feed(database: &Database, cursor: Option<&str>, limit: i64) -> Result<FeedSlice> {
    // A client sees the events of its own changes without waiting for `maintain_feed`.
    let mut has_pending = feed_queries::number_pending_events(database).await?;
    while has_pending && cursor == Some(LATEST_CURSOR) {
        has_pending = feed_queries::number_pending_events(database).await?;
    }
    let mut snapshot = database.begin_snapshot().await?;
    let bounds = feed_queries::get_feed_bounds(snapshot.connection()).await?;
    let after = resolve_cursor(cursor, bounds)?;
    let events = feed_queries::list_events(snapshot.connection(), after, limit).await?;
    snapshot.commit().await?;
    Ok(FeedSlice { after, events, has_more: has_pending || after.0 + limit < bounds.latest.0 })
}

fn resolve_cursor(cursor: Option<&str>, bounds: FeedBounds) -> Result<EventId> {
    let after = match cursor {
        None | Some("") => bounds.pruned,
        Some(LATEST_CURSOR) => bounds.latest,
        Some(text) => text.parse::<u64>().ok().and_then(|id| id.try_into().ok()).map(EventId).ok_or_else(|| {
            Error::Invalid("`cursor` is not valid for the event feed; pass the last `resume`, or `latest`".into())
        })?,
    };
    if !(bounds.pruned..=bounds.latest).contains(&after) {
        return Err(Error::Gone(format!(
            "`cursor` is outside the event feed: it is over {RETENTION_DAYS} days old, or from another archive; \
             continue from the cursor `latest`, then read the stories again"
        )));
    }
    Ok(after)
}

/// Numbers one batch of pending events, and prunes one batch of expired events.
pub async fn maintain_feed(database: &Database) -> Result<()> {
    feed_queries::number_pending_events(database).await?;
    feed_queries::prune_events(database, Duration::from_hours(RETENTION_DAYS * 24)).await
}
