use itertools::Itertools;
use ndarray::array;
use serde_json::{Value, json};

use super::{
    Conditional, ConditionalTables, Scheme, TableCell,
    em::annealing_schedule,
    likelihood::{Entity, Likelihood},
};
use crate::{
    clustering::cluster_faces,
    methods::{
        dataset::Alignments,
        method::{Method, PublishedMethod},
        test_support::{make_stories, with_dataset},
    },
    neighbors::find_neighbors,
    story::{Decision, Story},
};

/// Ana with face x; Ana and Bo with x; Bo with y; Ana with z.
fn make_corpus() -> Vec<Story> {
    make_stories(&[
        (&["Ana Voss"], &[0]),
        (&["Ana Voss", "Bo Lind"], &[0]),
        (&["Bo Lind"], &[1]),
        (&["Ana Voss"], &[2]),
    ])
}

/// Runs equation 3, unless the options in `overrides` select another.
fn run_pham(stories: &[Story], iterations: u32, overrides: Value) -> Alignments {
    let mut options =
        json!({"method": "pham", "scheme": "faces_to_names", "salience": false, "iterations": iterations});
    options.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
    let Some(PublishedMethod::Pham(pham)) = serde_json::from_value::<Method>(options).unwrap().published else {
        panic!("the options select pham")
    };
    let clusters = cluster_faces(stories, &find_neighbors(stories), &[], 0.5);
    with_dataset(stories, |dataset| pham.run(dataset, &clusters))
}

#[track_caller]
fn assert_marginals(alignments: &Alignments, expected: &[f32]) {
    let actual = alignments.posteriors.iter().flat_map(|posterior| posterior.marginals.iter().copied()).collect_vec();
    let is_close = actual.iter().zip_eq(expected).all(|(actual, expected)| (actual - expected).abs() < 1e-4);
    assert!(is_close, "expected {expected:?}, got {actual:?}");
}

#[test]
fn first_e_step_matches_worked_example() {
    // From the clusters, P(x|Ana) = 2/3, P(z|Ana) = 1/3 and P(x|Bo) = P(y|Bo) = 1/2. In the second story, the
    // likelihood is 1/3 · 1/2 for no link, 2/3 · 1/2 for Ana's link and 1/3 · 1/2 for Bo's.
    let alignments = run_pham(&make_corpus(), 0, json!({}));
    assert_marginals(&alignments, &[2. / 3., 1. / 2., 1. / 4., 1. / 2., 1. / 3.]);
    let ln = f64::ln;
    let single_link_term = |p: f64| p * ln(p) + (1. - p) * ln(1. - p);
    let expected_objective =
        [2. / 3., 1. / 2., 1. / 3.].map(single_link_term).iter().sum::<f64>() + (ln(1. / 3.) + ln(1. / 6.)) / 2.;
    assert!((alignments.objective[0] - expected_objective).abs() < 1e-4);
}

#[test]
fn first_m_step_matches_worked_example() {
    // Equation 7 counts 7/6 for Ana and x, 1/3 for Ana and z, 1/4 for Bo and x and 1/2 for Bo and y, so that
    // P(x|Ana) = 7/9 and P(x|Bo) = 1/3. The likelihoods in the second story become 4/27, 14/27 and 2/27.
    let alignments = run_pham(&make_corpus(), 1, json!({}));
    assert_marginals(&alignments, &[7. / 9., 0.7, 0.1, 2. / 3., 2. / 9.]);
    assert_eq!(alignments.assignments, [vec![Some(0)], vec![Some(0), None], vec![Some(0)], vec![None]]);
}

#[test]
fn names_to_faces_conditions_on_the_face() {
    // P(Ana|x) = 2/3 and P(Bo|x) = 1/3, which leaves no probability for null in the second story.
    let alignments = run_pham(&make_corpus(), 0, json!({"scheme": "names_to_faces"}));
    assert_marginals(&alignments, &[2. / 3., 2. / 3., 1. / 3., 1., 1.]);
    assert_eq!(alignments.assignments[3][0], Some(0));
}

#[test]
fn intersection_drops_links_of_only_one_direction() {
    // Only `names_to_faces` links z to Ana.
    let alignments = run_pham(&make_corpus(), 1, json!({"scheme": "intersection"}));
    assert_eq!((alignments.assignments[3][0], alignments.assignments[0][0]), (None, Some(0)));
}

