//! The scores of a story's possible links, and inference from them.

use ndarray::Array2;
use pathfinding::{kuhn_munkres::kuhn_munkres, matrix::Matrix};

use super::{exact, sampled};

/// The gain of a link that must not be made.
pub const FORBIDDEN: f32 = f32::NEG_INFINITY;

/// The maximum size of the smaller side for exact inference, whose cost doubles with each mention or face on it.
const MAX_EXACT_SIDE: usize = 10;

/// Gains are capped at this value, in nats, so that a product of weights does not overflow an `f64`.
const MAX_GAIN: f32 = 50.0;

/// The Hungarian algorithm takes integers: gains are clamped to `-1..=MAX_SOLVER_GAIN` and scaled by this factor.
const SOLVER_UNITS_PER_NAT: f64 = 1e6;
const MAX_SOLVER_GAIN: f32 = 1e6;

/// For each mention, the index of its face, or `None` for null.
pub type Assignment = Vec<Option<usize>>;

/// A method's score for each possible link of one story.
#[derive(Clone, Debug)]
pub struct LinkGains {
    /// Mentions × faces: the log-likelihood of a link, minus that of aligning both its ends to null.
    pub gains: Array2<f32>,
    /// Excludes the alignment without links, unless it is the only one.
    pub require_link: bool,
}

/// The distribution over a story's alignments.
#[derive(Clone, Debug)]
pub struct Posterior {
    /// Mentions × faces: the probability of each link. One minus the sum of a row or column is that of null.
    pub marginals: Array2<f32>,
    /// The log of the total weight of all alignments, where the one without links has weight 1.
    /// For a story too large for exact inference it is a lower bound: the log-weight of the best alignment.
    pub log_partition: f64,
}

impl LinkGains {
    pub fn new(gains: Array2<f32>) -> Self {
        Self { gains, require_link: false }
    }

    pub fn compute_posterior(&self) -> Posterior {
        let (mention_count, face_count) = self.gains.dim();
        let weights = self.gains.mapv(|gain| f64::from(gain.min(MAX_GAIN)).exp());
        let require_link = self.require_link && weights.iter().any(|&weight| weight > 0.0);
        let (marginals, log_partition) = if face_count <= mention_count.min(MAX_EXACT_SIDE) {
            exact::compute_marginals(weights.view(), require_link)
        } else if mention_count <= MAX_EXACT_SIDE {
            let (transposed, log_partition) = exact::compute_marginals(weights.t(), require_link);
            (transposed.reversed_axes(), log_partition)
        } else {
            sampled::estimate_marginals(weights.view(), self.find_best_assignment(), require_link)
        };
        Posterior { marginals, log_partition }
    }

    /// Returns the alignment with the highest total gain.
    pub fn find_best_assignment(&self) -> Assignment {
        let (mention_count, face_count) = self.gains.dim();
        if mention_count == 0 {
            return Vec::new();
        }
        // The solver needs a column for every row. The columns after the faces represent null.
        let quantize = |&gain: &f32| (f64::from(gain.clamp(-1.0, MAX_SOLVER_GAIN)) * SOLVER_UNITS_PER_NAT) as i64;
        let matrix =
            Matrix::from_fn(mention_count, face_count + mention_count, |cell| self.gains.get(cell).map_or(0, quantize));
        let mut assignment: Assignment = (kuhn_munkres(&matrix).1.into_iter().enumerate())
            .map(|(row, column)| (column < face_count && self.gains[[row, column]] > 0.0).then_some(column))
            .collect();

        if self.require_link && assignment.iter().all(Option::is_none) {
            let allowed_links = self.gains.indexed_iter().filter(|(_, gain)| **gain > FORBIDDEN);
            let best_link = allowed_links.reduce(|best, next| if next.1 > best.1 { next } else { best });
            if let Some(((mention_index, face_index), _)) = best_link {
                assignment[mention_index] = Some(face_index);
            }
        }
        assignment
    }
}

impl Posterior {
    /// Returns the links that maximise the sum of their marginals' excess over `min_probability`.
    pub fn select_links(&self, min_probability: f32) -> Assignment {
        LinkGains::new(&self.marginals - min_probability).find_best_assignment()
    }
}
