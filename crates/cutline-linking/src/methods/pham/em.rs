//! The E-step, the M-step and their schedule.

use std::{hash::Hash, iter::successors};

use cutline_core::{ClusterId, PersonId};
use itertools::{Itertools, izip};
use ndarray::Array2;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    likelihood::{Entity, Likelihood},
    options::{Conditional, Initialization, Scheme, Update},
    tables::intersect_links,
};
use crate::{
    clustering::FaceClusters,
    matching::{FORBIDDEN, LinkGains, Posterior},
    methods::dataset::{Alignments, Dataset, assign_with_tie_break, has_converged},
    statistics::{WeightedLink, estimate_pairs},
};

/// Added to each picturedness, so that a story's total is positive.
const PICTUREDNESS_FLOOR: f32 = 0.01;

/// Annealing starts at this γ and multiplies it by the growth factor in each iteration.
const INITIAL_GAMMA: f32 = 0.02;
const GAMMA_GROWTH: f32 = 1.01;

/// The fields are described by [`MethodOptions`](crate::MethodOptions).
#[derive(Clone, Copy, Debug)]
pub struct Pham {
    pub scheme: Scheme,
    pub conditional: Conditional,
    pub use_salience: bool,
    pub initialization: Initialization,
    pub update: Update,
    pub min_name_salience: f32,
    pub min_face_salience: f32,
    pub require_link: bool,
    pub use_annealing: bool,
    pub cluster_threshold: f32,
    pub max_iterations: u32,
}

/// The properties of a story that are the same in every iteration.
struct PreparedStory<'a> {
    index: usize,
    people: &'a [PersonId],
    clusters: Vec<ClusterId>,
    names: Vec<Entity>,
    faces: Vec<Entity>,
    /// 1 for each link that the salience thresholds and the constraints allow, else 0.
    link_mask: Array2<f32>,
}

/// The result of the E-step for one story.
struct Expectation {
    scores: LinkGains,
    posterior: Posterior,
    /// The story's term of the expected complete log-likelihood.
    log_likelihood: f64,
}

impl Pham {
    pub fn run(self, dataset: Dataset, clusters: &FaceClusters) -> Alignments {
        if self.scheme == Scheme::Intersection {
            let run_joint = |conditional| Self { scheme: Scheme::Joint, conditional, ..self }.run(dataset, clusters);
            return intersect_alignments(run_joint(Conditional::FaceGivenName), run_joint(Conditional::NameGivenFace));
        }
        let stories = self.prepare_stories(dataset, clusters);
        let mut tables = match self.initialization {
            Initialization::Story => stories.iter().map(|story| self.initialize_from_salience(story)).collect(),
            Initialization::Clusters => {
                self.estimate_corpus_tables(&stories, stories.iter().map(|story| &story.link_mask))
            }
        };
        let run_e_step = |tables: &[Array2<f32>], gamma: f32, objective: &mut Vec<f64>| {
            let expectations: Vec<_> = (stories.par_iter().zip(tables))
                .map(|(story, table)| self.compute_expectation(dataset, story, table, gamma))
                .collect();
            objective.push(expectations.iter().map(|expectation| expectation.log_likelihood).sum());
            expectations
        };

        let mut objective = Vec::new();
        for gamma in annealing_schedule().filter(|_| self.use_annealing) {
            tables = self.run_m_step(&stories, &run_e_step(&tables, gamma, &mut objective));
        }
        let mut expectations = run_e_step(&tables, 1.0, &mut objective);
        for _ in 0..self.max_iterations {
            expectations = run_e_step(&self.run_m_step(&stories, &expectations), 1.0, &mut objective);
            if has_converged(&objective) {
                break;
            }
        }
        let (assignments, posteriors) = (dataset.stories.iter().zip(expectations))
            .map(|(story, expectation)| (assign_with_tie_break(story, expectation.scores), expectation.posterior))
            .unzip();
        Alignments { assignments, posteriors, objective }
    }

