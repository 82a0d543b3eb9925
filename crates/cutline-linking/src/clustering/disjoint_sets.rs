//! A union-find structure of faces that keeps the sum of each set's embeddings.

use cutline_core::FaceId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    math::{add_scaled, dot},
    story::{FaceIndex, Story},
};

/// A face that has never been merged uses no memory.
pub struct DisjointSets<'a> {
    stories: &'a [Story],
    parents: FxHashMap<FaceIndex, FaceIndex>,
    sets_by_root: FxHashMap<FaceIndex, FaceSet>,
}

struct FaceSet {
    embedding_sum: Vec<f32>,
    /// One for each face of the set.
    story_indices: FxHashSet<u32>,
    oldest_face: FaceId,
}

impl<'a> DisjointSets<'a> {
    pub fn new(stories: &'a [Story]) -> Self {
        Self { stories, parents: FxHashMap::default(), sets_by_root: FxHashMap::default() }
    }

    pub fn find_root(&self, mut face: FaceIndex) -> FaceIndex {
        while let Some(&parent) = self.parents.get(&face) {
            face = parent;
        }
        face
    }

    /// Returns the lowest face id in the set that contains `face`.
    pub fn get_oldest_face(&self, face: FaceIndex) -> FaceId {
        self.sets_by_root.get(&self.find_root(face)).map_or(face.get_face(self.stories).id, |set| set.oldest_face)
    }

    pub fn compute_mean_similarity(&self, left_root: FaceIndex, right_root: FaceIndex) -> f32 {
        let (left_sum, left_size) = self.get_sum_and_size(left_root);
        let (right_sum, right_size) = self.get_sum_and_size(right_root);
        let mean_cosine = dot(left_sum, right_sum) / left_size as f32 / right_size as f32;
        left_root.get_face(self.stories).scale().to_similarity(mean_cosine)
    }

    /// Merges the sets of two faces, unless both sets have a face from one story.
    pub fn merge(&mut self, left: FaceIndex, right: FaceIndex) {
        let (mut larger_root, mut smaller_root) = (self.find_root(left), self.find_root(right));
        if larger_root == smaller_root {
            return;
        }
        if self.get_sum_and_size(larger_root).1 < self.get_sum_and_size(smaller_root).1 {
            std::mem::swap(&mut larger_root, &mut smaller_root);
        }
        let (mut larger, smaller) = (self.take_set(larger_root), self.take_set(smaller_root));
        if larger.story_indices.is_disjoint(&smaller.story_indices) {
            add_scaled(&mut larger.embedding_sum, 1.0, &smaller.embedding_sum);
            larger.story_indices.extend(smaller.story_indices);
            larger.oldest_face = larger.oldest_face.min(smaller.oldest_face);
            self.parents.insert(smaller_root, larger_root);
        } else {
            self.sets_by_root.insert(smaller_root, smaller);
        }
        self.sets_by_root.insert(larger_root, larger);
    }

    fn get_sum_and_size(&self, root: FaceIndex) -> (&[f32], usize) {
        match self.sets_by_root.get(&root) {
            Some(set) => (&set.embedding_sum, set.story_indices.len()),
            None => (root.get_face(self.stories).embedding.as_deref().unwrap_or_default(), 1),
        }
    }

    fn take_set(&mut self, root: FaceIndex) -> FaceSet {
        self.sets_by_root.remove(&root).unwrap_or_else(|| FaceSet {
            embedding_sum: self.get_sum_and_size(root).0.to_vec(),
            story_indices: FxHashSet::from_iter([root.story]),
            oldest_face: root.get_face(self.stories).id,
        })
    }
}
