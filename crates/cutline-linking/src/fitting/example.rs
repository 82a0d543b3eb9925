//! A labelled matching problem, and its likelihood under given weights.

use ndarray::{Array1, Array2, array};

use crate::{
    matching::{FORBIDDEN, LinkGains},
    scoring::FeatureVector,
};

/// Added to the gain of a link that is labelled correct, in nats. It makes alignments without that link negligible.
const CORRECT_LINK_GAIN: f32 = 20.0;

/// Labels with a lower likelihood than this are treated as errors, and their gradient vanishes.
const LABEL_NOISE: f64 = 0.005;

pub struct Example {
    /// One row of features for each cell of the matching problem.
    features: Array2<f32>,
    /// Added to the gains: 0, or `FORBIDDEN` for a link that the method never makes.
    unlabeled_offsets: Array2<f32>,
    /// The same with the labels enforced. Links that the labels do not determine are unchanged.
    labeled_offsets: Array2<f32>,
    /// What `CORRECT_LINK_GAIN` adds to the log-partition of the labelled problem.
    log_partition_offset: f64,
    label_noise: f64,
    pub weight: f64,
}

impl Example {
    /// `features` is `None` for a forbidden link. `is_correct` takes a row and a column, and returns the label, if any.
    pub fn new<T: FeatureVector>(
        features: &Array2<Option<T>>,
        is_correct: impl Fn(usize, usize) -> Option<bool>,
        weight: f64,
    ) -> Self {
        let values = Array1::from_iter(features.iter().flat_map(|features| features.unwrap_or_default().values()));
        let unlabeled_offsets = features.map(|features| if features.is_some() { 0.0 } else { FORBIDDEN });
        let label_offsets = Array2::from_shape_fn(features.dim(), |(row, column)| match is_correct(row, column) {
            Some(true) => CORRECT_LINK_GAIN,
            Some(false) => FORBIDDEN,
            None => 0.0,
        });
        let labeled_offsets = label_offsets + &unlabeled_offsets;
        let correct_count = LinkGains::new(labeled_offsets.clone()).find_best_assignment().iter().flatten().count();
        Self {
            features: values.into_shape_with_order((features.len(), T::LENGTH)).expect("each cell has LENGTH values"),
            unlabeled_offsets,
            labeled_offsets,
            log_partition_offset: correct_count as f64 * f64::from(CORRECT_LINK_GAIN),
            label_noise: 0.0,
            weight,
        }
    }

    /// Creates a problem with one possible link, which is logistic regression.
    pub fn binary<T: FeatureVector>(features: T, is_correct: bool, weight: f64) -> Self {
        Self::new(&array![[Some(features)]], |_, _| Some(is_correct), weight)
    }

    /// Allows for wrong labels, which would otherwise shrink the weights of the strongest evidence.
    pub fn with_label_noise(self) -> Self {
        Self { label_noise: LABEL_NOISE, ..self }
    }

    /// Returns the probability of each link, given the labels.
    pub fn compute_labeled_marginals<T: FeatureVector>(&self, weights: &T) -> Array2<f32> {
        let gains = self.compute_gains(&weights.values().collect());
        LinkGains::new(gains + &self.labeled_offsets).compute_posterior().marginals
    }

    /// Returns the log-likelihood of the labels, and its gradient with respect to `weights`.
    pub fn compute_log_likelihood(&self, weights: &Array1<f32>) -> (f64, Array1<f64>) {
        let gains = self.compute_gains(weights);
        let [labeled, unlabeled] = [&self.labeled_offsets, &self.unlabeled_offsets]
            .map(|offsets| LinkGains::new(&gains + offsets).compute_posterior());
        let residuals = Array1::from_iter(&labeled.marginals - &unlabeled.marginals);
        let log_ratio = labeled.log_partition - self.log_partition_offset - unlabeled.log_partition;
        let likelihood = log_ratio.exp().max(f64::MIN_POSITIVE);
        let noisy_likelihood = likelihood + self.label_noise;
        (noisy_likelihood.ln(), residuals.dot(&self.features).mapv(f64::from) * (likelihood / noisy_likelihood))
    }

    fn compute_gains(&self, weights: &Array1<f32>) -> Array2<f32> {
        let gains = self.features.dot(weights);
        gains.into_shape_with_order(self.unlabeled_offsets.dim()).expect("each cell has a row of features")
    }
}
