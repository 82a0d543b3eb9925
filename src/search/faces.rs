//! Lists people's faces, by their links or by a search for the densest component.

use cutline_core::{FaceId, PersonId};
use cutline_linking::{FaceSearch, Reason, Story};
use itertools::Itertools;

use super::{
    queries::{self, FaceRank, FaceRow, ScoredFace},
    state::SearchState,
};
use crate::{error::Result, links::load_corpus};

/// The score that a search gives to a face that an editor has confirmed.
const CONFIRMED_SCORE: f32 = 1.0;

pub type FaceSortKey = (PersonId, f32, FaceId);

pub fn get_sort_key(face: &FaceRow) -> FaceSortKey {
    (face.person_id, face.confidence, face.id)
}

/// Lists faces in the order of `person_ids`, then by descending confidence. With a `search`, links are ignored.
pub async fn list_faces(
    state: &SearchState,
    person_ids: &[PersonId],
    search: Option<FaceSearch>,
    after: Option<FaceSortKey>,
    limit: i64,
) -> Result<Vec<FaceRow>> {
    let first_index = match after {
        Some((last_id, ..)) => person_ids.iter().position(|&id| id == last_id).unwrap_or(person_ids.len()),
        None => 0,
    };
    let mut after_rank = after.map(|(_, confidence, face_id)| (confidence, face_id));
    let mut faces = Vec::new();
    for &person_id in &person_ids[first_index..] {
        // The cursor applies only to the first person.
        let (after, remaining_count) = (after_rank.take(), limit - faces.len() as i64);
        faces.extend(match search {
            Some(search) => search_faces(state, person_id, search, after, remaining_count).await?,
            None => queries::list_linked_faces(state.database.pool(), person_id, after, remaining_count).await?,
        });
        if faces.len() as i64 == limit {
            break;
        }
    }
    Ok(faces)
}

async fn search_faces(
    SearchState { database, gallery, thread_pool, .. }: &SearchState,
    person_id: PersonId,
    search: FaceSearch,
    after: Option<FaceRank>,
    limit: i64,
) -> Result<Vec<FaceRow>> {
    let _permit = thread_pool.try_acquire_permit()?;
    let mut snapshot = database.begin_snapshot().await?;
    let story_keys =
        queries::list_newest_stories_mentioning(snapshot.connection(), person_id, FaceSearch::MAX_FACES).await?;
    let stories = load_corpus(snapshot.connection(), &story_keys).await?.stories;
    snapshot.commit().await?;

    let center = gallery.read_with(|gallery| gallery.center.clone()).await?;
    let ranks = thread_pool.run(move || Ok(rank_faces(&center.apply_to_stories(stories), person_id, search))).await?;
    let page = ranks
        .into_iter()
        .filter(|&rank| after.is_none_or(|after| rank < after))
        .k_largest_by(limit as usize, |left, right| left.0.total_cmp(&right.0).then(left.1.cmp(&right.1)))
        .map(|(confidence, id)| {
            let reason = if confidence == CONFIRMED_SCORE { Reason::Confirmed } else { Reason::Similarity };
            ScoredFace { id, confidence, reason }
        })
        .collect_vec();
    queries::load_scored_faces(database.pool(), person_id, &page).await
}

/// Runs `search` on those of `stories`, which are oldest first, that mention the person.
fn rank_faces(stories: &[Story], person_id: PersonId, search: FaceSearch) -> Vec<FaceRank> {
    let newest_first = stories.iter().rev().filter_map(|story| {
        Some((story, story.mentions.iter().position(|mention| mention.person == Some(person_id))?))
    });
    let mentions = newest_first.collect_vec();
    let ranks = search.run(&mentions).into_iter().map(|(index, score)| {
        let (story_index, face_index) = index.indices();
        (score, mentions[story_index].0.faces[face_index].id)
    });
    ranks.collect()
}