#[test]
fn require_link_forbids_the_all_null_alignment() {
    assert_marginals(&run_pham(&make_corpus(), 0, json!({"require_link": true})), &[1., 2. / 3., 1. / 3., 1., 1.]);
}

#[test]
fn story_initialization_uses_picturedness() {
    // The saliences are 0.75 and 0.25, so the likelihoods are 3/16 for no link, 9/16 for Ana's and 1/16 for Bo's.
    let mut stories = make_corpus()[1..2].to_vec();
    (stories[0].mentions[0].picturedness, stories[0].mentions[1].picturedness) = (0.74, 0.24);
    assert_marginals(&run_pham(&stories, 0, json!({"init": "story"})), &[9. / 13., 1. / 13.]);
}

#[test]
fn story_update_normalizes_within_each_story() {
    // Equation 6 gives each name's only face a probability of 1.
    assert_marginals(&run_pham(&make_corpus(), 1, json!({"update": "story"})), &[1., 0.5, 0.5, 1., 1.]);
}

#[test]
fn salience_threshold_excludes_names() {
    assert_eq!(run_pham(&make_corpus(), 5, json!({"min_pictured": 0.6})).assignments[1], [None, None]);
}

#[test]
fn decision_overrides_salience_threshold() {
    let mut stories = make_corpus();
    stories[1].faces[0].decision = Some(Decision::Confirmed(1));
    assert_eq!(run_pham(&stories, 5, json!({"min_pictured": 0.6})).assignments[1], [None, Some(0)]);
}

#[test]
fn annealing_takes_394_steps() {
    assert_eq!(annealing_schedule().count(), 394);
    let alignments = run_pham(&make_corpus(), 0, json!({"anneal": true}));
    assert_eq!((alignments.objective.len(), &alignments.assignments[1]), (395, &vec![Some(0), None]));
}

#[test]
fn each_likelihood_has_the_factors_of_its_equation() {
    let (name, face) = (Entity { salience: 0.8, prior: 0.1 }, Entity { salience: 0.7, prior: 0.05 });
    for (conditional, is_joint, use_salience, expected_link, expected_null) in [
        (Conditional::FaceGivenName, false, false, 0.6, 0.4),
        (Conditional::NameGivenFace, false, false, 0.6, 0.4),
        (Conditional::FaceGivenName, true, false, 0.6 * 0.1, 0.4 * 0.1),
        (Conditional::NameGivenFace, true, false, 0.6 * 0.05, 0.4 * 0.05),
        (Conditional::FaceGivenName, false, true, 0.8 * 0.6, 0.2 * 0.4),
        (Conditional::NameGivenFace, false, true, 0.7 * 0.6, 0.3 * 0.4),
        (Conditional::FaceGivenName, true, true, 0.6 * 0.1 * 0.8 * 0.7, 0.2 * 0.4),
        (Conditional::NameGivenFace, true, true, 0.6 * 0.05 * 0.7 * 0.8, 0.3 * 0.4),
    ] {
        let likelihood = Likelihood { conditional, is_joint, use_salience };
        let (gains, null) = likelihood.compute_gains(array![[0.6]].view(), &[name], &[face]);
        let errors = [null + gains[[0, 0]] - f32::ln(expected_link), null - f32::ln(expected_null)];
        assert!(errors.iter().all(|error| error.abs() < 1e-4), "{likelihood:?}");
    }
}

const CELL: TableCell = TableCell {
    support: Some(3.0),
    person_mention_count: 4.0,
    cluster_face_count: Some(5.0),
    link_confidence: Some(0.9),
};

#[track_caller]
fn assert_link_probability(cell: TableCell, scheme: Scheme, expected: f32) {
    let links = ConditionalTables::from_cells(1, 1, &[cell]).align(&make_corpus()[0], scheme);
    assert_eq!((links[0].mention_index, links[0].face_index), (Some(0), Some(0)));
    assert!((links[0].probability - expected).abs() < 1e-4, "{links:?}");
}

#[test]
fn tables_divide_support_by_all_occurrences() {
    assert_link_probability(CELL, Scheme::FacesToNames, 0.75);
    assert_link_probability(CELL, Scheme::NamesToFaces, 0.6);
}

#[test]
fn tables_use_the_link_of_a_face_without_a_cluster() {
    assert_link_probability(TableCell { cluster_face_count: None, ..CELL }, Scheme::Joint, 0.9);
}
