//! The eight likelihoods of the paper's table III, for one story.

use ndarray::{Array2, ArrayView2};

use super::options::Conditional;

/// Replaces a probability of 0. Otherwise two names that both require the only face would leave no valid alignment.
const MIN_PROBABILITY: f32 = 1e-9;

/// A probability within this distance of 1 is 1 with a rounding error.
const ROUNDING_TOLERANCE: f32 = 1e-5;

/// A name or a face.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entity {
    /// Picturedness or namedness.
    pub salience: f32,
    /// P(n) or P(f).
    pub prior: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Likelihood {
    pub conditional: Conditional,
    pub is_joint: bool,
    pub use_salience: bool,
}

impl Likelihood {
    /// Returns the gain of each link, and the log-likelihood of aligning everything to null.
    /// `table` has the conditional probabilities, as mentions × faces.
    pub fn compute_gains(self, table: ArrayView2<f32>, names: &[Entity], faces: &[Entity]) -> (Array2<f32>, f32) {
        let (conditions, outcomes) = self.conditional.order_by_role(names, faces);
        let null_log_likelihoods: Vec<f32> = (conditions.iter().zip(table.sum_axis(self.conditional.outcome_axis())))
            .map(|(&condition, p_linked)| log_complement(p_linked) + self.compute_null_log_factor(condition))
            .collect();
        let gains = Array2::from_shape_fn(table.dim(), |(mention_index, face_index)| {
            let (condition, outcome) = self.conditional.order_by_role(mention_index, face_index);
            log_probability(table[[mention_index, face_index]])
                + self.compute_link_log_factor(conditions[condition], outcomes[outcome])
                - null_log_likelihoods[condition]
        });
        (gains, null_log_likelihoods.iter().sum())
    }

    /// The log of the factors of a link's likelihood other than the conditional probability.
    fn compute_link_log_factor(self, condition: Entity, outcome: Entity) -> f32 {
        match (self.is_joint, self.use_salience) {
            // Equations 3 and 8.
            (false, false) => 0.0,
            // Equation 13.
            (true, false) => log_probability(condition.prior),
            // Equations 16 and 17.
            (false, true) => log_probability(condition.salience),
            // Equation 18.
            (true, true) => {
                log_probability(condition.prior)
                    + log_probability(condition.salience)
                    + log_probability(outcome.salience)
            }
        }
    }

    fn compute_null_log_factor(self, condition: Entity) -> f32 {
        if self.use_salience {
            log_complement(condition.salience)
        } else {
            self.compute_link_log_factor(condition, Entity::default())
        }
    }
}

fn log_probability(probability: f32) -> f32 {
    probability.max(MIN_PROBABILITY).ln()
}

/// ln(1 − `probability`).
fn log_complement(probability: f32) -> f32 {
    log_probability(if probability > 1.0 - ROUNDING_TOLERANCE { 0.0 } else { 1.0 - probability })
}
