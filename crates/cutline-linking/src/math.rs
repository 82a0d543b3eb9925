//! Vector arithmetic and logistic functions.

/// The number of independent partial sums in [`dot`], which lets the compiler use SIMD instructions.
const LANES: usize = 16;

/// [`logit`] clamps its argument to this distance from 0 and 1.
const MIN_PROBABILITY: f32 = 1e-4;

pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    let (left_chunks, left_tail) = left.as_chunks::<LANES>();
    let (right_chunks, right_tail) = right.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (left, right) in left_chunks.iter().zip(right_chunks) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    for half in [8, 4, 2, 1] {
        (0..half).for_each(|lane| sums[lane] += sums[lane + half]);
    }
    sums[0] + left_tail.iter().zip(right_tail).map(|(left, right)| left * right).sum::<f32>()
}

/// Adds `weight * vector` to `sum`, first padding `sum` with zeros to the length of `vector`.
pub fn add_scaled(sum: &mut Vec<f32>, weight: f32, vector: &[f32]) {
    sum.resize(sum.len().max(vector.len()), 0.0);
    sum.iter_mut().zip(vector).for_each(|(sum, component)| *sum += weight * component);
}

/// The L2 norm. It is never 0, so it is safe to divide by.
pub fn norm(vector: &[f32]) -> f32 {
    dot(vector, vector).sqrt().max(f32::MIN_POSITIVE)
}

pub fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The inverse of [`sigmoid`], finite at 0 and 1.
pub fn logit(probability: f32) -> f32 {
    let probability = probability.clamp(MIN_PROBABILITY, 1.0 - MIN_PROBABILITY);
    (probability / (1.0 - probability)).ln()
}
