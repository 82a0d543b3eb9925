//! Inserts a submitted story, or replaces the one with its id.

use sqlx::{PgExecutor, PgPool};

use super::{
    captions::{CaptionHistory, find_story_by_correction, supersede_corrections},
    records::{StoryInput, StoryRecord, find_story_record, requeue_story},
};
use crate::{
    analysis::StoryText,
    db::{Transaction, locks::PeopleShared},
    edits::IfMatch,
    error::{Error, Result},
    links::share_people_of_stories,
};

pub const OUTCOME_HEADER: &str = "cutline-outcome";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreOutcome {
    Created,
    Replaced,
    /// The same file and text were submitted before.
    Unchanged,
}

impl StoreOutcome {
    /// The value of [`OUTCOME_HEADER`].
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Replaced => "replaced",
            Self::Unchanged => "unchanged",
        }
    }
}

/// A validated submission, with the story that it is expected to replace.
pub struct Upsert {
    pub input: StoryInput,
    /// Read without a lock.
    pub stored: Option<StoryRecord>,
    if_match: IfMatch,
}

impl Upsert {
    /// Unless the client `has_id`, the tagged download of a corrected story replaces that story.
    pub async fn prepare(pool: &PgPool, mut input: StoryInput, has_id: bool, if_match: IfMatch) -> Result<Self> {
        let mut stored = find_story_record(pool, &input.id).await?;
        if stored.is_none()
            && !has_id
            && let Some(record) = find_story_by_correction(pool, &input).await?
        {
            input.id = record.input.id.clone();
            if input.text.given_names.is_empty() {
                input.text.given_names = record.input.text.given_names.clone();
            }
            stored = Some(record);
        }
        check_revision(&if_match, stored.as_ref())?;
        Ok(Self { input, stored, if_match })
    }

    /// The text that [`Self::execute`] stores, unless the story changes before then.
    pub async fn predict_text(&self, pool: &PgPool) -> Result<StoryText> {
        let Some(stored) = &self.stored else { return Ok(self.input.text.clone()) };
        Ok(self.find_corrected_text(pool, stored).await?.unwrap_or_else(|| self.input.text.clone()))
    }

    /// Stores the story with the status `queued`. Also returns the photo path of the story that it replaces.
    pub async fn execute(
        &self,
        transaction: &mut Transaction<PeopleShared>,
        photo_path: &str,
    ) -> Result<(StoreOutcome, Option<String>)> {
        // Waiting for the story's row instead would hold a write permit for as long as an editor's change takes.
        if let Some(stored) = &self.stored {
            share_people_of_stories(transaction, &[stored.key]).await?;
        }
        // On a conflict, this only locks the existing row and returns it.
        let insert = sqlx::query_as(
            "insert into stories (id, caption, given_names, sidecar, fingerprint, photo_hash, media_type, width, height,
                                  file_name, source, photo, status)
             values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, 'queued')
             on conflict (id) do update set error = null returning *",
        );
        let record: StoryRecord =
            bind_input(insert, &self.input, photo_path).fetch_one(transaction.connection()).await?;
        let stored = Some(record).filter(|record| record.photo_path != photo_path);
        check_revision(&self.if_match, stored.as_ref())?;
        let Some(stored) = stored else { return Ok((StoreOutcome::Created, None)) };

        let mut input = self.input.clone();
        match self.find_corrected_text(transaction.connection(), &stored).await? {
            Some(text) => input.text = text,
            None => supersede_corrections(transaction, stored.key).await?,
        }
        let is_changed = stored.input.fingerprint != input.fingerprint;
        update_story(transaction, &input, photo_path, is_changed).await?;
        requeue_story(transaction, stored.key).await?;
        Ok((if is_changed { StoreOutcome::Replaced } else { StoreOutcome::Unchanged }, Some(stored.photo_path)))
    }

    /// The submitted text with the caption of `stored`, if that is a correction which outlasts this submission.
    async fn find_corrected_text(
        &self,
        executor: impl PgExecutor<'_>,
        stored: &StoryRecord,
    ) -> Result<Option<StoryText>> {
        let is_kept = CaptionHistory::load(executor, stored.key).await?.outlasts(&stored.input, &self.input);
        Ok(is_kept.then(|| StoryText { caption: stored.input.text.caption.clone(), ..self.input.text.clone() }))
    }
}

/// Returns `Error::PreconditionFailed` unless `if_match` is absent or has the tag of `stored`.
fn check_revision(if_match: &IfMatch, stored: Option<&StoryRecord>) -> Result<()> {
    match stored {
        Some(record) => if_match.check_story(record.key, &record.input.id, record.revision),
        None if if_match.is_absent() => Ok(()),
        None => Err(Error::PreconditionFailed(
            "the story does not exist, or has been deleted; post it without `If-Match` to create it".into(),
        )),
    }
}

/// If the image data is unchanged, the faces stay, with their ids and decisions. With a different sidecar, undecided
/// faces are deleted and detected again, so that the sidecar's regions apply. The story keeps its first source.
async fn update_story(
    transaction: &mut Transaction<PeopleShared>,
    input: &StoryInput,
    photo_path: &str,
    is_changed: bool,
) -> Result<()> {
    let update = sqlx::query_as::<_, (i64,)>(
        "with stored as (select key, photo_hash <> $6 as is_new_image, sidecar from stories where id = $1),
         outdated_faces as (
             delete from faces using stored where story_key = key and (
                 is_new_image or sidecar is distinct from $4 and not exists (select from decisions where face_id = faces.id))),
         outdated_pins as (delete from pinned_mentions using stored where story_key = key and is_new_image)
         update stories
         set (caption, given_names, sidecar, fingerprint, photo_hash, media_type, width, height, photo, updated_at)
               = ($2, $3, $4, $5, $6, $7, $8, $9, $12, now()),
             file_name = coalesce($10, case when photo_hash = $6 then file_name end),
             previous_people = case when photo_hash = $6 then previous_people end,
             source = coalesce(source, $11), revision = revision + $13
         where id = $1 returning key",
    );
    bind_input(update, input, photo_path).bind(i64::from(is_changed)).fetch_one(transaction.connection()).await?;
    Ok(())
}

/// Gives an unchanged story the file name and the source of `input`, if it lacks them.
pub async fn fill_in_origin(executor: impl PgExecutor<'_>, stored: &StoryInput, input: &StoryInput) -> Result<()> {
    if stored.file_name.is_none() && input.file_name.is_some() || stored.source.is_none() && input.source.is_some() {
        let update = sqlx::query(
            "update stories set file_name = coalesce(file_name, $2), source = coalesce(source, $3) where id = $1",
        );
        update.bind(&stored.id).bind(&input.file_name).bind(&input.source).execute(executor).await?;
    }
    Ok(())
}

type QueryAs<'q, Row> = sqlx::query::QueryAs<'q, sqlx::Postgres, Row, sqlx::postgres::PgArguments>;

/// Binds `$1` to `$12`: the fields of `input` in the order of their declaration, then `photo_path`.
fn bind_input<'q, Row>(query: QueryAs<'q, Row>, input: &'q StoryInput, photo_path: &'q str) -> QueryAs<'q, Row> {
    let StoryInput { id, text, fingerprint, photo_hash, media_type, width, height, file_name, source } = input;
    let query = query.bind(id).bind(&text.caption).bind(&text.given_names).bind(&text.sidecar);
    let query = query.bind(fingerprint).bind(photo_hash).bind(media_type).bind(width).bind(height);
    query.bind(file_name).bind(source).bind(photo_path)
}
