//! Many frames under one caption are one observation.

use itertools::Itertools;

use super::archive::{ANA, BO, MIA, TestArchive, iterate_links, list_sure_mentions};
use crate::{
    scoring::{Weights, compute_prior_probabilities},
    story::Decision,
};

const NAMES: [&str; 3] = ["Ana Voss", "Bo Lind", "Mia Holm"];
/// The picturedness of a caption's subject, and of the name in "supporters of".
const SUBJECT: f32 = 0.92;
const TOPIC: f32 = 0.06;
const FRAME_COUNT: usize = 20;

/// Adds `FRAME_COUNT` frames of each of three people, all with the three names.
fn add_event(archive: &mut TestArchive) {
    for face_seed in [ANA, BO, MIA] {
        archive.add_shoot(&NAMES, SUBJECT, &[face_seed], FRAME_COUNT);
    }
}

fn assert_event_is_sure(archive: &TestArchive) {
    for (index, prediction) in archive.train().predictions[..3 * FRAME_COUNT].iter().enumerate() {
        assert_eq!(list_sure_mentions(prediction), [index / FRAME_COUNT], "frame {index}: {prediction:?}");
    }
}

fn find_max_confidence(archive: &TestArchive) -> f32 {
    archive.train().predictions.iter().flat_map(iterate_links).map(|link| link.confidence).fold(0.0, f32::max)
}

#[test]
fn recurring_face_is_not_linked_to_a_topic() {
    let mut archive = TestArchive::default();
    archive.add_shoot(&NAMES[..1], TOPIC, &[BO], 40);
    assert_eq!(find_max_confidence(&archive), 0.0);
}

#[test]
fn repetition_does_not_raise_confidence() {
    for (name_count, picturedness) in (1..=3).cartesian_product([0.3, 0.6, SUBJECT]) {
        for face_seeds in [&[ANA][..], &[ANA, BO]] {
            let mut archive = TestArchive::default();
            archive.add_shoot(&NAMES[..name_count], picturedness, face_seeds, 40);
            let single =
                compute_prior_probabilities(&archive.stories[0], Weights::fitted()).fold(0.0, |a, &b| b.max(a));
            let repeated = find_max_confidence(&archive);
            assert!(repeated <= single + 0.001, "{name_count} at {picturedness}, {face_seeds:?}: {single}, {repeated}");
        }
    }
}

#[test]
fn shoot_of_one_person_is_sure() {
    let mut archive = TestArchive::default();
    archive.add_shoot(&NAMES[..1], SUBJECT, &[ANA], FRAME_COUNT);
    assert!(archive.train().predictions.iter().all(|prediction| list_sure_mentions(prediction) == [0]));
}

#[test]
fn shoot_of_a_known_person_under_another_name_is_not_sure() {
    let mut archive = TestArchive::default();
    let frames = archive.add_portraits(NAMES[0], ANA, 6).add_shoot(&NAMES[1..2], SUBJECT, &[ANA], FRAME_COUNT);
    assert!(archive.train().predictions[frames].iter().all(|prediction| list_sure_mentions(prediction).is_empty()));
}

#[test]
fn one_miscaptioned_photo_leaves_a_shoot_sure() {
    let mut archive = TestArchive::default();
    archive.add_portraits(NAMES[0], ANA, 6).add_portraits(NAMES[1], ANA, 1);
    assert!(archive.train().predictions[..6].iter().all(|prediction| list_sure_mentions(prediction) == [0]));
}

#[test]
fn clear_frame_resolves_a_group_photo_of_its_shoot() {
    let mut archive = TestArchive::default();
    archive.add_shoot(&NAMES[..1], SUBJECT, &[ANA], 2);
    archive.add_shoot(&NAMES[..1], SUBJECT, &[BO, ANA], 1);
    let prediction = archive.predict_last_story();
    assert!(prediction.faces[0].link.is_none() && !prediction.faces[1].is_uncertain(), "{prediction:?}");
}

#[test]
fn event_of_unknown_people_has_only_review_questions_and_no_namesakes() {
    let mut archive = TestArchive::default();
    add_event(&mut archive);
    let model = archive.train();
    let faces = model.predictions.iter().map(|prediction| prediction.faces[0]).collect_vec();
    assert!(faces.iter().all(|face| face.is_uncertain() && face.review_priority() > 0.0), "{faces:?}");
    assert_eq!((model.people.len(), faces.iter().unique_by(|face| face.cluster).count()), (3, 3));
}

#[test]
fn event_of_known_people_is_sure() {
    let mut archive = TestArchive::default();
    add_event(&mut archive);
    for (name, face_seed) in NAMES.into_iter().zip([ANA, BO, MIA]) {
        archive.add_portraits(name, face_seed, 3);
    }
    assert_event_is_sure(&archive);
}

#[test]
fn one_decision_for_each_person_resolves_an_event() {
    let mut archive = TestArchive::default();
    add_event(&mut archive);
    for index in 0..NAMES.len() {
        archive.stories[index * FRAME_COUNT].faces[0].decision = Some(Decision::Confirmed(index));
    }
    assert_event_is_sure(&archive);
}

#[test]
fn one_rejection_makes_a_sure_shoot_unsure_and_two_remove_its_links() {
    let mut archive = TestArchive::default();
    archive.add_shoot(&NAMES[..1], SUBJECT, &[BO], FRAME_COUNT);
    for (index, expected_range) in [0.4..0.7, 0.0..0.01].into_iter().enumerate() {
        let story = &mut archive.stories[index];
        (story.faces[0].decision, story.mentions[0].has_rejected_face) = (Some(Decision::Rejected), true);
        let confidence = find_max_confidence(&archive);
        assert!(expected_range.contains(&confidence), "{confidence} after rejection {index}");
    }
}
