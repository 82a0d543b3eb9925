//! Maximises the regularised likelihood of the examples.

use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use super::example::Example;
use crate::scoring::FeatureVector;

/// The usual strength of the L2 penalty. It matters only for features that few examples have.
pub const RIDGE: f32 = 1.0;

const MAX_STEPS: usize = 60;

/// The optimisation stops when a step changes the objective by at most this much, in nats.
const OBJECTIVE_TOLERANCE: f64 = 0.02;

/// Fitted weights are rounded to three decimals.
const ROUNDING_FACTOR: f64 = 1000.0;

/// The conjugate gradient method stops after this many iterations for each unknown, or below this squared residual.
const SOLVER_ITERATIONS_PER_UNKNOWN: usize = 4;
const MIN_SQUARED_RESIDUAL: f64 = 1e-12;

/// Newton's method from `start`, with step halving. Each weight has an L2 penalty of strength `ridge` on its distance
/// from `prior_mean`.
pub fn optimize_weights<T: FeatureVector>(examples: &[Example], start: &T, prior_mean: &T, ridge: &T) -> T {
    let [mut weights, prior_mean, ridge] =
        [start, prior_mean, ridge].map(|vector| vector.values().map(f64::from).collect::<Array1<_>>());
    let (mut objective, mut step) = compute_newton_step(examples, &weights, &prior_mean, &ridge);
    for _ in 0..MAX_STEPS {
        let next_weights = &weights + &step;
        let (next_objective, next_step) = compute_newton_step(examples, &next_weights, &prior_mean, &ridge);
        if next_objective > objective + OBJECTIVE_TOLERANCE {
            (weights, objective, step) = (next_weights, next_objective, next_step);
        } else if next_objective < objective - OBJECTIVE_TOLERANCE {
            step /= 2.0;
        } else {
            break;
        }
    }
    T::from_values(&mut weights.iter().map(|weight| ((weight * ROUNDING_FACTOR).round() / ROUNDING_FACTOR) as f32))
}

/// Returns the objective at `weights`, and the step from there. The Hessian is approximated by the outer products of
/// the examples' gradients (Berndt, Hall, Hall and Hausman).
fn compute_newton_step(
    examples: &[Example],
    weights: &Array1<f64>,
    prior_mean: &Array1<f64>,
    ridge: &Array1<f64>,
) -> (f64, Array1<f64>) {
    let weights_f32 = weights.mapv(|weight| weight as f32);
    let (log_likelihoods, gradients): (Vec<_>, Vec<_>) =
        examples.par_iter().map(|example| example.compute_log_likelihood(&weights_f32)).unzip();
    let example_weights: Array1<f64> = examples.iter().map(|example| example.weight).collect();
    let gradients = Array2::from_shape_fn((examples.len(), weights.len()), |(row, column)| gradients[row][column]);
    let deviation = weights - prior_mean;
    let objective = example_weights.dot(&Array1::from(log_likelihoods)) - (ridge * &deviation).dot(&deviation) / 2.0;
    let gradient = example_weights.dot(&gradients) - ridge * &deviation;
    let weighted_gradients = &gradients * &example_weights.insert_axis(Axis(1));
    let curvature = weighted_gradients.t().dot(&gradients) + Array2::from_diag(ridge);
    (objective, solve_positive_definite(&curvature, &gradient))
}

/// Solves `matrix · x = target` by the conjugate gradient method.
fn solve_positive_definite(matrix: &Array2<f64>, target: &Array1<f64>) -> Array1<f64> {
    let (mut solution, mut residual, mut direction) = (Array1::zeros(target.len()), target.clone(), target.clone());
    for _ in 0..target.len() * SOLVER_ITERATIONS_PER_UNKNOWN {
        let squared_residual = residual.dot(&residual);
        if squared_residual < MIN_SQUARED_RESIDUAL {
            break;
        }
        let product = matrix.dot(&direction);
        let step_size = squared_residual / direction.dot(&product);
        solution.scaled_add(step_size, &direction);
        residual.scaled_add(-step_size, &product);
        direction = &residual + &(direction * (residual.dot(&residual) / squared_residual));
    }
    solution
}
