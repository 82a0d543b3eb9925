use itertools::Itertools;
use ndarray::Array2;
use proptest::prelude::*;

use super::{EdgeWeighting, FaceSearch, Guillaumin, SearchMethod, densest::find_densest_subgraph};
use crate::{
    matching::LinkGains,
    methods::{
        option_enum::OptionEnum,
        test_support::{make_stories, make_two_person_corpus, with_dataset},
    },
    neighbors::find_neighbors,
    story::{Decision, FaceIndex, SURE_CONFIDENCE, Story},
};

/// The edge weights of a graph of up to 9 nodes, and the story of each node.
fn arbitrary_graph() -> impl Strategy<Value = (Array2<f32>, Vec<u32>)> {
    let weights = prop::collection::vec(prop_oneof![Just(0.0), 0.05..1.0f32], 81);
    (weights, prop::collection::vec(0..5u32, 0..=9)).prop_map(|(weights, mut stories)| {
        stories.sort_unstable();
        let get_weight = |(row, column): (usize, usize)| {
            if stories[row] == stories[column] { 0.0 } else { weights[row.min(column) * 9 + row.max(column)] }
        };
        (Array2::from_shape_fn((stories.len(), stories.len()), get_weight), stories)
    })
}

fn compute_density(weights: &Array2<f32>, nodes: &[usize]) -> f32 {
    let total_weight: f32 = nodes.iter().cartesian_product(nodes).map(|(&row, &column)| weights[[row, column]]).sum();
    total_weight / nodes.len().max(1) as f32
}

proptest! {
    /// The factor of two is Charikar's bound.
    #[test]
    fn greedy_search_reaches_half_the_maximum_density((weights, stories) in arbitrary_graph()) {
        let maximum = (0..stories.len()).powerset().map(|nodes| compute_density(&weights, &nodes)).fold(0.0, f32::max);
        let found = find_densest_subgraph(SearchMethod::Greedy, &weights, &stories);
        prop_assert!(compute_density(&weights, &found) >= maximum / 2.0 - 1e-4);
    }

    #[test]
    fn local_search_ends_in_a_local_maximum((weights, stories) in arbitrary_graph()) {
        let is_valid = |nodes: &Vec<usize>| nodes.iter().map(|&node| stories[node]).all_unique();
        let initial = find_densest_subgraph(SearchMethod::DocumentConstraint, &weights, &stories);
        let found = find_densest_subgraph(SearchMethod::LocalSearch, &weights, &stories);
        prop_assert!(is_valid(&initial) && is_valid(&found));
        prop_assert!(compute_density(&weights, &found) >= compute_density(&weights, &initial) - 1e-4);

        for other in (0..stories.len()).powerset().filter(is_valid) {
            let changed_nodes = (0..stories.len()).filter(|node| other.contains(node) != found.contains(node));
            if changed_nodes.map(|node| stories[node]).all_equal() {
                prop_assert!(compute_density(&weights, &other) <= compute_density(&weights, &found) + 1e-4);
            }
        }
    }

    #[test]
    fn every_method_finds_a_planted_clique((mut weights, stories) in arbitrary_graph()) {
        let clique = (0..stories.len()).unique_by(|&node| stories[node]).collect_vec();
        prop_assume!(clique.len() >= 3);
        weights *= 0.1;
        clique.iter().permutations(2).for_each(|ends| weights[[*ends[0], *ends[1]]] = 1.0);
        let expected = (0..stories.len())
            .powerset()
            .max_by(|left, right| compute_density(&weights, left).total_cmp(&compute_density(&weights, right)));
        for &method in SearchMethod::ALL {
            prop_assert_eq!(Some(find_densest_subgraph(method, &weights, &stories)), expected.clone());
        }
    }
}

#[test]
fn edge_weights_follow_the_graph_kind() {
    let compute_weights = |weighting: EdgeWeighting| {
        [(0, 0.75), (1, 0.5), (2, 0.25)].map(|(rank, similarity)| weighting.compute_weight(rank, similarity))
    };
    assert_eq!(compute_weights(EdgeWeighting::Epsilon(0.5)), [1.0, 1.0, 0.0]);
    assert_eq!(compute_weights(EdgeWeighting::Knn(2)), [1.0, 0.5, 0.0]);
    assert_eq!(compute_weights(EdgeWeighting::Linear(0.5)), [0.5, 0.0, 0.0]);
}

#[test]
fn naming_links_by_similarity_regardless_of_order() {
    let stories = make_two_person_corpus();
    let uniform_posteriors =
        stories.iter().map(|story| LinkGains::new(Array2::zeros(story.shape())).compute_posterior()).collect_vec();
    for weighting in [EdgeWeighting::Epsilon(0.5), EdgeWeighting::Knn(4), EdgeWeighting::Linear(0.5)] {
        let method = Guillaumin { weighting, null_cost: 0.1, max_iterations: 10 };
        let result =
            with_dataset(&stories, |dataset| method.run(dataset, &find_neighbors(&stories), &uniform_posteriors));
        assert_eq!(result.assignments[1], [Some(1)], "{weighting:?}");
        assert_eq!(result.assignments[5], [Some(2), Some(0)], "{weighting:?}");
        assert!(result.objective.is_sorted());
    }
}

fn make_portraits(count: usize) -> Vec<Story> {
    make_stories(&vec![(&["Ana Voss"][..], &[0][..]); count])
}

fn search_first_mention(stories: &[Story]) -> Vec<(FaceIndex, f32)> {
    let search = FaceSearch::new(SearchMethod::LocalSearch, None, None, None).unwrap();
    search.run(&stories.iter().map(|story| (story, 0)).collect_vec())
}

#[test]
fn search_obeys_decisions() {
    let mut stories = make_portraits(10);
    stories[0].faces[0].decision = Some(Decision::Rejected);
    stories[1].faces[0].decision = Some(Decision::Confirmed(0));
    let results = search_first_mention(&stories);
    assert_eq!((results.len(), results[0].0.story, results[0].1), (9, 1, 1.0));
    assert!(results[1..].iter().all(|(face, score)| face.story > 1 && *score < SURE_CONFIDENCE));
}

#[test]
fn search_considers_at_most_max_faces() {
    assert_eq!(search_first_mention(&make_portraits(FaceSearch::MAX_FACES + 100)).len(), FaceSearch::MAX_FACES);
}
