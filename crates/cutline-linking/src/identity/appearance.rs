//! Groups the faces that are linked to one name by their similarity. The constants are heuristic.

use crate::{
    embedding::{CenteredEmbedding, SimilarityScale},
    math::add_scaled,
};

/// A face joins a group if its similarity to the group's mean is at least this.
pub const MIN_MEMBER_SIMILARITY: f32 = 0.3;

/// Groups whose means have a lower similarity are different people.
pub const DIFFERENT_PERSON_SIMILARITY: f32 = 0.22;

/// Even two single faces with a lower similarity are different people. One face that is hard to recognise stays above it.
pub const CLEARLY_DIFFERENT_SIMILARITY: f32 = 0.1;

/// A group with at least this total weight has a clear face.
pub const MIN_CLEAR_WEIGHT: f32 = 0.75;

/// A group with at least this total weight, which takes two or more faces, is *recurring*.
pub const MIN_RECURRING_WEIGHT: f32 = 1.6;

/// The maximum number of groups for one name. Faces that would start another are ignored.
const MAX_GROUPS: usize = 64;

/// The face that is linked to a mention.
pub struct LinkedFace {
    pub embedding: CenteredEmbedding,
    /// The link's probability times the face's reliability.
    pub weight: f32,
    pub link_probability: f32,
}

/// Mentions whose linked faces are similar.
#[derive(Default)]
pub struct AppearanceGroup {
    weighted_sum: Vec<f32>,
    scale: SimilarityScale,
    pub weight: f32,
    /// The highest probability of the links.
    pub max_link_probability: f32,
    /// Story and mention indices.
    pub mentions: Vec<(usize, usize)>,
}

impl AppearanceGroup {
    pub fn from_face(face: &LinkedFace, story_index: usize, mention_index: usize) -> Self {
        Self {
            weighted_sum: face.embedding.iter().map(|component| component * face.weight).collect(),
            scale: face.embedding.scale(),
            weight: face.weight,
            max_link_probability: face.link_probability,
            mentions: vec![(story_index, mention_index)],
        }
    }

    pub fn similarity(&self, other: &AppearanceGroup) -> f32 {
        self.scale.compare_sums(&self.weighted_sum, &other.weighted_sum)
    }

    fn merge(&mut self, other: AppearanceGroup) {
        add_scaled(&mut self.weighted_sum, 1.0, &other.weighted_sum);
        self.weight += other.weight;
        self.max_link_probability = self.max_link_probability.max(other.max_link_probability);
        self.mentions.extend(other.mentions);
    }
}

/// Merges groups of one face into one group for each apparent person, in order of descending weight.
pub fn group_by_person(faces: Vec<AppearanceGroup>) -> Vec<AppearanceGroup> {
    merge_groups(merge_groups(faces, MIN_MEMBER_SIMILARITY), DIFFERENT_PERSON_SIMILARITY)
}

/// Merges each group, in order of descending weight, into the most similar earlier one that reaches `min_similarity`.
fn merge_groups(mut groups: Vec<AppearanceGroup>, min_similarity: f32) -> Vec<AppearanceGroup> {
    groups.sort_by(|left, right| right.weight.total_cmp(&left.weight));
    let mut merged: Vec<AppearanceGroup> = Vec::new();
    for group in groups {
        let similarities = merged.iter().map(|existing| existing.similarity(&group)).enumerate();
        match similarities.max_by(|left, right| left.1.total_cmp(&right.1)) {
            Some((nearest, similarity)) if similarity >= min_similarity => merged[nearest].merge(group),
            _ if merged.len() < MAX_GROUPS => merged.push(group),
            _ => {}
        }
    }
    merged.sort_by(|left, right| right.weight.total_cmp(&left.weight));
    merged
}
