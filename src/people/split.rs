//! Moving some of a person's faces to a new person.

use cutline_core::{FaceId, NormalizedName, PersonId};
use cutline_linking::{is_name_of_split_person, resolve_typed_name};

use super::{
    aliases::set_display_name,
    dto::SplitRequest,
    editing::{finish_people_edit, lock_person, pin_mentions, recount_pairs_of_people, start_people_edit},
    queries::get_display_name,
    state::PeopleState,
};
use crate::{
    db::{Transaction, locks::PeopleExclusive, to_raw_ids},
    edits::{EditContext, EditId, EditKind, IfMatch, update_story_revisions},
    error::{ConflictCode, Error, Result},
    links::{FaceAssignment, insert_decisions, lock_faces, relink_stories, resolve_person},
};

/// Confirms the faces as the new person's. Their mentions follow them if they fit the new name; all others are pinned
/// to `source_id`.
pub async fn split_person(
    state: PeopleState,
    context: EditContext,
    (source_id, request): (PersonId, SplitRequest),
) -> Result<EditId> {
    state.limits.check_names(request.name.as_slice())?;
    if request.face_ids.is_empty() {
        return Err(Error::Invalid("`face_ids` is empty; list the faces that belong to another person".into()));
    }
    let mut transaction = state.database.lock_people_exclusive().await?;
    let source_id = lock_person(&mut transaction, source_id, &context.if_match).await?;
    let (face_ids, story_keys): (Vec<_>, Vec<_>) =
        lock_faces(&mut transaction, &request.face_ids).await?.into_iter().unzip();
    let mention_texts = require_linked_faces(&mut transaction, source_id, &request.face_ids).await?;
    let name = match request.name {
        Some(name) => name,
        None => get_display_name(transaction.connection(), source_id).await?,
    };
    let new_name = NormalizedName::new(&name);
    if !request.allow_namesake {
        check_name_unused(&state, &mut transaction, source_id, new_name.clone()).await?;
    }
    let is_moved = |text: &String| is_name_of_split_person(&NormalizedName::new(text), &new_name);
    let moved_ids: Vec<_> =
        mention_texts.iter().filter(|(_, text)| is_moved(text)).map(|&(id, _)| FaceId(id)).collect();

    let target_id = insert_unnamed_person(&mut transaction).await?;
    let edit_id = start_people_edit(&mut transaction, EditKind::Split, &context, target_id, Some(source_id)).await?;
    set_display_name(&mut transaction, target_id, &name).await?;
    pin_mentions(&mut transaction, edit_id, source_id, source_id, &moved_ids).await?;
    move_linked_mentions(&mut transaction, edit_id, source_id, target_id, &moved_ids).await?;
    insert_decisions(&mut transaction, edit_id, &face_ids, FaceAssignment::Person(target_id)).await?;
    update_story_revisions(&mut transaction, &story_keys, &IfMatch::default()).await?;

    let person_ids = finish_people_edit(&mut transaction, edit_id).await?;
    relink_stories(&mut transaction, &state.gallery, &story_keys).await?;
    recount_pairs_of_people(&mut transaction, &person_ids).await?;
    transaction.commit_and_refresh(&state.gallery).await?;
    Ok(edit_id)
}

/// Returns the id of each face with the text of its mention, or `Error::Invalid` if one is not linked to the person.
async fn require_linked_faces(
    transaction: &mut Transaction<PeopleExclusive>,
    person_id: PersonId,
    face_ids: &[FaceId],
) -> Result<Vec<(i64, String)>> {
    let query = sqlx::query_as(
        "select id, (select text from mentions where id = mention_id) from faces where person_id = $1 and id = any($2)",
    );
    let query = query.bind(person_id.0).bind(to_raw_ids(face_ids));
    let linked: Vec<(i64, String)> = query.fetch_all(transaction.connection()).await?;
    match face_ids.iter().find(|face_id| linked.iter().all(|(id, _)| *id != face_id.0)) {
        Some(face_id) => Err(Error::Invalid(format!(
            "face {face_id} is not linked to this person; GET /v1/faces?person_id={person_id} lists those that are"
        ))),
        None => Ok(linked),
    }
}

/// Returns `Error::PersonConflict` if `name` means somebody other than `source_id`, who may be the faces' person.
async fn check_name_unused(
    state: &PeopleState,
    transaction: &mut Transaction<PeopleExclusive>,
    source_id: PersonId,
    name: NormalizedName,
) -> Result<()> {
    let owner_id =
        state.gallery.read_with(move |gallery| resolve_typed_name(&name, None, &[source_id], gallery)).await?;
    match resolve_person(transaction.connection(), owner_id.unwrap_or(source_id)).await? {
        Some(person_id) if person_id != source_id => Err(Error::PersonConflict {
            code: ConflictCode::NameTaken,
            person_id,
            detail: format!(
                "the person {person_id} already has this name; move the faces to them with POST /v1/decisions, or set \
                 `allow_namesake`"
            ),
        }),
        _ => Ok(()),
    }
}

async fn insert_unnamed_person(transaction: &mut Transaction<PeopleExclusive>) -> Result<PersonId> {
    let query = sqlx::query_scalar("insert into people (name) values ('') returning id");
    Ok(PersonId(query.fetch_one(transaction.connection()).await?))
}

/// Assigns and pins the mentions that are linked to `face_ids` to `target_id`.
async fn move_linked_mentions(
    transaction: &mut Transaction<PeopleExclusive>,
    edit_id: EditId,
    source_id: PersonId,
    target_id: PersonId,
    face_ids: &[FaceId],
) -> Result<()> {
    let query = sqlx::query(
        "with moved as (
             update mentions set person_id = $3 where id in (select mention_id from faces where id = any($4))
             returning story_key, text)
         insert into pinned_mentions (story_key, text, edit_id, person_id, previous_person_id)
         select distinct story_key, text, $1, $3, $2 from moved on conflict do nothing",
    );
    let query = query.bind(edit_id).bind(source_id.0).bind(target_id.0).bind(to_raw_ids(face_ids));
    query.execute(transaction.connection()).await?;
    Ok(())
}
