//! Links single stories between full runs: at ingest, and in the incremental runs of a large archive.
//!
//! An incremental run is one E-step on a few stories, and keeps the person of every mention. Only a full run merges
//! aliases, splits people who share a name, and merges face clusters.

use cutline_core::{ClusterId, StoryKey};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    clustering::{CLUSTER_THRESHOLD, cluster_faces, collect_seeds, count_uncertain_peers},
    gallery::{Exemplar, Gallery},
    neighbors::find_neighbors,
    scoring::{Linker, Weights},
    statistics::History,
    story::{FaceIndex, Reason, Story, StoryPrediction},
};

/// Resolves the mentions of `story` and links them. `is_counted` says that the gallery's histories include the story.
pub fn link_story(story: &Story, is_counted: bool, gallery: &Gallery, weights: &Weights) -> StoryPrediction {
    predict_with_exemplars(&Linker::new(story, gallery, weights), story, is_counted, gallery).0
}

/// As [`link_story`], but every mention keeps its stored person. Also returns the story's log-likelihood.
pub fn relink_story(story: &Story, is_counted: bool, gallery: &Gallery, weights: &Weights) -> (StoryPrediction, f64) {
    let people = story.mentions.iter().map(|mention| mention.person).collect();
    predict_with_exemplars(&Linker::new(story, gallery, weights).with_people(people), story, is_counted, gallery)
}

/// Linked faces become exemplars immediately, if the profiles of their people accept them.
fn predict_with_exemplars(
    linker: &Linker,
    story: &Story,
    is_counted: bool,
    gallery: &Gallery,
) -> (StoryPrediction, f64) {
    let own_histories = if is_counted { History::estimate_contributions(story) } else { Vec::new() };
    let (mut prediction, posterior) = linker.predict(&own_histories);
    for (face_index, face) in prediction.faces.iter_mut().enumerate() {
        let Some(link) = face.link.filter(|link| link.reason != Reason::Conflict) else { continue };
        let profile = prediction.people[link.mention_index].and_then(|person| gallery.people.get(&person));
        face.exemplar_weight = Exemplar::from_link(story, face_index, link.confidence, link.prior_probability)
            .filter(|exemplar| profile.is_none_or(|profile| profile.accepts_exemplar(exemplar)))
            .map_or(0.0, |exemplar| exemplar.weight);
    }
    (prediction, posterior.log_partition)
}

/// Returns the story of each face's nearest exemplar, if the two are similar enough to share a cluster.
pub fn find_similar_stories(story: &Story, gallery: &Gallery) -> Vec<StoryKey> {
    (story.faces.iter())
        .filter_map(|face| gallery.index.find_nearest(face.searchable_embedding()?, story.key).next())
        .filter(|(similarity, ..)| *similarity >= CLUSTER_THRESHOLD)
        .map(|(.., exemplar)| exemplar.story)
        .collect()
}

/// Sets the cluster and the `uncertain_peer_count` of every face in `predictions`.
///
/// `stored` has the stored clusters, by story and face, which do not change. A face without one joins a stored cluster
/// or a new one. `chance_similarity` is [`Gallery::chance_similarity`] for one mention.
pub fn assign_clusters(
    stories: &[Story],
    stored: &[Vec<Option<ClusterId>>],
    predictions: &mut [StoryPrediction],
    chance_similarity: f32,
) {
    let faces = (stored.iter().enumerate()).flat_map(|(story_index, faces)| {
        (0..faces.len()).map(move |face_index| FaceIndex::new(story_index, face_index))
    });
    let get_stored = |face: FaceIndex| stored[face.story as usize][face.face as usize];
    let stored_members = faces.clone().filter_map(|face| Some((get_stored(face)?, face))).into_group_map();
    let seeds = stored_members.into_values().chain(collect_seeds(stories, predictions)).collect_vec();
    let computed = cluster_faces(stories, &find_neighbors(stories), &seeds, CLUSTER_THRESHOLD + chance_similarity);
    let get_computed = |face: FaceIndex| computed[face.story as usize][face.face as usize];

    // Maps each computed cluster to the most frequent stored cluster of its faces: later entries replace earlier ones.
    let overlaps = faces.clone().filter_map(|face| Some((get_computed(face)?, get_stored(face)?))).counts();
    let stored_ids: FxHashMap<_, _> =
        overlaps.into_iter().sorted_by_key(|&(ids, count)| (count, ids)).map(|(ids, _)| ids).collect();
    for face in faces {
        let new_cluster = get_computed(face).map(|cluster| stored_ids.get(&cluster).copied().unwrap_or(cluster));
        predictions[face.story as usize].faces[face.face as usize].cluster = get_stored(face).or(new_cluster);
    }
    count_uncertain_peers(predictions);
}
