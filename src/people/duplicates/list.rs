//! Lists likely duplicates: ranks candidates from the gallery, and checks only those of one page against the archive.

use cutline_core::PersonId;
use cutline_linking::{DuplicateCandidate, find_similar_names, list_display_names, rank_duplicates};
use itertools::Itertools;

use super::{queries, routes::DuplicatesState};
use crate::{
    error::Result,
    people::{Person, get_people},
};

/// The list ends after this many candidates. Later ones move up as editors merge and dismiss.
const MAX_CANDIDATES: usize = 5_000;

/// The number of candidates that one query checks.
const BATCH_SIZE: usize = 100;

pub type DuplicateSortKey = (f32, [PersonId; 2]);

pub fn get_sort_key(candidate: &DuplicateCandidate) -> DuplicateSortKey {
    (candidate.score, candidate.pair.ids())
}

/// Lists duplicates in descending order of their sort key, starting below `after`.
pub async fn list_duplicates(
    state: &DuplicatesState,
    after: Option<DuplicateSortKey>,
    limit: i64,
) -> Result<Vec<(DuplicateCandidate, [Person; 2])>> {
    let (pool, limit) = (state.database.pool(), limit as usize);
    let mut candidates = rank_candidates(state).await?;
    candidates.retain(|candidate| after.is_none_or(|after| get_sort_key(candidate) < after));

    let mut duplicates = Vec::new();
    for batch in candidates.chunks(BATCH_SIZE) {
        let pairs = batch.iter().map(|candidate| candidate.pair).collect_vec();
        let mergeable_pairs = queries::filter_mergeable_pairs(pool, &pairs).await?;
        duplicates.extend(batch.iter().filter(|candidate| mergeable_pairs.contains(&candidate.pair)).copied());
        if duplicates.len() >= limit {
            break;
        }
    }
    duplicates.truncate(limit);

    let person_ids = duplicates.iter().flat_map(|duplicate| duplicate.pair.ids()).collect_vec();
    let people = get_people(pool, &person_ids).await?;
    let find_person = |id| people.iter().find(|person| person.id == id).cloned();
    let add_people = |duplicate: DuplicateCandidate| {
        let [left, right] = duplicate.pair.ids().map(find_person);
        Some((duplicate, [left?, right?]))
    };
    Ok(duplicates.into_iter().filter_map(add_people).collect())
}

async fn rank_candidates(state: &DuplicatesState) -> Result<Vec<DuplicateCandidate>> {
    let DuplicatesState { database, gallery, thread_pool } = state;
    let _permit = thread_pool.try_acquire_permit()?;
    let cluster_pairs = queries::list_cluster_pairs(database.pool(), MAX_CANDIDATES).await?;
    let separated_pairs = queries::list_separated_pairs(database.pool()).await?;
    let names = gallery.read_with(list_display_names).await?;
    let similar_names = thread_pool.run(move || Ok(find_similar_names(&names))).await?;
    let ranked = gallery.read_with(move |gallery| rank_duplicates(gallery, similar_names, &cluster_pairs)).await?;
    Ok(ranked.into_iter().filter(|candidate| !separated_pairs.contains(&candidate.pair)).take(MAX_CANDIDATES).collect())
}
