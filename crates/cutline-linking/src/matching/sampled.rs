//! Approximate marginals for stories too large for exact inference, by Gibbs sampling.
//!
//! Belief propagation would be faster, but it is overconfident where two similar faces could swap names.

use ndarray::{Array2, ArrayView2};

const SWEEP_COUNT: usize = 400;

/// A swap whose weight is below this fraction of the current weight is not sampled.
const MIN_SWAP_RATIO: f64 = 1e-6;

/// A fixed seed gives a story the same confidences every time.
const SEED: u64 = 0;

/// Samples from `assignment`, which must be the best one. Returns the marginals and the log-weight of that assignment.
pub fn estimate_marginals(
    weights: ArrayView2<f64>,
    mut assignment: Vec<Option<usize>>,
    require_link: bool,
) -> (Array2<f32>, f64) {
    let (mention_count, face_count) = weights.dim();
    let get_weight = |mention: usize, face: Option<usize>| face.map_or(1.0, |face| weights[[mention, face]]);
    let log_weight = assignment.iter().enumerate().map(|(mention, &face)| get_weight(mention, face).ln()).sum();

    let mut rng = fastrand::Rng::with_seed(SEED);
    let mut marginals = Array2::<f64>::zeros((mention_count, face_count));
    let mut is_used: Vec<bool> = (0..face_count).map(|face| assignment.contains(&Some(face))).collect();
    for _ in 0..SWEEP_COUNT {
        for mention in 0..mention_count {
            if let Some(face) = assignment[mention].take() {
                is_used[face] = false;
            }
            let null_weight = if require_link && !is_used.contains(&true) { 0.0 } else { 1.0 };
            let free_faces = || (0..face_count).filter(|&face| !is_used[face]);
            let total_weight = null_weight + free_faces().map(|face| weights[[mention, face]]).sum::<f64>();
            let mut sample = rng.f64();
            for face in free_faces() {
                let probability = weights[[mention, face]] / total_weight;
                marginals[[mention, face]] += probability;
                if (0.0..probability).contains(&sample) {
                    assignment[mention] = Some(face);
                }
                sample -= probability;
            }
            if let Some(face) = assignment[mention] {
                is_used[face] = true;
            }

            // When every face is in use, a swap is the only way for a mention to change its face.
            for other in 0..mention {
                let current = get_weight(mention, assignment[mention]) * get_weight(other, assignment[other]);
                let swapped = get_weight(mention, assignment[other]) * get_weight(other, assignment[mention]);
                if swapped > current * MIN_SWAP_RATIO && rng.f64() * (current + swapped) < swapped {
                    assignment.swap(mention, other);
                }
            }
        }
    }

    // Rows are sampled at different steps, so the mean of a column's sum can slightly exceed 1.
    for mut column in marginals.columns_mut() {
        column /= column.sum().max(SWEEP_COUNT as f64);
    }
    (marginals.mapv(|marginal| marginal as f32), log_weight)
}
