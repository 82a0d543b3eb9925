//! Approximates the densest subgraph of a weighted graph of faces.

use itertools::Itertools;
use ndarray::{Array1, Array2};

use crate::methods::option_enum::define_option_enum;

/// A subgraph with at most this density has no edges.
const MIN_DENSITY: f64 = 1e-4;

/// Smaller differences in density are rounding errors.
const DENSITY_TOLERANCE: f64 = 1e-9;

const MAX_LOCAL_SEARCH_ROUNDS: usize = 20;

define_option_enum! {
    SearchMethod {
        /// Repeatedly remove the face of lowest degree, and keep the densest subgraph encountered
        Greedy = "greedy",
        /// As greedy, starting from only the face of highest degree in each photo
        DocumentConstraint = "document_constraint",
        /// As document_constraint, then reselect each photo's face until the density stops increasing
        LocalSearch = "local_search",
    }
}

/// Returns the nodes of the subgraph; none if the graph has no edge. `node_stories` has the story of each node, and
/// the nodes of one story must be adjacent.
pub fn find_densest_subgraph(method: SearchMethod, weights: &Array2<f32>, node_stories: &[u32]) -> Vec<usize> {
    let nodes = (0..node_stories.len()).collect_vec();
    let nodes_by_story = nodes.chunk_by(|&left, &right| node_stories[left] == node_stories[right]).collect_vec();
    let mut subgraph = Subgraph::new(weights, &nodes);
    if method != SearchMethod::Greedy {
        let best_nodes = nodes_by_story.iter().map(|nodes| subgraph.find_max_degree_node(nodes)).collect_vec();
        subgraph = Subgraph::new(weights, &best_nodes);
    }
    subgraph.peel_to_densest();
    if method == SearchMethod::LocalSearch {
        subgraph.run_local_search(&nodes_by_story);
    }
    if subgraph.density() > MIN_DENSITY { subgraph.nodes().collect() } else { Vec::new() }
}

/// A set of nodes whose density is updated incrementally.
struct Subgraph<'a> {
    weights: &'a Array2<f32>,
    is_member: Vec<bool>,
    /// For every node of the graph, the weight of its edges into the set.
    degrees: Array1<f64>,
    total_weight: f64,
    node_count: usize,
}

impl<'a> Subgraph<'a> {
    fn new(weights: &'a Array2<f32>, nodes: &[usize]) -> Self {
        let (is_member, degrees) = (vec![false; weights.nrows()], Array1::zeros(weights.nrows()));
        let mut subgraph = Self { weights, is_member, degrees, total_weight: 0.0, node_count: 0 };
        nodes.iter().for_each(|&node| subgraph.toggle_node(node));
        subgraph
    }

    fn nodes(&self) -> impl Iterator<Item = usize> {
        self.is_member.iter().positions(|&is_member| is_member)
    }

    /// Equation 1, counting each edge once.
    fn density(&self) -> f64 {
        self.total_weight / self.node_count.max(1) as f64
    }

    fn toggle_node(&mut self, node: usize) {
        self.is_member[node] ^= true;
        let sign = if self.is_member[node] { 1 } else { -1 };
        self.node_count = self.node_count.saturating_add_signed(sign);
        self.total_weight += sign as f64 * self.degrees[node];
        self.degrees.zip_mut_with(&self.weights.row(node), |degree, &edge| *degree += sign as f64 * f64::from(edge));
    }

    /// Of equal nodes, returns the first.
    fn find_max_degree_node(&self, nodes: &[usize]) -> usize {
        nodes.iter().fold(nodes[0], |best, &node| if self.degrees[node] > self.degrees[best] { node } else { best })
    }

    /// Removes the node of lowest degree until none is left, then restores the densest set encountered.
    fn peel_to_densest(&mut self) {
        let (mut removed_nodes, mut best_density, mut best_removed_count) = (Vec::new(), self.density(), 0);
        while let Some(node) = self.nodes().min_by(|&left, &right| self.degrees[left].total_cmp(&self.degrees[right])) {
            self.toggle_node(node);
            removed_nodes.push(node);
            if self.density() > best_density + DENSITY_TOLERANCE {
                (best_density, best_removed_count) = (self.density(), removed_nodes.len());
            }
        }
        removed_nodes[best_removed_count..].iter().for_each(|&node| self.toggle_node(node));
    }

    /// For each story in turn, selects the node that maximises the density, or none.
    fn run_local_search(&mut self, nodes_by_story: &[&[usize]]) {
        for _ in 0..MAX_LOCAL_SEARCH_ROUNDS {
            let previous_density = self.density();
            for nodes in nodes_by_story {
                if let Some(&member) = nodes.iter().find(|&&node| self.is_member[node]) {
                    self.toggle_node(member);
                }
                let best = self.find_max_degree_node(nodes);
                if self.degrees[best] >= self.density() - DENSITY_TOLERANCE {
                    self.toggle_node(best);
                }
            }
            if self.density() <= previous_density + DENSITY_TOLERANCE {
                break;
            }
        }
    }
}
