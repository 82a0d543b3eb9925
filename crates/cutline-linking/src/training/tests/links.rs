use cutline_core::{FaceQuality, Rect, StoryKey};
use itertools::Itertools;

use super::archive::{
    ANA, BO, TestArchive, get_first_person, get_mention_indices, iterate_links, list_sure_mentions, train_with_new_ids,
};
use crate::story::{Link, Reason, SURE_CONFIDENCE, Story};

fn is_uncertain(link: &Link) -> bool {
    link.confidence < SURE_CONFIDENCE
}

#[test]
fn one_portrait_of_each_person_overrides_name_order() {
    let mut archive = TestArchive::default();
    archive.add_portraits("Ana Voss", ANA, 1).add_portraits("Bo Lind", BO, 1);
    archive.add_story(&["Bo Lind", "Ana Voss", "Jo Orr"], &[ANA, BO]);
    let prediction = archive.predict_last_story();
    assert_eq!(get_mention_indices(&prediction), [Some(1), Some(0)]);
    for link in iterate_links(&prediction) {
        assert!(
            link.reason == Reason::Similarity && link.similar_story_count == 1 && link.confidence > 0.85,
            "{link:?}"
        );
    }
}

#[test]
fn unknown_face_is_linked_by_elimination() {
    let mut archive = TestArchive::default();
    archive.add_portraits("Ana Voss", ANA, 4).add_story(&["Ana Voss", "Bo Lind"], &[BO]);
    let link = archive.predict_last_story().faces[0].link.unwrap();
    assert_eq!((link.mention_index, link.reason), (1, Reason::Elimination));
}

#[test]
fn known_face_under_another_name_gets_a_suggestion_and_no_link() {
    let mut archive = TestArchive::default();
    archive.add_portraits("Ana Voss", ANA, 6).add_story(&["Bo Lind"], &[ANA]);
    let model = archive.train();
    let face = model.predictions[6].faces[0];
    assert!(face.link.is_none() && face.suggestion.unwrap().person == get_first_person(&model, 0), "{face:?}");
}

#[test]
fn known_face_is_not_linked_to_another_name_with_higher_picturedness() {
    let mut archive = TestArchive::default();
    let story = archive.add_portraits("Ana Voss", ANA, 2).add_story(&["Ana Voss", "Bo Lind"], &[ANA]);
    (story.mentions[0].picturedness, story.mentions[1].picturedness) = (0.06, 0.68);
    assert_ne!(get_mention_indices(&archive.predict_last_story()), [Some(1)]);
}

