//! Measures the recall of the two approximate nearest-neighbour indexes against an exact search.

use std::{collections::HashMap, time::Instant};

use cutline_core::{PersonId, StoryKey};
use cutline_linking::{CenteredEmbedding, Exemplar, ExemplarIndex, NeighborSearch, Story, Weights, math::dot};
use itertools::Itertools;
use rayon::prelude::*;

use crate::archive::{FaceLabel, generate_story};

/// Less similar faces hardly count as evidence, so they are not scored.
const MIN_SIMILARITY: f32 = 0.5;
const QUERY_COUNT: usize = 1_000;
/// As in a gallery.
const MAX_EXEMPLARS_PER_PERSON: usize = 32;

pub fn measure_recall(seed: u64, story_count: i64) {
    let generated = (1..=story_count).into_par_iter().map(|key| generate_story(seed, key));
    let (stories, labels): (Vec<_>, Vec<_>) = generated.map(|generated| (generated.story, generated.labels)).unzip();
    let (center, stories) = Weights::fitted().center.adapt_and_apply(stories);
    measure_neighbor_recall(&stories);

    let new_faces = (story_count + 1..).flat_map(|key| generate_story(seed, key).story.faces);
    let queries = new_faces.filter_map(|face| Some(center.apply(&face.embedding?))).take(QUERY_COUNT).collect_vec();
    measure_exemplar_recall(&stories, &labels, &queries);
}

/// The search of a full run, among all faces.
fn measure_neighbor_recall(stories: &[Story]) {
    let search = NeighborSearch::new(stories);
    let start = Instant::now();
    let approximate = search.find_approximate();
    let seconds = start.elapsed().as_secs_f64();

    let face_count = search.face_count();
    let query_rows = (0..face_count).step_by(face_count.div_ceil(QUERY_COUNT)).collect_vec();
    let hits = query_rows.iter().zip(search.find_exact(&query_rows)).flat_map(|(&row, exact)| {
        let found = &approximate[row];
        let expected = exact.into_iter().filter(|neighbor| neighbor.similarity >= MIN_SIMILARITY);
        expected.map(|expected| found.iter().any(|neighbor| neighbor.face == expected.face))
    });
    println!("a full run's neighbours: {:.1}% recall, {seconds:.0} s for {face_count} faces", compute_percent(hits));
}

/// The search of ingest, among the gallery's exemplars.
fn measure_exemplar_recall(stories: &[Story], labels: &[Vec<FaceLabel>], queries: &[CenteredEmbedding]) {
    let (index, embeddings) = build_exemplar_index(stories, labels);
    let start = Instant::now();
    let find_best = |query| index.find_nearest(query, StoryKey(0)).next().map_or(0.0, |(similarity, ..)| similarity);
    let approximate = queries.iter().map(find_best).collect_vec();
    let milliseconds = start.elapsed().as_secs_f64() * 1e3 / QUERY_COUNT as f64;

    let exact: Vec<_> = queries
        .par_iter()
        .map(|query| embeddings.iter().map(|embedding| dot(embedding, query)).fold(0.0, f32::max))
        .collect();
    let scored = exact.into_iter().zip(approximate).filter(|&(exact, _)| exact >= MIN_SIMILARITY);
    let recall = compute_percent(scored.map(|(exact, approximate)| approximate >= exact));
    println!("the nearest of {} exemplars: {recall:.1}% recall, {milliseconds:.2} ms", embeddings.len());
}

/// Indexes the first faces of each mentioned person. Also returns their embeddings.
fn build_exemplar_index(stories: &[Story], labels: &[Vec<FaceLabel>]) -> (ExemplarIndex, Vec<CenteredEmbedding>) {
    let (mut index, mut embeddings, mut face_counts) = (ExemplarIndex::default(), Vec::new(), HashMap::new());
    for (story, labels) in stories.iter().zip(labels) {
        for (face, label) in story.faces.iter().zip(labels).filter(|(_, label)| label.mention_index.is_some()) {
            let face_count = face_counts.entry(label.person).or_insert(0);
            *face_count += 1;
            if *face_count <= MAX_EXEMPLARS_PER_PERSON {
                let embedding = face.embedding.clone().expect("generated faces have embeddings");
                embeddings.push(embedding.clone());
                let (face, story, name_set) = (face.id, story.key, story.name_set());
                let exemplar = Exemplar { face, story, name_set, weight: 1.0, prior_probability: 0.9, embedding };
                index.add(PersonId(label.person.cast_signed()), exemplar);
            }
        }
    }
    while let Some(batch) = index.next_batch(10_000) {
        index.commit_batch(batch.insert());
    }
    (index, embeddings)
}

fn compute_percent(hits: impl Iterator<Item = bool>) -> f64 {
    let hits = hits.collect_vec();
    100.0 * hits.iter().filter(|&&is_hit| is_hit).count() as f64 / hits.len() as f64
}
