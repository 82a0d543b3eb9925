//! The corrections of a story's caption, and which submissions they outlast.

use cutline_core::StoryKey;
use sqlx::{FromRow, PgExecutor};

use crate::{
    db::{Transaction, locks::PeopleShared},
    edits::EditId,
    error::Result,
    stories::records::{StoryInput, StoryRecord},
};

#[derive(FromRow)]
struct Correction {
    edit_id: EditId,
    previous_caption: Option<String>,
    caption: String,
    is_undone: bool,
}

/// The corrections of the caption that a story's source sent last, oldest first.
pub struct CaptionHistory(Vec<Correction>);

#[derive(FromRow)]
struct CorrectedStory {
    correction: String,
    #[sqlx(flatten)]
    record: StoryRecord,
}

impl CaptionHistory {
    pub async fn load(executor: impl PgExecutor<'_>, story_key: StoryKey) -> Result<Self> {
        let query = sqlx::query_as(
            "select edit_id, previous_caption, caption, undone_at is not null as is_undone
             from caption_corrections join edits on id = edit_id
             where caption_corrections.story_key = $1 and not is_superseded order by edit_id",
        );
        Ok(Self(query.bind(story_key.0).fetch_all(executor).await?))
    }

    /// Whether the corrected caption stays if `submitted` replaces `stored`. It does unless `submitted` has a new
    /// caption, or is another photo without one. The text of a correction is not new: it comes from a tagged download.
    pub fn outlasts(&self, stored: &StoryInput, submitted: &StoryInput) -> bool {
        let is_known = |caption: &str| {
            let corrected = self.list_not_undone().map(|correction| correction.caption.as_str());
            corrected.chain(self.get_source_caption()).any(|known| is_same_caption(known, caption))
        };
        self.list_not_undone().next().is_some()
            && submitted.text.caption.as_deref().map_or(stored.photo_hash == submitted.photo_hash, is_known)
    }

    /// The caption of `story` once `edit_id` is undone.
    pub(super) fn get_caption_without(&self, edit_id: EditId, story: &StoryInput) -> Option<String> {
        if self.0.iter().all(|correction| correction.edit_id != edit_id) {
            return story.text.caption.clone();
        }
        let latest = self.list_not_undone().rfind(|correction| correction.edit_id != edit_id);
        latest.map(|correction| correction.caption.as_str()).or(self.get_source_caption()).map(String::from)
    }

    /// Whether one of the corrections, undone or not, has this text.
    pub fn contains(&self, caption: &str) -> bool {
        self.0.iter().any(|correction| is_same_caption(&correction.caption, caption))
    }

    fn list_not_undone(&self) -> impl DoubleEndedIterator<Item = &Correction> {
        self.0.iter().filter(|correction| !correction.is_undone)
    }

    fn get_source_caption(&self) -> Option<&str> {
        self.0.first()?.previous_caption.as_deref()
    }
}

/// Finds the story whose tagged download `submitted` is: one with the same photo, and a correction with its caption.
pub async fn find_story_by_correction(
    executor: impl PgExecutor<'_>,
    submitted: &StoryInput,
) -> Result<Option<StoryRecord>> {
    let Some(caption) = &submitted.text.caption else { return Ok(None) };
    let query = sqlx::query_as(
        "select stories.*, caption_corrections.caption as correction
         from stories join caption_corrections on story_key = key
         where photo_hash = $1 and not is_superseded order by edit_id desc",
    );
    let stories: Vec<CorrectedStory> = query.bind(&submitted.photo_hash).fetch_all(executor).await?;
    Ok(stories.into_iter().find(|story| is_same_caption(&story.correction, caption)).map(|story| story.record))
}

pub async fn supersede_corrections(transaction: &mut Transaction<PeopleShared>, story_key: StoryKey) -> Result<()> {
    let update = sqlx::query("update caption_corrections set is_superseded = true where story_key = $1");
    update.bind(story_key.0).execute(transaction.connection()).await?;
    Ok(())
}

/// Ignores differences in white space and control characters, which forms and XML do not preserve.
fn is_same_caption(left: &str, right: &str) -> bool {
    let [left, right] = [left, right]
        .map(|caption| caption.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()));
    left.eq(right)
}