#[test]
fn published_method_is_uncertain_where_the_default_is() {
    let mut archive = TestArchive::default();
    for _ in 0..5 {
        archive.add_story(&["Ana Voss", "Bo Lind"], &[ANA, BO]);
    }
    let model = train_with_new_ids(&archive.stories, &serde_json::from_str(r#"{"method": "pham"}"#).unwrap());
    assert_eq!(model.predictions.iter().flat_map(iterate_links).filter(is_uncertain).count(), 10);
}

#[test]
fn duplicate_stories_do_not_raise_confidence() {
    let mut archive = TestArchive::default();
    let story = archive.add_story(&["Ana Voss", "Bo Lind"], &[ANA, BO]).clone();
    let expected = iterate_links(&archive.predict_last_story()).map(|link| link.confidence).fold(0.0, f32::max);
    archive.stories.extend((1..8).map(|key| Story { key: StoryKey(key), ..story.clone() }));
    assert!(iterate_links(&archive.predict_last_story()).all(|link| (link.confidence - expected).abs() < 0.1));
}

#[test]
fn people_who_always_appear_together_stay_uncertain() {
    let mut archive = TestArchive::default();
    for face_seeds in [[ANA, BO], [BO, ANA], [ANA, BO], [BO, ANA], [ANA, BO]] {
        archive.add_story(&["Ana Voss", "Bo Lind"], &face_seeds);
    }
    assert!(archive.train().predictions.iter().flat_map(iterate_links).all(|link| is_uncertain(&link)));
}

#[test]
fn similar_faces_in_one_photo_are_reviewed_and_get_separate_clusters() {
    let mut archive = TestArchive::default();
    archive.add_portraits("Ana Voss", ANA, 3).add_portraits("Mia Lind", ANA, 3);
    archive.add_story(&["Ana Voss", "Mia Lind"], &[ANA, ANA]);
    let prediction = archive.predict_last_story();
    assert!(prediction.faces.iter().all(|face| face.is_uncertain() && face.review_priority() > 0.0), "{prediction:?}");
    assert_ne!(prediction.faces[0].cluster, prediction.faces[1].cluster);
}

#[test]
fn unreliable_faces_are_not_used_for_recognition() {
    let mut archive = TestArchive::default();
    archive.add_portraits("Ana Voss", ANA, 3);
    for names in [&["Ana Voss"][..], &[]].repeat(100) {
        archive.add_story(names, &[ANA]).faces[0].quality =
            FaceQuality { height_px: 18.0, sharpness: 0.05, yaw: 0.3, embedding_norm: 7.0, roll_degrees: 0.0 };
    }
    let faces = archive.train().predictions.iter().map(|prediction| prediction.faces[0]).collect_vec();
    for face in &faces[3..] {
        assert!(face.exemplar_weight == 0.0 && face.suggestion.is_none() && face.cluster != faces[0].cluster);
    }
}

#[test]
fn mention_with_zero_picturedness_is_never_linked() {
    let mut archive = TestArchive::default();
    archive.add_portraits("Ana Voss", ANA, 4).add_story(&["Ana Voss"], &[ANA]).mentions[0].picturedness = 0.0;
    assert_eq!(get_mention_indices(&archive.predict_last_story()), [None]);
}

#[test]
fn pair_support_is_the_sum_of_link_confidences() {
    let mut archive = TestArchive::default();
    archive.add_portraits("Ana Voss", ANA, 3).add_story(&["Ana Voss", "Bo Lind"], &[ANA]);
    let model = archive.train();
    let expected: f32 = model.predictions.iter().flat_map(iterate_links).map(|link| link.confidence).sum();
    let supports = model.pairs.iter().map(|pair| (pair.person, pair.support)).collect_vec();
    assert_eq!(supports, [(get_first_person(&model, 0), expected)]);
}

/// Adds a story whose names come from a list.
fn add_listed_names(archive: &mut TestArchive, names: &[&str], face_seeds: &[u64]) {
    archive.add_story(names, face_seeds).mentions.iter_mut().for_each(|mention| mention.is_in_caption = false);
}

#[test]
fn one_word_name_has_the_confidence_of_a_full_name() {
    let confidences = ["Li Ming", "李明", "Zara"].map(|name| {
        let mut archive = TestArchive::default();
        add_listed_names(&mut archive, &[name], &[ANA]);
        archive.predict_last_story().faces[0].link.unwrap().confidence
    });
    assert!(confidences.iter().all_equal() && confidences[0] >= SURE_CONFIDENCE, "{confidences:?}");
}

#[test]
fn mononym_keeps_her_face_beside_a_full_name() {
    let mut archive = TestArchive::default();
    (0..6).for_each(|_| add_listed_names(&mut archive, &["Zara", "Bo Lind"], &[ANA]));
    assert!(archive.train().predictions.iter().all(|prediction| get_mention_indices(prediction) == [Some(0)]));
}

#[test]
fn collage_has_one_link_and_suggestions_for_the_other_faces() {
    let mut archive = TestArchive::default();
    archive.add_portraits("Ana Voss", ANA, 3).add_story(&["Ana Voss"], &[ANA; 3]);
    let prediction = archive.predict_last_story();
    let suggested_people = prediction.faces.iter().filter_map(|face| Some(face.suggestion?.person));
    assert_eq!(suggested_people.collect_vec(), [prediction.people[0].unwrap(); 2]);
    assert_eq!(list_sure_mentions(&prediction), [0]);
}

#[test]
fn blurred_spectator_is_not_linked() {
    let mut archive = TestArchive::default();
    let face = &mut archive.add_story(&["Ana Voss"], &[BO]).faces[0];
    (face.rect, face.score) = (Rect { x: 0.8, y: 0.08, w: 0.04, h: 0.07 }, 0.78);
    (face.quality.sharpness, face.quality.embedding_norm) = (0.06, 5.0);
    assert_eq!(get_mention_indices(&archive.predict_last_story()), [None]);
}
