//! Infers the probability of each link of a story, without letting repetition count as evidence.
//!
//! The other frames of a shoot show which face recurs, so they help to choose among the faces. They repeat the same
//! caption, so they must not make a name more certain. A story is therefore scored twice, with and without its own
//! observation. A link gets the first probability, up to a ceiling: the second one, or what the best frame with a
//! similar face justifies by itself.

use ndarray::{Array2, Zip};

use super::{confidence::calibrate_marginals, evidence::Evidence, linker::Linker, similarity::Scope, weights::Weights};
use crate::{matching::Posterior, statistics::History};

/// A story's evidence in one [`Scope`], and the posterior that follows from it.
pub struct ScopedPosterior {
    pub evidence: Evidence,
    pub posterior: Posterior,
}

pub struct Inference {
    /// Without the ceiling.
    pub all: ScopedPosterior,
    /// `None` if no other story has the same names.
    independent: Option<ScopedPosterior>,
}

impl Linker<'_> {
    /// See [`Linker::compute_evidence`] for `own_histories`.
    pub fn infer_links(&self, own_histories: &[History]) -> Inference {
        let infer_in_scope = |scope: Scope| {
            let evidence = self.compute_evidence(own_histories, scope);
            let mut posterior = self.compute_gains(&evidence).compute_posterior();
            self.pool_repeated_faces(&evidence, &mut posterior.marginals);
            ScopedPosterior { evidence, posterior }
        };
        Inference {
            all: infer_in_scope(Scope::AllObservations),
            independent: self.is_repeated().then(|| infer_in_scope(Scope::OtherObservations)),
        }
    }
}

impl Inference {
    pub fn to_posterior(&self) -> Posterior {
        let marginals = self.apply_ceiling(|scoped| scoped.posterior.marginals.clone());
        Posterior { marginals, log_partition: self.all.posterior.log_partition }
    }

    /// Returns the calibrated marginals. `prior_marginals` are those from the story alone.
    pub fn compute_confidences(&self, prior_marginals: &Array2<f32>, weights: &Weights) -> Array2<f32> {
        self.apply_ceiling(|ScopedPosterior { evidence, posterior }| {
            calibrate_marginals((&evidence.prior, &evidence.gallery), &posterior.marginals, prior_marginals, weights)
        })
    }

    fn apply_ceiling(&self, compute_probabilities: impl Fn(&ScopedPosterior) -> Array2<f32>) -> Array2<f32> {
        let mut probabilities = compute_probabilities(&self.all);
        if let Some(independent) = &self.independent {
            Zip::from(&mut probabilities)
                .and(&compute_probabilities(independent))
                .and(&independent.evidence.frame_probabilities)
                .for_each(|probability, &independent, &best_frame| {
                    *probability = probability.min(independent.max(best_frame))
                });
        }
        probabilities
    }
}
