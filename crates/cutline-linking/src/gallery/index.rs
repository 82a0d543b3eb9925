//! Finds the gallery's exemplars that are nearest to a face.
//!
//! New exemplars are searched by a linear scan, which is enough for a small archive. In a large one a background task
//! moves them into an HNSW index, so that results are correct from start-up and fast soon after.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use cutline_core::{FaceId, PersonId, StoryKey};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::exemplar::Exemplar;
use crate::{
    embedding::CenteredEmbedding,
    neighbors::{Expansion, HnswIndex, MAX_NEIGHBORS, MIN_NEIGHBOR_SIMILARITY},
};

/// Up to this number of exemplars, a linear scan is as fast as an HNSW search.
const MAX_SCANNED_EXEMPLARS: usize = 16_000;

/// High, because a person with one exemplar has no close neighbours that lead a search to it.
const EXPANSION: Expansion = Expansion { add: 96, search: 384 };

/// The number of candidates from the HNSW index, some of which can be stale or from the excluded story.
const HNSW_CANDIDATES: usize = 2 * MAX_NEIGHBORS;

#[derive(Default)]
pub struct ExemplarIndex {
    /// The exemplars that are not in `hnsw`.
    scanned: FxHashMap<FaceId, (PersonId, Exemplar)>,
    /// The exemplars that are in `hnsw`.
    indexed: FxHashMap<FaceId, (PersonId, Exemplar)>,
    /// Shared with successors, because a face keeps its embedding whoever it is linked to.
    hnsw: Arc<OnceLock<HnswIndex>>,
    /// Removed faces that may still be in `hnsw`. Most are added again when their story or person is reloaded.
    stale_faces: Vec<FaceId>,
}

/// Exemplars that are being moved into the HNSW index.
pub struct IndexBatch {
    hnsw: Arc<OnceLock<HnswIndex>>,
    entries: Vec<(u64, CenteredEmbedding)>,
}

fn to_key(face: FaceId) -> u64 {
    face.0.cast_unsigned()
}

fn to_face_id(key: u64) -> FaceId {
    FaceId(key.cast_signed())
}

impl ExemplarIndex {
    /// Creates an empty index that reuses this one's HNSW index.
    pub fn create_successor(&self) -> Self {
        Self { hnsw: self.hnsw.clone(), ..Self::default() }
    }

    /// Marks as stale the faces that `predecessor` has left in the shared HNSW index and this index does not have.
    pub fn inherit_stale_entries(&mut self, predecessor: &ExemplarIndex) {
        let inherited = predecessor.indexed.keys().chain(&predecessor.stale_faces);
        self.stale_faces.extend(inherited.filter(|face| !self.indexed.contains_key(face)));
    }

    pub fn add(&mut self, person: PersonId, exemplar: Exemplar) {
        let is_indexed = self.hnsw.get().is_some_and(|hnsw| hnsw.contains(to_key(exemplar.face)));
        let exemplars = if is_indexed { &mut self.indexed } else { &mut self.scanned };
        exemplars.insert(exemplar.face, (person, exemplar));
    }

    pub(super) fn remove(&mut self, face: FaceId) {
        self.scanned.remove(&face);
        if self.indexed.remove(&face).is_some() {
            self.stale_faces.push(face);
        }
    }

    /// Returns the exemplars outside `excluded_story` that are nearest to `embedding`, nearest first, each with its
    /// similarity and its person.
    pub fn find_nearest(
        &self,
        embedding: &CenteredEmbedding,
        excluded_story: StoryKey,
    ) -> impl Iterator<Item = (f32, PersonId, &Exemplar)> {
        let keys = self.hnsw.get().map(|hnsw| hnsw.search(embedding, HNSW_CANDIDATES)).unwrap_or_default();
        (keys.into_iter().filter_map(|key| self.indexed.get(&to_face_id(key))).chain(self.scanned.values()))
            .map(|(person, exemplar)| (exemplar.embedding.similarity(embedding), *person, exemplar))
            .filter(|(similarity, _, exemplar)| {
                *similarity >= MIN_NEIGHBOR_SIMILARITY && exemplar.story != excluded_story
            })
            .k_largest_by(MAX_NEIGHBORS, |left, right| left.0.total_cmp(&right.0))
    }

