//! Single-person search: the densest subgraph among the faces of the stories that name a person.

use itertools::Itertools;
use ndarray::{Array2, Axis};

use super::{
    densest::{SearchMethod, find_densest_subgraph},
    edges::{EdgeWeighting, GraphKind},
};
use crate::{
    embedding::SimilarityScale,
    methods::{
        dataset::stack_embeddings,
        validation::{MAX_SIMILARITY, check_range},
    },
    story::{Decision, FaceIndex, SURE_CONFIDENCE, Story},
};

/// The default `epsilon`, a similarity, of the epsilon graph and of the linear graph.
const DEFAULT_EPSILON: f32 = 0.25;
const DEFAULT_LINEAR_EPSILON: f32 = 0.1;

/// The maximum score of a face that no editor has confirmed.
const MAX_UNCONFIRMED_SCORE: f32 = SURE_CONFIDENCE - 0.001;

#[derive(Clone, Copy, Debug)]
pub struct FaceSearch {
    method: SearchMethod,
    /// `None` for the knn graph whose k is the number of stories.
    weighting: Option<EdgeWeighting>,
}

impl FaceSearch {
    /// A search considers at most this many faces, because its time and memory are quadratic.
    pub const MAX_FACES: usize = 3000;

    /// Returns a message for the user if an option is out of range or does not apply to `graph`.
    pub fn new(
        method: SearchMethod,
        graph: Option<GraphKind>,
        epsilon: Option<f32>,
        k: Option<u32>,
    ) -> Result<Self, String> {
        let resolve_epsilon = |default| check_range("epsilon", epsilon.unwrap_or(default), 0.0..=MAX_SIMILARITY);
        let weighting = match (graph.unwrap_or(GraphKind::Epsilon), epsilon, k) {
            (GraphKind::Epsilon, _, None) => Some(EdgeWeighting::Epsilon(resolve_epsilon(DEFAULT_EPSILON)?)),
            (GraphKind::Linear, _, None) => Some(EdgeWeighting::Linear(resolve_epsilon(DEFAULT_LINEAR_EPSILON)?)),
            (GraphKind::Knn, None, None) => None,
            (GraphKind::Knn, None, Some(k)) => {
                Some(EdgeWeighting::Knn(check_range("k", k, 1..=Self::MAX_FACES as u32)?))
            }
            (GraphKind::Knn, Some(_), _) => return Err("`epsilon` does not apply to the knn graph; give `k`".into()),
            (_, _, Some(_)) => return Err("`k` applies only where `graph` is knn".into()),
        };
        Ok(Self { method, weighting })
    }

    /// Returns a person's faces with their scores, best first. Each story comes with the index of the person's mention.
    ///
    /// A score is the mean similarity to the other faces found. It is not a probability, and the densest subgraph can
    /// be another person, so only a confirmed face reaches [`SURE_CONFIDENCE`].
    pub fn run(self, stories: &[(&Story, usize)]) -> Vec<(FaceIndex, f32)> {
        let (mut nodes, mut embeddings, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for (story_index, &(story, mention_index)) in stories.iter().enumerate() {
            let confirmed =
                story.faces.iter().position(|face| face.decision == Some(Decision::Confirmed(mention_index)));
            results.extend(confirmed.map(|face_index| (FaceIndex::new(story_index, face_index), 1.0)));
            for (face_index, face) in story.faces.iter().enumerate() {
                let is_open = face.decision.is_none() && !face.excludes(story.mentions[mention_index].person);
                let is_eligible = confirmed.map_or(is_open, |confirmed| confirmed == face_index);
                if let Some(embedding) =
                    face.embedding.as_ref().filter(|_| is_eligible && nodes.len() < Self::MAX_FACES)
                {
                    nodes.push(FaceIndex::new(story_index, face_index));
                    embeddings.push(embedding);
                }
            }
        }
        let scale = embeddings.first().map(|embedding| embedding.scale()).unwrap_or_default();
        let embeddings = stack_embeddings(&embeddings);
        let node_stories = nodes.iter().map(|node| node.story).collect_vec();
        let weights = self.compute_edge_weights(&embeddings, scale, &node_stories);
        let subgraph = find_densest_subgraph(self.method, &weights, &node_stories);

        let embedding_sum = embeddings.select(Axis(0), &subgraph).sum_axis(Axis(0));
        results.extend(subgraph.iter().map(|&node| {
            let mean_cosine = (embeddings.row(node).dot(&embedding_sum) - 1.0) / (subgraph.len() - 1) as f32;
            (nodes[node], scale.to_similarity(mean_cosine).clamp(0.0, MAX_UNCONFIRMED_SCORE))
        }));
        results.into_iter().unique_by(|(face, _)| *face).sorted_by(|left, right| right.1.total_cmp(&left.1)).collect()
    }

    /// Returns a symmetric matrix of nodes × nodes, with no edge between two faces of one story.
    fn compute_edge_weights(
        self,
        embeddings: &Array2<f32>,
        scale: SimilarityScale,
        node_stories: &[u32],
    ) -> Array2<f32> {
        let weighting =
            self.weighting.unwrap_or_else(|| EdgeWeighting::Knn(node_stories.iter().dedup().count() as u32));
        let mut weights = embeddings.dot(&embeddings.t());
        for (mut row, story) in weights.rows_mut().into_iter().zip(node_stories) {
            let mut cosines =
                row.iter().copied().enumerate().filter(|&(node, _)| node_stories[node] != *story).collect_vec();
            if matches!(weighting, EdgeWeighting::Knn(_)) {
                cosines.sort_unstable_by(|left, right| right.1.total_cmp(&left.1));
            }
            row.fill(0.0);
            for (rank, (node, cosine)) in cosines.into_iter().enumerate() {
                row[node] = weighting.compute_weight(rank, scale.to_similarity(cosine));
            }
        }
        for row in 0..node_stories.len() {
            for column in 0..row {
                let weight = weights[[row, column]].max(weights[[column, row]]);
                (weights[[row, column]], weights[[column, row]]) = (weight, weight);
            }
        }
        weights
    }
}
