//! Applies a feed document: each picture becomes a story, and each withdrawal deletes stories.

use bytes::Bytes;

use super::{
    dto::{Delivery, ItemResult},
    formats::{Item, ItemVersion, MAX_DOCUMENT_BYTES, Picture, Source, parse_document},
    photo_source::{ProvidedFiles, SelectedPhoto, load_photo},
    state::FeedsState,
    versions::{register_picture, withdraw_item},
};
use crate::{
    error::{Error, Result},
    http::{ApiResult, Problem, body::reject_large_text},
    stories::{ResponseMode, Submission},
};

/// Parses on a blocking thread.
pub(super) async fn parse_items(document: Bytes, source: &Source) -> ApiResult<Vec<Item>> {
    if document.len() > MAX_DOCUMENT_BYTES {
        return Err(reject_large_text(MAX_DOCUMENT_BYTES));
    }
    let source = source.clone();
    Ok(tokio::task::spawn_blocking(move || parse_document(&document, &source)).await??)
}

/// Applies every item, even after a failure. If any fails, returns the problem of one of them.
pub(super) async fn deliver_items(
    state: &FeedsState,
    items: &[Item],
    files: &ProvidedFiles<'_>,
    story_source: &str,
    response_mode: ResponseMode,
) -> ApiResult<Delivery> {
    let is_only_picture = items.iter().filter_map(Item::as_picture).count() == 1;
    let (mut results, mut failures) = (Vec::new(), Vec::new());
    for item in items {
        let result = match item {
            Item::Picture(picture) => {
                store_picture(state, picture, files, story_source, is_only_picture, response_mode).await
            }
            Item::Withdrawal(version) => apply_withdrawal(state, version).await,
        };
        match result {
            Ok(result) => results.push(result),
            Err(error) => failures.push((item.id(), error)),
        }
    }
    let failure_count = failures.len();
    // Prefers a transient error, so that the client retries.
    let Some((item_id, error)) = failures.into_iter().min_by_key(|(_, error)| !error.is_transient()) else {
        return Ok(Delivery { items: results });
    };
    let context = match items.len() {
        1 => item_id.to_owned(),
        item_count => format!("{failure_count} of {item_count} items failed, and the rest took effect. {item_id}"),
    };
    Err(Problem::from(error).with_context(&context))
}

async fn store_picture(
    state: &FeedsState,
    picture: &Picture,
    files: &ProvidedFiles<'_>,
    story_source: &str,
    is_only_picture: bool,
    response_mode: ResponseMode,
) -> Result<ItemResult> {
    let version = &picture.revision.picture;
    state.limits.check_id(&version.id)?;
    if !register_picture(&state.database, &picture.revision).await? {
        return Ok(ItemResult::stale(&version.id));
    }
    let SelectedPhoto { image, rendition_name, file_name } = load_photo(state, picture, files, is_only_picture).await?;
    let submission = Submission {
        image,
        id: Some(version.id.clone()),
        caption: picture.caption.clone(),
        // `people` includes those who are not pictured, so it is only a fallback for a missing caption.
        names: if picture.caption.is_none() { picture.people.clone() } else { Vec::new() },
        version: Some((version.number, version.created_at)),
        file_name,
        source: Some(story_source.into()),
        ..Submission::default()
    };
    match state.ingest.submit_story_with(submission, response_mode, picture.revision.clone()).await {
        Ok((story, _)) => Ok(ItemResult::stored(&version.id, story, rendition_name)),
        // A newer version arrived while the photo was loaded or analysed.
        Err(Error::Conflict(_)) => Ok(ItemResult::stale(&version.id)),
        Err(error) => Err(error),
    }
}

async fn apply_withdrawal(state: &FeedsState, version: &ItemVersion) -> Result<ItemResult> {
    let withdrawal = withdraw_item(state.database.clone(), state.ingest.clone(), version.clone());
    Ok(match state.tasks.spawn_uncancellable(withdrawal).await? {
        Some(deleted_story_ids) => ItemResult::withdrawn(&version.id, deleted_story_ids),
        None => ItemResult::stale(&version.id),
    })
}
