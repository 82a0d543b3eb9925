//! Multi-person naming: one subgraph for each person, maximising the total edge weight inside the subgraphs.

use ndarray::Array2;
use rustc_hash::FxHashMap;

use super::edges::EdgeWeighting;
use crate::{
    matching::{Assignment, Posterior},
    methods::dataset::{Alignments, Dataset, assign_with_tie_break},
    neighbors::{NeighborLists, iterate_neighbor_lists},
    story::{FaceIndex, Story},
};

/// The fields are described by [`MethodOptions`](crate::MethodOptions).
#[derive(Clone, Copy, Debug)]
pub struct Guillaumin {
    pub weighting: EdgeWeighting,
    pub null_cost: f32,
    pub max_iterations: u32,
}

/// Indexed by story and face: the weight of the edge to each adjacent face.
type AdjacencyLists = Vec<Vec<FxHashMap<FaceIndex, f32>>>;

/// Mentions × faces of one story: 1 where the face is in the subgraph of the mention's person, else 0.
type Membership = Array2<f32>;

impl Guillaumin {
    /// The method has no probabilities, so its links take their marginals from `default_posteriors`.
    pub fn run(self, dataset: Dataset, neighbors: &NeighborLists, default_posteriors: &[Posterior]) -> Alignments {
        let edges = self.build_edges(neighbors);
        let story_indices = 0..dataset.stories.len();
        let assign_story = |story_index: usize, memberships: &[Membership]| {
            let gains = sum_subgraph_edges(dataset, &edges, memberships, story_index) - self.null_cost;
            assign_with_tie_break(&dataset.stories[story_index], dataset.constrain(story_index, gains))
        };
        // Initially each face is in the subgraphs of all the people in its story.
        let mut memberships: Vec<_> = story_indices.clone().map(|index| dataset.compute_allowed_links(index)).collect();
        let mut assignments: Vec<_> = story_indices.map(|index| assign_story(index, &memberships)).collect();
        memberships = dataset
            .stories
            .iter()
            .zip(&assignments)
            .map(|(story, assignment)| to_membership(story, assignment))
            .collect();

        let mut objective = vec![self.compute_objective(dataset, &edges, &memberships)];
        for _ in 0..self.max_iterations {
            let previous_assignments = assignments.clone();
            for (story_index, assignment) in assignments.iter_mut().enumerate() {
                *assignment = assign_story(story_index, &memberships);
                memberships[story_index] = to_membership(&dataset.stories[story_index], assignment);
            }
            objective.push(self.compute_objective(dataset, &edges, &memberships));
            if assignments == previous_assignments {
                break;
            }
        }
        let posteriors = (memberships.into_iter().zip(default_posteriors))
            .map(|(membership, default)| Posterior {
                marginals: membership * &default.marginals,
                log_partition: default.log_partition,
            })
            .collect();
        Alignments { assignments, posteriors, objective }
    }

    fn build_edges(self, neighbors: &NeighborLists) -> AdjacencyLists {
        let mut edges: AdjacencyLists = neighbors.iter().map(|faces| vec![FxHashMap::default(); faces.len()]).collect();
        for (face, neighbors) in iterate_neighbor_lists(neighbors) {
            for (rank, neighbor) in neighbors.iter().enumerate() {
                let weight = self.weighting.compute_weight(rank, neighbor.similarity);
                if weight > 0.0 {
                    for (source, target) in [(face, neighbor.face), (neighbor.face, face)] {
                        let edge = edges[source.story as usize][source.face as usize].entry(target).or_default();
                        *edge = edge.max(weight);
                    }
                }
            }
        }
        edges
    }

    /// The weight inside all subgraphs (equation 2, counting each edge once), minus the null cost of each link.
    fn compute_objective(self, dataset: Dataset, edges: &AdjacencyLists, memberships: &[Membership]) -> f64 {
        let compute_story_term = |story_index: usize| {
            let weights = sum_subgraph_edges(dataset, edges, memberships, story_index);
            f64::from(((weights / 2.0 - self.null_cost) * &memberships[story_index]).sum())
        };
        (0..memberships.len()).map(compute_story_term).sum()
    }
}

/// Returns mentions × faces of one story: the weight of the edges from the face into the subgraph of the mention.
fn sum_subgraph_edges(
    dataset: Dataset,
    edges: &AdjacencyLists,
    memberships: &[Membership],
    story_index: usize,
) -> Array2<f32> {
    let mut sums = Array2::zeros(dataset.stories[story_index].shape());
    for (face_index, adjacent_faces) in edges[story_index].iter().enumerate() {
        for (adjacent_face, weight) in adjacent_faces {
            let (other_story, other_face) = adjacent_face.indices();
            let subgraphs = dataset.people[other_story].iter().zip(memberships[other_story].column(other_face));
            for (person, _) in subgraphs.filter(|(_, membership)| **membership > 0.0) {
                if let Some(mention_index) = dataset.people[story_index].iter().position(|named| named == person) {
                    sums[[mention_index, face_index]] += weight;
                }
            }
        }
    }
    sums
}

fn to_membership(story: &Story, assignment: &Assignment) -> Membership {
    Array2::from_shape_fn(story.shape(), |(row, column)| f32::from(assignment[row] == Some(column)))
}
