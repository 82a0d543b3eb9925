//! The Gaussian mixture of Berg et al., with one component for each person and one for null.

mod projection;

use cutline_core::PersonId;
use itertools::Itertools;
use ndarray::{Array1, Array2, ArrayView1, Axis};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::dataset::{Alignments, Dataset, assign_with_tie_break, has_converged, stack_embeddings};
use crate::matching::{FORBIDDEN, LinkGains, Posterior};

const PCA_DIMENSIONS: usize = 64;
const LDA_DIMENSIONS: usize = 48;

/// The number of pseudo-observations from the null component in each mean and in the variance. Without them, a person
/// with one face would have zero variance.
const PRIOR_FACE_COUNT: f32 = 1.0;

/// Prevents a division by zero if all points are equal.
const MIN_STD_DEV: f32 = 1e-6;

/// The fields are described by [`MethodOptions`](crate::MethodOptions).
#[derive(Clone, Copy, Debug)]
pub struct Berg {
    pub use_pca: bool,
    pub use_lda: bool,
    pub null_cost: f32,
    pub max_iterations: u32,
}

/// The faces as points, standardised so that the null component is the standard normal distribution.
struct FacePoints {
    points: Array2<f32>,
    /// Indexed by story and face: the row in `points`, if the face has an embedding.
    rows: Vec<Vec<Option<usize>>>,
}

/// The people's components, which are isotropic and share one variance.
struct Mixture {
    means: FxHashMap<PersonId, Array1<f32>>,
    variance: f32,
}

impl Berg {
    pub fn run(self, dataset: Dataset) -> Alignments {
        let points = self.project_faces(dataset);
        let story_indices = 0..dataset.stories.len();
        // Initially each mention has an equal share of every face in its story.
        let initialize_posterior = |story_index: usize| {
            let (mention_count, face_count) = dataset.stories[story_index].shape();
            let marginals = dataset.compute_allowed_links(story_index) / mention_count.max(face_count) as f32;
            Posterior { marginals, log_partition: 0.0 }
        };
        let mut posteriors = story_indices.clone().map(initialize_posterior).collect_vec();
        let (mut scores, mut objective) = (Vec::new(), Vec::new());
        while objective.len() <= self.max_iterations as usize && !has_converged(&objective) {
            let mixture = Mixture::fit(dataset, &points, &posteriors);
            let score_story = |story_index: usize| {
                let gains =
                    Array2::from_shape_fn(dataset.stories[story_index].shape(), |(mention_index, face_index)| {
                        let person = dataset.people[story_index][mention_index];
                        let gain =
                            points.get(story_index, face_index).and_then(|point| mixture.compute_gain(person, point));
                        gain.unwrap_or(FORBIDDEN) - self.null_cost
                    });
                dataset.constrain(story_index, gains)
            };
            scores = story_indices.clone().into_par_iter().map(score_story).collect();
            posteriors = scores.par_iter().map(LinkGains::compute_posterior).collect();
            objective.push(posteriors.iter().map(|posterior| posterior.log_partition).sum());
        }
        let assignments =
            dataset.stories.iter().zip(scores).map(|(story, scores)| assign_with_tie_break(story, scores)).collect();
        Alignments { assignments, posteriors, objective }
    }

    fn project_faces(self, dataset: Dataset) -> FacePoints {
        let (mut embeddings, mut rows) = (Vec::new(), Vec::new());
        for story in dataset.stories {
            let story_rows = story.faces.iter().map(|face| {
                embeddings.push(face.embedding.as_ref()?);
                Some(embeddings.len() - 1)
            });
            rows.push(story_rows.collect_vec());
        }
        let mut points = stack_embeddings(&embeddings);
        if self.use_pca {
            points = projection::apply_pca(&points, PCA_DIMENSIONS);
        }
        if self.use_lda {
            // The stories with one mention and one face provide the class labels.
            let labeled_rows =
                dataset.people.iter().zip(&rows).filter_map(|(people, rows)| match (&people[..], &rows[..]) {
                    (&[person], &[Some(row)]) => Some((person, row)),
                    _ => None,
                });
            let classes = labeled_rows.into_group_map().into_values().sorted().collect_vec();
            points = projection::apply_lda(&points, &classes, LDA_DIMENSIONS);
        }
        points -= &(points.sum_axis(Axis(0)) / (points.nrows() as f32 + PRIOR_FACE_COUNT));
        points /= points.pow2().mean().unwrap_or(1.0).sqrt().max(MIN_STD_DEV);
        FacePoints { points, rows }
    }
}

impl FacePoints {
    fn get(&self, story_index: usize, face_index: usize) -> Option<ArrayView1<'_, f32>> {
        self.rows[story_index][face_index].map(|row| self.points.row(row))
    }
}

impl Mixture {
    /// The M-step.
    fn fit(dataset: Dataset, points: &FacePoints, posteriors: &[Posterior]) -> Self {
        let dimensions = points.points.ncols();
        let mut weighted_sums: FxHashMap<PersonId, (Array1<f32>, f32)> = FxHashMap::default();
        let mut total_weight = f64::from(PRIOR_FACE_COUNT);
        let mut total_squares = total_weight * dimensions as f64;
        for (story_index, posterior) in posteriors.iter().enumerate() {
            for ((mention_index, face_index), &marginal) in posterior.marginals.indexed_iter() {
                let Some(point) = points.get(story_index, face_index) else { continue };
                let (sum, weight) = weighted_sums
                    .entry(dataset.people[story_index][mention_index])
                    .or_insert_with(|| (Array1::zeros(dimensions), PRIOR_FACE_COUNT));
                sum.scaled_add(marginal, &point);
                *weight += marginal;
                total_squares += f64::from(marginal * point.dot(&point));
                total_weight += f64::from(marginal);
            }
        }
        let explained_squares: f64 = weighted_sums.values().map(|(sum, weight)| f64::from(sum.dot(sum) / weight)).sum();
        let means = weighted_sums.into_iter().map(|(person, (sum, weight))| (person, sum / weight)).collect();
        Self { means, variance: ((total_squares - explained_squares) / total_weight / dimensions as f64) as f32 }
    }

    /// Returns the log-likelihood ratio of `point` between the component of `person` and the null component.
    fn compute_gain(&self, person: PersonId, point: ArrayView1<f32>) -> Option<f32> {
        let (mean, squared_norm) = (self.means.get(&person)?, point.dot(&point));
        let squared_distance = squared_norm - 2.0 * mean.dot(&point) + mean.dot(mean);
        Some((squared_norm - squared_distance / self.variance - point.len() as f32 * self.variance.ln()) / 2.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::methods::test_support::{make_stories, make_two_person_corpus, with_dataset};

    #[test]
    fn mixture_links_by_similarity_regardless_of_order() {
        for (use_pca, use_lda) in [(false, false), (true, false), (true, true)] {
            let method = Berg { use_pca, use_lda, null_cost: 0.0, max_iterations: 10 };
            let result = with_dataset(&make_two_person_corpus(), |dataset| method.run(dataset));
            assert_eq!(result.assignments[1], [Some(1)], "{method:?}");
            assert_eq!(result.assignments[5], [Some(2), Some(0)], "{method:?}");
        }
    }

    #[test]
    fn projections_accept_a_corpus_without_faces() {
        let method = Berg { use_pca: true, use_lda: true, null_cost: 0.0, max_iterations: 10 };
        let result = with_dataset(&make_stories(&[(&["Ana Voss"], &[])]), |dataset| method.run(dataset));
        assert_eq!(result.assignments, [[None]]);
    }
}
