use cutline_core::{Position, Row};
use itertools::Itertools;

use super::archive::{ANA, BO, TestArchive, get_mention_indices, iterate_links};
use crate::story::{Reason, SURE_CONFIDENCE, Story};

fn set_cues(story: &mut Story, positions: &[Position]) {
    for (mention, &position) in story.mentions.iter_mut().zip(positions) {
        (mention.position, mention.picturedness) = (Some(position), 0.96);
    }
}

#[test]
fn cues_ignore_background_faces() {
    let mut archive = TestArchive::default();
    let story = archive.add_story(&["Ana Voss", "Bo Lind", "Mia Lind"], &[11, 12, 13, 14, 15]);
    set_cues(story, &[Position::Right, Position::Left, Position::FromLeft(2)]);
    for background_index in [0, 4] {
        story.faces[background_index].rect.h /= 3.0;
    }
    let prediction = archive.predict_last_story();
    assert_eq!(get_mention_indices(&prediction), [None, Some(1), Some(2), Some(0), None]);
    for link in iterate_links(&prediction) {
        assert!(link.reason == Reason::Cue && link.confidence >= SURE_CONFIDENCE, "{link:?}");
    }
}

/// One story with 40 people in two rows. Mention `i` belongs to face `i`.
fn make_team_archive(front_row: Option<Row>) -> TestArchive {
    let mut archive = TestArchive::default();
    let names = (0..40).map(|index| format!("Player No{index}")).collect_vec();
    let story = archive.add_story(&names.iter().map(String::as_str).collect_vec(), &(100..140).collect_vec());
    set_cues(story, &(0..40).map(|index| Position::Order(index / 2 + 1)).collect_vec());
    for (index, (mention, face)) in story.mentions.iter_mut().zip(&mut story.faces).enumerate() {
        (mention.row, face.rect.y) = [(front_row, 0.6), (Some(Row::BACK), 0.3)][index % 2];
    }
    archive
}

#[test]
fn each_row_is_ordered_separately() {
    let prediction = make_team_archive(Some(Row::FRONT)).predict_last_story();
    assert_eq!(get_mention_indices(&prediction), (0..40).map(Some).collect_vec());
}

/// As in "From left: …. Standing, from left: …".
#[test]
fn list_without_a_row_is_the_front_row() {
    let prediction = make_team_archive(None).predict_last_story();
    assert_eq!(get_mention_indices(&prediction), (0..40).map(Some).collect_vec());
}

#[test]
fn cue_that_contradicts_known_faces_is_a_conflict() {
    let mut archive = TestArchive::default();
    archive.add_portraits("Ana Voss", ANA, 4).add_portraits("Bo Lind", BO, 4);
    set_cues(archive.add_story(&["Ana Voss", "Bo Lind"], &[BO, ANA]), &[Position::Left, Position::Right]);
    let prediction = archive.predict_last_story();
    let conflicts =
        iterate_links(&prediction).filter(|link| link.reason == Reason::Conflict && link.confidence < SURE_CONFIDENCE);
    assert_eq!(conflicts.count(), 2, "{prediction:?}");
    assert!(prediction.faces.iter().all(|face| face.exemplar_weight == 0.0));
}
