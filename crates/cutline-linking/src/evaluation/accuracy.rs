//! Precision, recall and F1.

use std::ops::AddAssign;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Accuracy {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

#[derive(Clone, Copy, Default)]
pub struct OutcomeCounts {
    pub correct_count: usize,
    pub predicted_count: usize,
    pub expected_count: usize,
}

impl OutcomeCounts {
    pub fn to_accuracy(self) -> Accuracy {
        let [correct, predicted, expected] =
            [self.correct_count, self.predicted_count, self.expected_count].map(|count| count as f64);
        Accuracy {
            precision: to_percent(correct, predicted),
            recall: to_percent(correct, expected),
            f1: to_percent(2.0 * correct, predicted + expected),
        }
    }
}

impl AddAssign for OutcomeCounts {
    fn add_assign(&mut self, other: OutcomeCounts) {
        self.correct_count += other.correct_count;
        self.predicted_count += other.predicted_count;
        self.expected_count += other.expected_count;
    }
}

/// Returns the ratio as a percentage with two decimals, or 0 if `denominator` is not positive.
pub fn to_percent(numerator: f64, denominator: f64) -> f64 {
    if denominator > 0.0 { (1e4 * numerator / denominator).round() / 100.0 } else { 0.0 }
}
