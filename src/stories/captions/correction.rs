//! Corrects a caption, and undoes that. The process that receives the request analyses the story again, whatever its
//! role, so the caption and the links change in one transaction and never wait behind the queue.

use super::history::CaptionHistory;
use crate::{
    analysis::StoryText,
    db::{
        Transaction,
        locks::{PeopleShared, retry_while_person_locked},
    },
    edits::{EditContext, EditId, EditKind, mark_undone, record_edit, update_story_revisions},
    error::{Error, Result},
    stories::{
        ingest::Ingest,
        records::{StoryRecord, StoryStatus, get_story_record, lock_story_record, requeue_story},
        save_analysis::{StoryAnalysis, save_or_enqueue_analysis},
        submission::sanitize_text,
    },
};

pub async fn correct_caption(
    ingest: Ingest,
    context: EditContext,
    (story_id, caption): (String, String),
) -> Result<EditId> {
    let caption = sanitize_text(caption)
        .ok_or_else(|| Error::Invalid("`caption` is blank; send the whole new caption".into()))?;
    ingest.limits.check_caption("the caption", &caption)?;
    let record = get_story_record(ingest.database.pool(), &story_id).await?;
    let analysis = analyze_with_caption(&ingest, &record, Some(caption.clone())).await?;
    let commit = || async {
        let _permit = ingest.write_permits.acquire().await;
        let mut transaction = ingest.database.lock_people_shared().await?;
        let record = lock_story_record(&mut transaction, &story_id).await?;
        let record = record.ok_or_else(|| Error::story_not_found(&story_id))?;
        update_story_revisions(&mut transaction, &[record.key], &context.if_match).await?;
        let edit_id = record_edit(&mut transaction, EditKind::Caption, &context, None).await?;
        insert_correction(&mut transaction, edit_id, &record, &caption).await?;
        set_caption(&ingest, &mut transaction, &record, Some(&caption), analysis.clone()).await?;
        transaction.commit_and_refresh(&ingest.gallery).await.map(|()| edit_id)
    };
    retry_while_person_locked(commit).await
}

/// The latest remaining correction applies, or else the source's caption. So undoing a correction that a later caption
/// has overruled changes only what undoing that one returns to.
pub async fn undo_caption_correction(ingest: &Ingest, context: &EditContext, edit_id: EditId) -> Result<()> {
    let pool = ingest.database.pool();
    let query =
        sqlx::query_as("select stories.* from caption_corrections join stories on key = story_key where edit_id = $1");
    let record: Option<StoryRecord> = query.bind(edit_id).fetch_optional(pool).await?;
    let mut analysis = None;
    if let Some(record) = &record {
        let caption = CaptionHistory::load(pool, record.key).await?.get_caption_without(edit_id, &record.input);
        analysis = analyze_with_caption(ingest, record, caption).await?;
    }
    let commit = || async {
        let _permit = ingest.write_permits.acquire().await;
        let mut transaction = ingest.database.lock_people_shared().await?;
        mark_undone(&mut transaction, context, edit_id).await?;
        if let Some(record) = &record
            && let Some(record) = lock_story_record(&mut transaction, &record.input.id).await?
        {
            let history = CaptionHistory::load(transaction.connection(), record.key).await?;
            let caption = history.get_caption_without(edit_id, &record.input);
            update_story_revisions(&mut transaction, &[record.key], &context.if_match).await?;
            set_caption(ingest, &mut transaction, &record, caption.as_deref(), analysis.clone()).await?;
        }
        transaction.commit_and_refresh(&ingest.gallery).await
    };
    retry_while_person_locked(commit).await
}

/// Returns `None` if the caption is unchanged, or if the story is not done: only the queue isolates a photo that may
/// crash its process.
async fn analyze_with_caption(
    ingest: &Ingest,
    record: &StoryRecord,
    caption: Option<String>,
) -> Result<Option<StoryAnalysis>> {
    if record.status != StoryStatus::Done || caption == record.input.text.caption {
        return Ok(None);
    }
    let _permit = ingest.analysis_pool.try_acquire_permit()?;
    let image = match ingest.photo_store.read(&record.photo_path).await {
        // A replacement has deleted the file since `record` was read.
        Err(Error::NotFound(_)) => return Ok(None),
        result => result?,
    };
    let text = StoryText { caption, ..record.input.text.clone() };
    let analysis = ingest.analyze(&record.input.id, &text, image).await?;
    Ok(Some(StoryAnalysis { photo_path: record.photo_path.clone(), caption: text.caption, analysis }))
}

async fn insert_correction(
    transaction: &mut Transaction<PeopleShared>,
    edit_id: EditId,
    record: &StoryRecord,
    caption: &str,
) -> Result<()> {
    let insert = sqlx::query(
        "with edit as (update edits set story_key = $2 where id = $1)
         insert into caption_corrections (edit_id, story_key, previous_caption, caption) values ($1, $2, $3, $4)",
    );
    let insert = insert.bind(edit_id).bind(record.key.0).bind(&record.input.text.caption).bind(caption);
    insert.execute(transaction.connection()).await?;
    Ok(())
}

/// `record` must be locked.
async fn set_caption(
    ingest: &Ingest,
    transaction: &mut Transaction<PeopleShared>,
    record: &StoryRecord,
    caption: Option<&str>,
    analysis: Option<StoryAnalysis>,
) -> Result<()> {
    if caption == record.input.text.caption.as_deref() {
        return Ok(());
    }
    let update = sqlx::query("update stories set caption = $2, updated_at = now() where key = $1");
    update.bind(record.key.0).bind(caption).execute(transaction.connection()).await?;
    requeue_story(transaction, record.key).await?;
    save_or_enqueue_analysis(transaction, &ingest.gallery, &record.input.id, analysis).await
}
