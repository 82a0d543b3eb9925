//! Lifting an erasure.

use cutline_core::{PersonId, StoryKey};

use crate::{
    db::{Transaction, locks::PeopleExclusive},
    edits::{EditContext, EditKind, record_edit},
    error::{Error, Result},
    people::{PeopleState, finish_people_edit},
    runtime::jobs,
    stories::{AnalyzeStoryJob, requeue_story},
};

/// Queues the stories that have an erased face of the person for another analysis.
pub async fn lift_erasure(state: &PeopleState, context: &EditContext, person_id: PersonId) -> Result<()> {
    let mut transaction = state.database.lock_people_exclusive().await?;
    unmark_erased(&mut transaction, person_id).await?;
    for (story_key, id) in delete_erased_faces(&mut transaction, person_id).await? {
        requeue_story(&mut transaction, StoryKey(story_key)).await?;
        jobs::enqueue(&mut transaction, &AnalyzeStoryJob { id }).await?;
    }
    let edit_id = record_edit(&mut transaction, EditKind::Lift, context, Some(person_id)).await?;
    finish_people_edit(&mut transaction, edit_id).await?;
    transaction.commit_and_refresh(&state.gallery).await
}

/// Includes the people merged into `person_id`. Returns `Error::NotFound` if none of them is erased.
async fn unmark_erased(transaction: &mut Transaction<PeopleExclusive>, person_id: PersonId) -> Result<()> {
    let query = sqlx::query(
        "update people set erased_at = null
         where id in (select id from people where $1 in (id, merged_into) and erased_at is not null for update)",
    );
    match query.bind(person_id.0).execute(transaction.connection()).await?.rows_affected() {
        0 => {
            Err(Error::NotFound(format!("the person {person_id} is not erased; GET /v1/erasures lists those who are")))
        }
        _ => Ok(()),
    }
}

/// Deletes the person's erased faces and their recorded positions. Locks their stories, and returns each key and id.
async fn delete_erased_faces(
    transaction: &mut Transaction<PeopleExclusive>,
    person_id: PersonId,
) -> Result<Vec<(i64, String)>> {
    let query = sqlx::query_as(
        "with deleted_positions as (delete from erased_faces where person_id = $1),
         deleted_faces as (delete from faces where erased_person_id = $1 returning story_key)
         select key, id from stories where key in (table deleted_faces) order by key for no key update",
    );
    Ok(query.bind(person_id.0).fetch_all(transaction.connection()).await?)
}
