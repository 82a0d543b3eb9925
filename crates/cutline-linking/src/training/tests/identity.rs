use cutline_core::PersonId;

use super::archive::{ANA, BO, MIA, TestArchive, get_first_person, iterate_links};
use crate::story::SURE_CONFIDENCE;

fn make_archive_of_variants() -> TestArchive {
    let mut archive = TestArchive::default();
    for name in ["Köhler", "KÖHLER", "Ko\u{308}hler", "Koehler", "Kohler"] {
        archive.add_portraits(name, ANA, 1);
    }
    archive
}

#[test]
fn name_variants_with_one_face_are_merged() {
    assert_eq!(make_archive_of_variants().train().people.len(), 1);
}

#[test]
fn name_variants_with_different_faces_are_not_merged() {
    let mut archive = make_archive_of_variants();
    archive.add_portraits("Ana Köhler", ANA, 1).add_portraits("Ana Koehler", BO, 2);
    assert_eq!(archive.train().people.len(), 2);
}

#[test]
fn surname_is_resolved_by_face() {
    let mut archive = TestArchive::default();
    archive.add_portraits("Bo Lind", BO, 3).add_portraits("Mia Lind", MIA, 3);
    archive.add_portraits("Lind", MIA, 1).add_portraits("Lind", BO, 1).add_story(&["Lind"], &[]);
    let model = archive.train();
    let [bo, mia, with_mia_face, with_bo_face, without_face] =
        [0, 3, 6, 7, 8].map(|index| get_first_person(&model, index));
    assert_eq!([with_mia_face, with_bo_face], [mia, bo]);
    assert!(![bo, mia].contains(&without_face));
}

#[test]
fn namesakes_are_split() {
    let mut archive = TestArchive::default();
    let model = archive.add_portraits("Robin Ashford", ANA, 5).add_portraits("Robin Ashford", BO, 3).train();
    assert_eq!(model.people.len(), 2);
    for (index, prediction) in model.predictions.iter().enumerate() {
        assert_eq!(get_first_person(&model, index) == get_first_person(&model, 0), index < 5);
        assert!(iterate_links(prediction).any(|link| link.confidence >= SURE_CONFIDENCE));
    }
}

#[test]
fn only_new_people_get_new_ids() {
    let mut archive = TestArchive::default();
    archive.add_portraits("Ana Voss", ANA, 1).add_portraits("Bo Lind", BO, 1);
    archive.stories[0].mentions[0].person = Some(PersonId(7));
    let model = archive.train();
    assert_eq!([0, 1].map(|index| get_first_person(&model, index)), [PersonId(7), PersonId(1000)]);
}
