//! Exact marginals, by a backward and a forward pass over the subsets of columns that are in use.

use ndarray::{Array2, ArrayView2};

/// Returns the marginals and the log-partition, in O(rows × columns × 2^columns) time.
pub fn compute_marginals(weights: ArrayView2<f64>, require_link: bool) -> (Array2<f32>, f64) {
    let (row_count, column_count) = weights.dim();
    let subset_count = 1 << column_count;
    let free_columns = |used: usize| (0..column_count).filter(move |column| used >> column & 1 == 0);

    // `backward[[row, used]]` is the total weight of the alignments of `row` and all later rows.
    let mut backward = Array2::ones((row_count + 1, subset_count));
    if require_link {
        backward[[row_count, 0]] = 0.0;
    }
    for row in (0..row_count).rev() {
        for used in 0..subset_count {
            let link_weights =
                free_columns(used).map(|column| weights[[row, column]] * backward[[row + 1, used | 1 << column]]);
            backward[[row, used]] = backward[[row + 1, used]] + link_weights.sum::<f64>();
        }
    }

    let partition = backward[[0, 0]];
    let mut marginals = Array2::<f64>::zeros((row_count, column_count));
    let mut forward = vec![0.0; subset_count];
    forward[0] = 1.0;
    for row in 0..row_count {
        // `forward` is updated in place. Visiting larger subsets first prevents a row from using two columns.
        for used in (0..subset_count).rev() {
            for column in free_columns(used) {
                let weight = forward[used] * weights[[row, column]];
                marginals[[row, column]] += weight * backward[[row + 1, used | 1 << column]];
                forward[used | 1 << column] += weight;
            }
        }
    }
    (marginals.mapv(|weight| (weight / partition) as f32), partition.ln())
}