    fn prepare_stories<'a>(self, dataset: Dataset<'a>, clusters: &FaceClusters) -> Vec<PreparedStory<'a>> {
        // A face without an embedding forms a cluster by itself.
        let clusters: Vec<Vec<ClusterId>> = (dataset.stories.iter().zip(clusters))
            .map(|(story, clusters)| {
                izip!(&story.faces, clusters).map(|(face, cluster)| cluster.unwrap_or(ClusterId(face.id.0))).collect()
            })
            .collect();
        let (name_priors, face_priors) = (compute_frequencies(dataset.people), compute_frequencies(&clusters));
        izip!(0.., dataset.stories, dataset.people, clusters)
            .map(|(index, story, people, clusters)| {
                let picturedness = story.mentions.iter().map(|mention| mention.picturedness + PICTUREDNESS_FLOOR);
                let names = make_entities(picturedness, people.iter().map(|person| name_priors[person]));
                let areas = story.faces.iter().map(|face| face.rect.area());
                let faces = make_entities(areas, clusters.iter().map(|cluster| face_priors[cluster]));
                let gains = Array2::from_shape_fn(story.shape(), |(mention_index, face_index)| {
                    let is_salient = names[mention_index].salience >= self.min_name_salience
                        && faces[face_index].salience >= self.min_face_salience;
                    if is_salient { 0.0 } else { FORBIDDEN }
                });
                PreparedStory {
                    index,
                    people,
                    clusters,
                    names,
                    faces,
                    link_mask: dataset.compute_link_mask(index, gains),
                }
            })
            .collect()
    }

    /// Section V-G: each outcome has the weight of the condition's salience, and null has its complement.
    fn initialize_from_salience(self, story: &PreparedStory) -> Array2<f32> {
        let mut table = story.link_mask.clone();
        let (conditions, _) = self.conditional.order_by_role(&story.names, &story.faces);
        for (mut lane, Entity { salience, .. }) in izip!(table.lanes_mut(self.conditional.outcome_axis()), conditions) {
            lane *= salience / (lane.sum() * salience + (1.0 - salience)).max(f32::MIN_POSITIVE);
        }
        table
    }

    /// Equations 5, 10, 15 and 19. `gamma` is the inverse temperature.
    fn compute_expectation(
        self,
        dataset: Dataset,
        story: &PreparedStory,
        table: &Array2<f32>,
        gamma: f32,
    ) -> Expectation {
        let likelihood = Likelihood {
            conditional: self.conditional,
            is_joint: self.scheme == Scheme::Joint,
            use_salience: self.use_salience,
        };
        let (gains, null_log_likelihood) = likelihood.compute_gains(table.view(), &story.names, &story.faces);
        let mut tempered_gains = &gains * gamma;
        // ln(0) is `FORBIDDEN`.
        tempered_gains.zip_mut_with(&story.link_mask, |gain, mask| *gain += mask.ln());
        let scores = LinkGains { require_link: self.require_link, ..dataset.constrain(story.index, tempered_gains) };
        let posterior = scores.compute_posterior();
        let log_likelihood = null_log_likelihood + (gains * &posterior.marginals).sum();
        Expectation { scores, posterior, log_likelihood: log_likelihood.into() }
    }

    fn run_m_step(self, stories: &[PreparedStory], expectations: &[Expectation]) -> Vec<Array2<f32>> {
        let marginals = expectations.iter().map(|expectation| &expectation.posterior.marginals);
        match self.update {
            Update::Story => marginals.map(|marginals| self.estimate_story_table(marginals)).collect(),
            Update::Corpus => self.estimate_corpus_tables(stories, marginals),
        }
    }

    /// Equations 6 and 11.
    fn estimate_story_table(self, marginals: &Array2<f32>) -> Array2<f32> {
        let mut table = marginals.clone();
        for mut lane in table.lanes_mut(self.conditional.outcome_axis()) {
            lane /= lane.sum().max(f32::MIN_POSITIVE);
        }
        table
    }

    /// Equations 7 and 12. Returns each story's part of the table estimated from the `link_weights` of all stories.
    fn estimate_corpus_tables<'a>(
        self,
        stories: &[PreparedStory],
        link_weights: impl Iterator<Item = &'a Array2<f32>>,
    ) -> Vec<Array2<f32>> {
        let links = stories.iter().zip(link_weights).flat_map(|(story, weights)| {
            weights.indexed_iter().map(|((mention_index, face_index), &weight)| WeightedLink {
                person: story.people[mention_index],
                cluster: story.clusters[face_index],
                weight,
            })
        });
        let probabilities: FxHashMap<_, _> = (estimate_pairs(links).iter())
            .map(|pair| {
                let (probability, _) = self.conditional.order_by_role(pair.p_face_given_name, pair.p_name_given_face);
                ((pair.person, pair.cluster), probability)
            })
            .collect();
        let extract_table = |story: &PreparedStory| {
            Array2::from_shape_fn(story.link_mask.dim(), |(mention_index, face_index)| {
                let probability = probabilities.get(&(story.people[mention_index], story.clusters[face_index]));
                story.link_mask[[mention_index, face_index]] * probability.unwrap_or(&0.0)
            })
        };
        stories.par_iter().map(extract_table).collect()
    }
}

/// The values of γ below 1, one for each iteration.
pub fn annealing_schedule() -> impl Iterator<Item = f32> {
    successors(Some(INITIAL_GAMMA), |gamma| Some(gamma * GAMMA_GROWTH)).take_while(|&gamma| gamma < 1.0)
}

/// Returns the relative frequency of each id over all stories.
fn compute_frequencies<Id: Copy + Eq + Hash>(ids_by_story: &[Vec<Id>]) -> FxHashMap<Id, f32> {
    let total_count = ids_by_story.iter().flatten().count() as f32;
    ids_by_story.iter().flatten().counts().into_iter().map(|(&id, count)| (id, count as f32 / total_count)).collect()
}

/// Normalises `scores` to saliences that sum to 1.
fn make_entities(scores: impl Iterator<Item = f32> + Clone, priors: impl Iterator<Item = f32>) -> Vec<Entity> {
    let total_score: f32 = scores.clone().sum();
    scores.zip(priors).map(|(score, prior)| Entity { salience: score / total_score, prior }).collect()
}

fn intersect_alignments(mut alignments: Alignments, other: Alignments) -> Alignments {
    for (assignment, posterior, other_assignment, other_posterior) in
        izip!(&mut alignments.assignments, &mut alignments.posteriors, &other.assignments, &other.posteriors)
    {
        intersect_links(assignment, &mut posterior.marginals, other_assignment, &other_posterior.marginals);
    }
    alignments.objective.extend(other.objective);
    alignments
}
