use ndarray::Array2;
use proptest::prelude::*;

use super::{Assignment, FORBIDDEN, LinkGains, sampled};

/// The test oracle: lists every alignment.
fn enumerate_alignments(mention_count: usize, face_count: usize) -> Vec<Assignment> {
    (0..mention_count).fold(vec![Vec::new()], |prefixes, _| {
        let extend_prefix = |prefix: Assignment| {
            let free_faces: Assignment = (0..face_count).map(Some).filter(|face| !prefix.contains(face)).collect();
            free_faces.into_iter().chain([None]).map(move |face| [&prefix[..], &[face]].concat())
        };
        prefixes.into_iter().flat_map(extend_prefix).collect()
    })
}

/// Equation 2 of Pham et al.: the sum over k of C(N,k)·C(F,k)·k!.
fn count_alignments(mention_count: usize, face_count: usize) -> f64 {
    let terms = (0..mention_count.min(face_count)).scan(1.0, |term, k| {
        *term *= ((mention_count - k) * (face_count - k)) as f64 / (k + 1) as f64;
        Some(*term)
    });
    1.0 + terms.sum::<f64>()
}

fn iterate_links(alignment: &Assignment) -> impl Iterator<Item = (usize, usize)> {
    alignment.iter().enumerate().filter_map(|(mention, face)| Some((mention, (*face)?)))
}

fn sum_gains(scores: &LinkGains, alignment: &Assignment) -> f64 {
    iterate_links(alignment).map(|link| f64::from(scores.gains[link])).sum()
}

fn enumerate_allowed_alignments(scores: &LinkGains) -> Vec<Assignment> {
    let mut alignments = enumerate_alignments(scores.gains.nrows(), scores.gains.ncols());
    alignments.retain(|alignment| sum_gains(scores, alignment).is_finite());
    if scores.require_link && alignments.len() > 1 {
        alignments.retain(|alignment| iterate_links(alignment).next().is_some());
    }
    alignments
}

fn arbitrary_gains() -> impl Strategy<Value = LinkGains> {
    (0..6usize, 0..6usize, any::<bool>()).prop_flat_map(|(rows, columns, require_link)| {
        prop::collection::vec(prop_oneof![9 => -8.0..8.0f32, 1 => Just(FORBIDDEN)], rows * columns).prop_map(
            move |gains| LinkGains { gains: Array2::from_shape_vec((rows, columns), gains).unwrap(), require_link },
        )
    })
}

proptest! {
    #[test]
    fn marginals_match_enumeration(scores in arbitrary_gains()) {
        let alignments = enumerate_allowed_alignments(&scores);
        let partition: f64 = alignments.iter().map(|alignment| sum_gains(&scores, alignment).exp()).sum();
        let mut expected = Array2::<f64>::zeros(scores.gains.dim());
        for alignment in &alignments {
            let probability = sum_gains(&scores, alignment).exp() / partition;
            iterate_links(alignment).for_each(|link| expected[link] += probability);
        }
        let posterior = scores.compute_posterior();
        prop_assert!((posterior.log_partition - partition.ln()).abs() < 1e-6);
        for (link, &marginal) in posterior.marginals.indexed_iter() {
            prop_assert!((f64::from(marginal) - expected[link]).abs() < 1e-5);
        }
    }

    #[test]
    fn best_assignment_matches_enumeration(scores in arbitrary_gains()) {
        let (alignments, best) = (enumerate_allowed_alignments(&scores), scores.find_best_assignment());
        prop_assert!(alignments.contains(&best));
        prop_assert!(alignments.iter().all(|other| sum_gains(&scores, other) <= sum_gains(&scores, &best) + 1e-4));
    }

    #[test]
    fn partition_of_zero_gains_counts_alignments(mention_count in 0..7usize, face_count in 0..7usize) {
        let expected_count = count_alignments(mention_count, face_count);
        prop_assert_eq!(expected_count, enumerate_alignments(mention_count, face_count).len() as f64);
        let posterior = LinkGains::new(Array2::zeros((mention_count, face_count))).compute_posterior();
        prop_assert!((posterior.log_partition - expected_count.ln()).abs() < 1e-9);
    }
}

#[test]
fn sampled_marginals_approximate_exact_marginals() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let scores = LinkGains::new(Array2::from_shape_simple_fn((12, 10), || rng.f32() * 8.0 - 4.0));
        let weights = scores.gains.mapv(|gain| f64::from(gain).exp());
        let (marginals, _) = sampled::estimate_marginals(weights.view(), scores.find_best_assignment(), false);
        let errors = (marginals - scores.compute_posterior().marginals).abs();
        assert!(errors.iter().all(|&error| error < 0.12) && errors.mean().unwrap() < 0.015, "{errors}");
    }
}

#[test]
fn large_story_is_uncertain_only_about_interchangeable_faces() {
    let is_match = |mention: usize, face: usize| mention == face || (mention < 2 && face < 2);
    let gains = Array2::from_shape_fn((40, 40), |(mention, face)| if is_match(mention, face) { 9.0 } else { -4.0 });
    let posterior = LinkGains::new(gains).compute_posterior();
    assert!((0.4..0.6).contains(&posterior.marginals[[0, 0]]));
    assert!((2..40).all(|index| posterior.marginals[[index, index]] > 0.99));
    assert_eq!(posterior.select_links(0.35).iter().flatten().count(), 40);
}
