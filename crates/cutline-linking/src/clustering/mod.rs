//! Average-linkage clustering of faces. Two faces of one photo never share a cluster.

mod disjoint_sets;

use std::collections::BinaryHeap;

use cutline_core::{ClusterId, PersonId};
use rustc_hash::FxHashMap;

use self::disjoint_sets::DisjointSets;
use crate::{
    neighbors::{NeighborLists, iterate_neighbor_lists},
    story::{FaceIndex, Reason, Story, StoryPrediction},
};

/// By default, clusters merge while the mean similarity between their faces is at least this. Heuristic.
pub const CLUSTER_THRESHOLD: f32 = 0.42;

/// The priority of a merge is its similarity in thousandths.
const PRIORITY_STEPS: f32 = 1000.0;

/// A merge whose priority has dropped by more than this since it was queued is queued again.
const PRIORITY_TOLERANCE: i32 = 5;

/// Indexed by story and face. A face without an embedding has no cluster.
pub type FaceClusters = Vec<Vec<Option<ClusterId>>>;

/// Clusters all faces of `stories`. Each of `seeds` is a set of faces that are known to belong together.
///
/// The id of a cluster is that of its oldest face, so most ids are stable across runs.
pub fn cluster_faces(
    stories: &[Story],
    neighbors: &NeighborLists,
    seeds: &[Vec<FaceIndex>],
    threshold: f32,
) -> FaceClusters {
    let mut sets = DisjointSets::new(stories);
    for seed in seeds {
        seed.iter().skip(1).for_each(|&face| sets.merge(seed[0], face));
    }

    // Only neighbours propose merges. A proposal is scored again when it is popped, because its clusters may have
    // grown. This keeps the time nearly linear, whatever the size of a cluster.
    let to_priority = |similarity: f32| (similarity * PRIORITY_STEPS) as i32;
    let mut queue = BinaryHeap::new();
    for (face, neighbors) in iterate_neighbor_lists(neighbors) {
        let close_neighbors = neighbors.iter().filter(|neighbor| neighbor.similarity >= threshold);
        queue.extend(close_neighbors.map(|neighbor| (to_priority(neighbor.similarity), face, neighbor.face)));
    }
    while let Some((queued_priority, left, right)) = queue.pop() {
        let (left, right) = (sets.find_root(left), sets.find_root(right));
        if left == right {
            continue;
        }
        let similarity = sets.compute_mean_similarity(left, right);
        if similarity >= threshold {
            if to_priority(similarity) < queued_priority - PRIORITY_TOLERANCE {
                queue.push((to_priority(similarity), left, right));
            } else {
                sets.merge(left, right);
            }
        }
    }

    let get_cluster =
        |face: FaceIndex| face.get_face(stories).embedding.is_some().then(|| ClusterId(sets.get_oldest_face(face).0));
    (stories.iter().enumerate())
        .map(|(story_index, story)| {
            (0..story.faces.len()).map(|face_index| get_cluster(FaceIndex::new(story_index, face_index))).collect()
        })
        .collect()
}

/// Returns one seed for each person: the faces that both a caption and similar faces in other stories link to them.
pub fn collect_seeds(stories: &[Story], predictions: &[StoryPrediction]) -> Vec<Vec<FaceIndex>> {
    let mut faces_by_person: FxHashMap<Option<PersonId>, Vec<FaceIndex>> = FxHashMap::default();
    for (story_index, prediction) in predictions.iter().enumerate() {
        for (face_index, link) in prediction.links() {
            let face = FaceIndex::new(story_index, face_index);
            if link.similar_story_count > 0
                && face.get_face(stories).searchable_embedding().is_some()
                && matches!(link.reason, Reason::Similarity | Reason::Confirmed)
            {
                faces_by_person.entry(prediction.people[link.mention_index]).or_default().push(face);
            }
        }
    }
    faces_by_person.into_values().collect()
}

/// Sets the `uncertain_peer_count` of every face from the clusters in `predictions`.
pub fn count_uncertain_peers(predictions: &mut [StoryPrediction]) {
    let mut uncertain_counts: FxHashMap<ClusterId, u32> = FxHashMap::default();
    let faces = predictions.iter().flat_map(|prediction| &prediction.faces);
    for cluster in faces.filter(|face| face.is_uncertain()).filter_map(|face| face.cluster) {
        *uncertain_counts.entry(cluster).or_default() += 1;
    }
    for face in predictions.iter_mut().flat_map(|prediction| &mut prediction.faces) {
        let uncertain_count = face.cluster.and_then(|cluster| uncertain_counts.get(&cluster));
        face.uncertain_peer_count = uncertain_count.map_or(0, |count| count - 1);
    }
}
