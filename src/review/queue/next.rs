//! Gives each session a question that no other session has.

use cutline_core::FaceId;

use super::{
    dto::{NextQuestion, Question, QuestionFilter},
    queries::{count_stories_with_questions, find_question, list_questions},
    reservations::{list_reserved_faces, replace_reservation},
};
use crate::{
    db::Database,
    error::{Error, Result},
};

const MAX_UPCOMING_COUNT: i64 = 6;
const MAX_SESSION_CHARS: usize = 255;
const MAX_SKIPPED_COUNT: usize = 10_000;

/// Reserves the story of `preferred_face_id`, or else that of the first available question, for `session`.
pub async fn reserve_next_question(
    database: &Database,
    session: &str,
    filter: &QuestionFilter,
    preferred_face_id: Option<FaceId>,
    skipped_face_ids: &[FaceId],
) -> Result<NextQuestion> {
    check_request(session, skipped_face_ids)?;
    let mut transaction = database.begin().await?;
    transaction.lock_review_queue().await?;
    let connection = transaction.connection();

    let reserved_face_ids = list_reserved_faces(connection, session).await?;
    let preferred = match preferred_face_id {
        Some(face_id) => find_question(&mut *connection, face_id, &reserved_face_ids).await?,
        None => None,
    };
    let excluded_face_ids = [&reserved_face_ids, skipped_face_ids, preferred_face_id.as_slice()].concat();
    let limit = MAX_UPCOMING_COUNT + i64::from(preferred.is_none());
    let mut questions = list_questions(&mut *connection, filter, &excluded_face_ids, None, limit).await?.into_iter();
    let question = preferred.or_else(|| questions.next());
    let reserved_count = count_stories_with_questions(&mut *connection, filter, &reserved_face_ids).await?;

    replace_reservation(connection, session, question.as_ref().map(|question| question.story_key)).await?;
    transaction.commit().await?;
    let upcoming = questions.map(Question::from).collect();
    Ok(NextQuestion { question: question.map(Question::from), upcoming, reserved_count })
}

fn check_request(session: &str, skipped_face_ids: &[FaceId]) -> Result<()> {
    let (char_count, skipped_count) = (session.chars().count(), skipped_face_ids.len());
    if !(1..=MAX_SESSION_CHARS).contains(&char_count) {
        return Err(Error::Invalid(format!("`session` has {char_count} characters; use 1 to {MAX_SESSION_CHARS}")));
    }
    if skipped_count > MAX_SKIPPED_COUNT {
        return Err(Error::Invalid(format!("`skip` has {skipped_count} faces; send at most {MAX_SKIPPED_COUNT}")));
    }
    Ok(())
}
