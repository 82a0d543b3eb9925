//! Runs any method on a corpus whose mentions the default method's EM has assigned to people.

use rayon::prelude::*;

use super::em::EmState;
use crate::{
    clustering::{CLUSTER_THRESHOLD, FaceClusters, cluster_faces, collect_seeds},
    matching::Posterior,
    methods::{Alignments, Dataset, Method, PublishedMethod},
    scoring::{Scope, infer_prior_marginals},
    story::{SURE_CONFIDENCE, StoryPrediction},
};

/// A published method's link can have a higher confidence only if the default method gives it that confidence too.
const MAX_UNCALIBRATED_CONFIDENCE: f32 = SURE_CONFIDENCE - 0.01;

/// The result of a method. Its person ids can be provisional.
pub struct Outcome {
    /// One for each story.
    pub predictions: Vec<StoryPrediction>,
    /// One for each story.
    pub posteriors: Vec<Posterior>,
    /// The method's objective after each iteration.
    pub log_likelihood: Vec<f64>,
}

/// Links every story and clusters the faces. Pham's method has its own clusters; otherwise the links seed them.
pub fn run_method(state: &EmState, method: &Method) -> Outcome {
    let (mut outcome, clusters) = match method.published {
        Some(published) => run_published_method(state, published),
        None => (run_default_method(state), None),
    };
    let clusters = clusters.unwrap_or_else(|| {
        let seeds = collect_seeds(state.stories, &outcome.predictions);
        cluster_faces(state.stories, state.neighbors, &seeds, CLUSTER_THRESHOLD + state.gallery.chance_similarity(1.0))
    });
    let faces = outcome.predictions.iter_mut().flat_map(|prediction| &mut prediction.faces);
    faces.zip(clusters.into_iter().flatten()).for_each(|(face, cluster)| face.cluster = cluster);
    outcome
}

/// Makes no link sure unless the default method does. Sure links are exported, and only that method is calibrated.
pub fn cap_uncalibrated_confidences(state: &EmState, predictions: &mut [StoryPrediction]) {
    let default_faces = run_default_method(state).predictions.into_iter().flat_map(|prediction| prediction.faces);
    for (face, default_face) in predictions.iter_mut().flat_map(|prediction| &mut prediction.faces).zip(default_faces) {
        if let Some(link) = &mut face.link {
            let default_link = default_face.link.filter(|default| default.mention_index == link.mention_index);
            let default_confidence = default_link.map_or(0.0, |default| default.confidence);
            link.confidence = link.confidence.min(default_confidence.max(MAX_UNCALIBRATED_CONFIDENCE));
        }
    }
}

fn run_default_method(state: &EmState) -> Outcome {
    let predict_story = |story_index: usize| {
        let (linker, own_histories) = state.create_linker(story_index);
        linker.predict(&own_histories)
    };
    let (predictions, posteriors) = (0..state.stories.len()).into_par_iter().map(predict_story).unzip();
    Outcome { predictions, posteriors, log_likelihood: state.log_likelihood.clone() }
}

fn run_published_method(state: &EmState, method: PublishedMethod) -> (Outcome, Option<FaceClusters>) {
    let dataset = Dataset { stories: state.stories, people: &state.assignments };
    let (Alignments { assignments, posteriors, objective }, clusters) = match method {
        PublishedMethod::Pham(pham) => {
            let clusters = cluster_faces(state.stories, state.neighbors, &[], pham.cluster_threshold);
            (pham.run(dataset, &clusters), Some(clusters))
        }
        PublishedMethod::Guillaumin(guillaumin) => (guillaumin.run(dataset, state.neighbors, &state.posteriors), None),
        PublishedMethod::Berg(berg) => (berg.run(dataset), None),
    };
    let predictions = (assignments.into_par_iter().zip(&posteriors).enumerate())
        .map(|(story_index, (assignment, posterior))| {
            let (linker, own_histories) = state.create_linker(story_index);
            let evidence = linker.compute_evidence(&own_histories, Scope::AllObservations);
            let prior_marginals = infer_prior_marginals(&evidence.prior, state.weights);
            let mut prediction = linker.build_prediction(&evidence, posterior, &prior_marginals, assignment);
            linker.add_suggestions(&evidence, posterior, &mut prediction.faces);
            prediction
        })
        .collect();
    (Outcome { predictions, posteriors, log_likelihood: objective }, clusters)
}