    /// The number of exemplars that are waiting to be moved into the HNSW index.
    pub fn pending_count(&self) -> usize {
        if self.indexed.len() + self.scanned.len() > MAX_SCANNED_EXEMPLARS { self.scanned.len() } else { 0 }
    }

    /// Returns up to `max_size` pending exemplars, or `None` if nothing is pending or stale.
    /// A batch must be inserted and committed before the next is requested.
    pub fn next_batch(&self, max_size: usize) -> Option<IndexBatch> {
        let pending = self.scanned.values().take(max_size.min(self.pending_count()));
        let entries = pending.map(|(_, exemplar)| (to_key(exemplar.face), exemplar.embedding.clone())).collect_vec();
        (!entries.is_empty() || !self.stale_faces.is_empty()).then(|| IndexBatch { hnsw: self.hnsw.clone(), entries })
    }

    /// Stops scanning the exemplars of `inserted`, and removes stale faces from the HNSW index.
    pub fn commit_batch(&mut self, inserted: IndexBatch) {
        for face in inserted.entries.iter().map(|(key, _)| to_face_id(*key)) {
            match self.scanned.remove(&face) {
                Some(entry) => _ = self.indexed.insert(face, entry),
                None => self.stale_faces.push(face),
            }
        }
        for face in self.stale_faces.drain(..).filter(|face| !self.indexed.contains_key(face)) {
            if let Some(hnsw) = self.hnsw.get() {
                hnsw.remove(to_key(face));
            }
        }
        // Iterating over a hash map takes time in proportion to its capacity.
        self.scanned.shrink_to(2 * self.scanned.len());
    }
}

impl IndexBatch {
    /// Inserts the batch into the HNSW index. This is the slow step, and it needs no lock on the gallery.
    pub fn insert(self) -> Self {
        if let Some((_, embedding)) = self.entries.first() {
            self.hnsw.get_or_init(|| HnswIndex::new(embedding.len(), EXPANSION)).add(&self.entries);
        }
        self
    }
}

impl fmt::Debug for ExemplarIndex {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "ExemplarIndex of {} exemplars", self.scanned.len() + self.indexed.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{embedding::Center, story::NameSet};

    fn make_exemplar(id: i64) -> Exemplar {
        let mut rng = fastrand::Rng::with_seed(id as u64);
        Exemplar {
            face: FaceId(id),
            story: StoryKey(id),
            name_set: NameSet::default(),
            weight: 1.0,
            prior_probability: 0.9,
            embedding: Center::default().apply(&(0..16).map(|_| rng.f32() - 0.5).collect_vec().into()),
        }
    }

    /// Returns the person of face `id`, if a search for its embedding finds that face first.
    fn find_person(index: &ExemplarIndex, id: i64) -> Option<PersonId> {
        let (_, person, nearest) = index.find_nearest(&make_exemplar(id).embedding, StoryKey(-1)).next()?;
        (nearest.face == FaceId(id)).then_some(person)
    }

    /// One test covers all steps, because building the HNSW index is slow.
    #[test]
    fn search_reflects_additions_and_removals_at_every_step_of_indexing() {
        let (mut index, count) = (ExemplarIndex::default(), MAX_SCANNED_EXEMPLARS as i64 + 10);
        (0..count).for_each(|id| index.add(PersonId(id), make_exemplar(id)));
        assert_eq!(find_person(&index, 7), Some(PersonId(7)));

        let batch = index.next_batch(usize::MAX).unwrap().insert();
        index.remove(FaceId(8));
        index.commit_batch(batch);
        assert_eq!(index.pending_count(), 0);
        assert_eq!((find_person(&index, 7), find_person(&index, 8)), (Some(PersonId(7)), None));

        // The successor has face 7 under another person, and does not have face 9.
        let mut successor = index.create_successor();
        (0..count).filter(|id| ![8, 9].contains(id)).for_each(|id| successor.add(PersonId(-id), make_exemplar(id)));
        successor.inherit_stale_entries(&index);
        assert_eq!(successor.pending_count(), 0);
        assert_eq!((find_person(&successor, 7), find_person(&successor, 9)), (Some(PersonId(-7)), None));

        while let Some(batch) = successor.next_batch(5_000) {
            successor.commit_batch(batch.insert());
        }
        let hnsw = successor.hnsw.get().unwrap();
        assert_eq!([7, 8, 9].map(|key| hnsw.contains(key)), [true, false, false]);
    }
}
