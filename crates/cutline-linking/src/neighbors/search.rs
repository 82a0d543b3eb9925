//! Finds, for every face of a corpus, its nearest neighbours in other stories.

use itertools::Itertools;
use ndarray::Array2;
use rayon::prelude::*;

use super::hnsw::{Expansion, HnswIndex};
use crate::{
    math::dot,
    story::{FaceIndex, Story},
};

/// The maximum length of a face's neighbour list.
pub const MAX_NEIGHBORS: usize = 16;

/// Faces with a lower similarity are no evidence about each other.
pub const MIN_NEIGHBOR_SIMILARITY: f32 = 0.25;

/// Up to this number of faces, comparing all pairs is as fast as building an index.
const MAX_EXACT_SEARCH_FACES: usize = 25_000;

/// The number of query faces in one matrix product of the exact search.
const EXACT_BLOCK_SIZE: usize = 128;

/// Low, because the most important neighbours are found through shared names.
const EXPANSION: Expansion = Expansion { add: 40, search: 32 };

/// The number of candidates from the index, which can include the face itself and others of its story.
const INDEX_CANDIDATES: usize = MAX_NEIGHBORS + 2;

/// The number of additional candidates for each name of a face's story.
const CANDIDATES_PER_NAME: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Neighbor {
    pub face: FaceIndex,
    pub similarity: f32,
}

/// Indexed by story and face; nearest first. The list of a face that is not searchable is empty.
pub type NeighborLists = Vec<Vec<Vec<Neighbor>>>;

pub fn find_neighbors(stories: &[Story]) -> NeighborLists {
    let search = NeighborSearch::new(stories);
    let found = if search.face_count() <= MAX_EXACT_SEARCH_FACES {
        search.find_exact(&(0..search.face_count()).collect_vec())
    } else {
        search.find_approximate()
    };
    let mut lists: NeighborLists = stories.iter().map(|story| vec![Vec::new(); story.faces.len()]).collect();
    for (face, neighbors) in search.faces.iter().zip(found) {
        lists[face.story as usize][face.face as usize] = neighbors;
    }
    lists
}

/// Yields each face with its neighbours, in corpus order.
pub fn iterate_neighbor_lists(lists: &NeighborLists) -> impl Iterator<Item = (FaceIndex, &[Neighbor])> {
    lists.iter().enumerate().flat_map(|(story_index, faces)| {
        let faces = faces.iter().enumerate();
        faces.map(move |(face_index, neighbors)| (FaceIndex::new(story_index, face_index), neighbors.as_slice()))
    })
}

/// The searchable faces of a corpus. A face's *row* is its position among them.
pub struct NeighborSearch<'a> {
    stories: &'a [Story],
    faces: Vec<FaceIndex>,
    /// Each face's row, which is its key in the index, and its embedding.
    entries: Vec<(u64, &'a [f32])>,
}

impl<'a> NeighborSearch<'a> {
    pub fn new(stories: &'a [Story]) -> Self {
        let (mut faces, mut entries) = (Vec::new(), Vec::new());
        for (story_index, story) in stories.iter().enumerate() {
            for (face_index, face) in story.faces.iter().enumerate() {
                if let Some(embedding) = face.searchable_embedding() {
                    entries.push((faces.len() as u64, embedding.as_ref()));
                    faces.push(FaceIndex::new(story_index, face_index));
                }
            }
        }
        Self { stories, faces, entries }
    }

    pub fn face_count(&self) -> usize {
        self.faces.len()
    }

    /// Returns the neighbours of the faces in `query_rows`.
    pub fn find_exact(&self, query_rows: &[usize]) -> Vec<Vec<Neighbor>> {
        let dimensions = self.entries.first().map_or(0, |(_, embedding)| embedding.len());
        let stack_rows = |rows: &[usize]| {
            Array2::from_shape_fn((rows.len(), dimensions), |(index, column)| self.entries[rows[index]].1[column])
        };
        let all_embeddings = stack_rows(&(0..self.face_count()).collect_vec());
        let search_block = |block: &[usize]| {
            let cosines = stack_rows(block).dot(&all_embeddings.t());
            let queries = block.iter().zip(cosines.rows());
            queries.map(|(&row, cosines)| self.select_nearest(row, cosines.iter().copied().enumerate())).collect_vec()
        };
        query_rows.par_chunks(EXACT_BLOCK_SIZE).flat_map_iter(search_block).collect()
    }

    /// Returns the neighbours of all faces. An HNSW index has low recall for people with few faces, so each face is
    /// also compared with faces from the stories that share a name with its own.
    pub fn find_approximate(&self) -> Vec<Vec<Neighbor>> {
        let index = HnswIndex::new(self.entries.first().map_or(1, |(_, embedding)| embedding.len()), EXPANSION);
        index.add(&self.entries);

        let get_names =
            |row: usize| self.stories[self.faces[row].story as usize].mentions.iter().map(|mention| &mention.name);
        let rows_by_name =
            (0..self.face_count()).flat_map(|row| get_names(row).map(move |name| (name, row))).into_group_map();
        let search_row = |row: usize| {
            let embedding = self.entries[row].1;
            let from_index = index.search(embedding, INDEX_CANDIDATES).into_iter().map(|key| key as usize);
            let from_names = get_names(row).flat_map(|name| {
                let rows = &rows_by_name[name];
                let start = rows.partition_point(|&other| other < row).saturating_sub(CANDIDATES_PER_NAME / 2);
                rows[start..].iter().take(CANDIDATES_PER_NAME).copied()
            });
            let candidates = from_index.chain(from_names).sorted_unstable().dedup();
            self.select_nearest(row, candidates.map(|other| (other, dot(embedding, self.entries[other].1))))
        };
        (0..self.face_count()).into_par_iter().map(search_row).collect()
    }

    /// Each of `candidates` is a row and its cosine with `query_row`.
    fn select_nearest(&self, query_row: usize, candidates: impl Iterator<Item = (usize, f32)>) -> Vec<Neighbor> {
        let query = self.faces[query_row];
        let scale = query.get_face(self.stories).scale();
        let min_cosine = scale.to_cosine(MIN_NEIGHBOR_SIMILARITY);
        candidates
            .filter(|&(_, cosine)| cosine >= min_cosine)
            .map(|(row, cosine)| Neighbor { face: self.faces[row], similarity: scale.to_similarity(cosine) })
            .filter(|neighbor| neighbor.face.story != query.story)
            .k_largest_by(MAX_NEIGHBORS, |left, right| left.similarity.total_cmp(&right.similarity))
            // Copying drops the spare capacity of the selection buffer.
            .as_slice()
            .to_vec()
    }
}
