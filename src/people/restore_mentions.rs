//! Returns mentions, with their faces and decisions, from the person of an undone merge or split to its other person.

use cutline_core::{NormalizedName, StoryKey};
use cutline_linking::fits_better;

use crate::{
    db::{Transaction, locks::PeopleExclusive, to_typed_ids},
    edits::EditId,
    error::Result,
};

/// Which of the mentions that have arrived since the edit, and so have no pin of it, go to the other person.
pub enum LaterMentions {
    All,
    ByName { own_aliases: Vec<NormalizedName>, other_aliases: Vec<NormalizedName> },
}

impl LaterMentions {
    fn includes(&self, text: &str) -> bool {
        match self {
            Self::All => true,
            Self::ByName { own_aliases, other_aliases } => {
                fits_better(&NormalizedName::new(text), other_aliases, own_aliases)
            }
        }
    }
}

/// `$1` is the edit, and `$2` has the texts of the later mentions that move. A later decision about a moved mention
/// moves too: the editor confirmed or rejected the person whom that story names.
const MOVE_MENTIONS: &str = "
    with edit as (select person_id as own_id, other_person_id as other_id from edits where id = $1),
    unpinned as (delete from pinned_mentions where edit_id = $1 returning story_key, text, previous_person_id),
    moved as (
        select id, story_key, own_id, other_id
        from edit join mentions on person_id = own_id left join unpinned using (story_key, text)
        where coalesce(previous_person_id = other_id, text = any($2) and not is_from_decision)),
    moved_mentions as (update mentions set person_id = other_id from moved where mentions.id = moved.id),
    moved_faces as (
        update faces set person_id = other_id from moved where faces.story_key = moved.story_key and mention_id = moved.id),
    decided as (
        select face_id, edit_id, own_id, other_id, bool_or(mention_id = moved.id) as is_linked
        from moved join faces using (story_key) join decisions on face_id = faces.id
        where edit_id > $1 group by face_id, edit_id, own_id, other_id),
    moved_decisions as (
        update decisions
        set person_id = case when is_linked and person_id = own_id then other_id else person_id end,
            rejected_person_ids = array_replace(rejected_person_ids, own_id, other_id)
        from decided where (decisions.face_id, decisions.edit_id) = (decided.face_id, decided.edit_id)
        returning decisions.*)
    update edits set person_id = other_id from edit, moved_decisions
    where edits.id = edit_id and edits.face_id = moved_decisions.face_id and edits.person_id = own_id and kind <> 'split'
        and other_id = any(moved_decisions.person_id || rejected_person_ids)";

/// The stories of the edit's person must be locked. Returns those that have a decision about the other person which
/// their links do not reflect.
pub async fn restore_mentions(
    transaction: &mut Transaction<PeopleExclusive>,
    edit_id: EditId,
    later_mentions: LaterMentions,
) -> Result<Vec<StoryKey>> {
    let query =
        sqlx::query_scalar("select distinct text from mentions join edits using (person_id) where edits.id = $1");
    let mut texts: Vec<String> = query.bind(edit_id).fetch_all(transaction.connection()).await?;
    texts.retain(|text| later_mentions.includes(text));
    // Not cached, so that the plan suits the person's number of mentions.
    sqlx::query(MOVE_MENTIONS).persistent(false).bind(edit_id).bind(texts).execute(transaction.connection()).await?;

    let query = sqlx::query_scalar(
        "select distinct faces.story_key from edits join faces on faces.person_id in (edits.person_id, other_person_id)
         join lateral (select person_id from decisions where face_id = faces.id order by edit_id desc limit 1) as decision
             on decision.person_id <> faces.person_id or kind = 'split' and faces.person_id = edits.person_id
         where edits.id = $1",
    );
    Ok(to_typed_ids(query.bind(edit_id).fetch_all(transaction.connection()).await?))
}
