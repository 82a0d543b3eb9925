use super::{LookupPurpose::*, *};

/// Each alias is the default of a pictured person, whose id is the alias's index.
fn create_candidates(aliases: &[&str]) -> Vec<AliasCandidate> {
    let create_candidate = |(id, &text): (i64, &&str)| AliasCandidate {
        person: PersonId(id),
        text: text.into(),
        is_default: true,
        has_faces: true,
        is_erased: false,
        mention_count: 1,
    };
    (0..).zip(aliases).map(create_candidate).collect()
}

fn find_ids(name: &str, candidates: &[AliasCandidate], purpose: LookupPurpose) -> Vec<i64> {
    look_up_name(&SearchName::new(name), candidates, purpose).people.into_iter().map(i64::from).collect()
}

fn is_match(name: &str, alias: &str, purpose: LookupPurpose) -> bool {
    !find_ids(name, &create_candidates(&[alias]), purpose).is_empty()
}

#[test]
fn other_forms_of_the_same_name_match_for_every_purpose() {
    for (name, alias) in [
        ("Köhler", "Koehler"),
        ("Ana Koehler", "Ana Kohler"),
        ("Ana Baer", "Ana Bär"),
        ("Aase Oedegaard", "Åse Ødegård"),
        ("Ban Kimoon", "Ban Ki-moon"),
        ("Pat O Brien", "Pat O’Brien"),
        ("George Voss", "George W. Voss"),
    ] {
        for purpose in [ListPeople, ListFaces, Illustrate] {
            assert!(is_match(name, alias, purpose), "{name}, {alias}, {purpose:?}");
        }
    }
}

#[test]
fn inexact_names_match_in_searches_but_do_not_illustrate() {
    for (name, alias) in [
        ("brien", "Pat O’Brien"),
        ("orto", "Mia Dell'Orto"),
        ("alassad", "Omar al-Assad"),
        ("Omar al-Assad", "Omar Assad"),
        ("Voss", "Ana Voss"),
        ("an vo", "Ana Voss"),
        ("Voss, Ana", "Ana Voss"),
        ("Ana Vass", "Ana Voss"),
        ("Ana Vsos", "Ana Voss"),
        ("Robnson Cnao", "Robinson Cano"),
        ("Joe Lind", "Jo Lind"),
        ("Michal Lind", "Michael Lind"),
        ("President Voss", "Ana Voss"),
        ("Voss, the president", "Ana Voss"),
        ("Bundeskanzlerin Ana Vass", "Ana K. Voss"),
        ("President Li", "Li Wei"),
        ("Bo Lind", "Bo Lind Jr."),
        ("Bo Lind Jr.", "Bo Lind"),
        ("Bo R. Lind", "Bo T. Lind"),
    ] {
        let results = [ListPeople, ListFaces, Illustrate].map(|purpose| is_match(name, alias, purpose));
        assert_eq!(results, [true, true, false], "{name}, {alias}");
    }
}

#[test]
fn unrelated_names_do_not_match() {
    for (name, alias) in [
        ("Ana Berg", "Ana Voss"),
        ("Ada Moss", "Ana Voss"),
        ("President Moss", "Ana Voss"),
        ("Jean Pierre Holm", "Jean Pierre Voss"),
        ("Ada", "Ana Voss"),
        ("berg", "Ana Lindberg"),
        ("李小明", "李大明"),
        ("ʼ", "Ana Voss"),
    ] {
        assert!(!is_match(name, alias, ListPeople), "{name}, {alias}");
    }
}

#[test]
fn pictured_person_ranks_before_an_exact_match_without_faces() {
    let mut candidates = create_candidates(&["George Voss", "George W. Voss", "George Voss Jr."]);
    candidates[0].has_faces = false;
    assert_eq!(find_ids("george voss", &candidates, ListPeople), [1, 2, 0]);
    assert_eq!(find_ids("george voss", &candidates, ListFaces), [1, 0]);
    assert_eq!(find_ids("George Voss", &candidates, Illustrate), [0]);
}

#[test]
fn exact_match_with_faces_excludes_the_faces_of_other_people() {
    let candidates = create_candidates(&["Ana K. Voss", "Ana Voss", "Ana Vossberg", "Ana Vass", "Bo Voss"]);
    assert_eq!(find_ids("Ana Voss", &candidates, ListFaces), [1]);
    assert_eq!(find_ids("Ana Voss", &candidates, ListPeople), [1, 0, 2]);
}

#[test]
fn inexact_name_returns_only_its_best_matches() {
    let candidates = create_candidates(&["Bo Voss", "Ana K. Voss"]);
    for name in ["Ama Voss", "President Ana Voss"] {
        assert_eq!(find_ids(name, &candidates, ListPeople), [1], "{name}");
    }
    assert_eq!(find_ids("President Voss", &candidates, ListPeople), [0, 1]);
}

#[test]
fn ambiguous_name_illustrates_only_its_default_person() {
    let mut candidates = create_candidates(&["Ana K. Voss", "Ana M. Voss", "Bo Lind", "Bo Lind", "Holm"]);
    (candidates[2].is_default, candidates[4].is_default) = (false, false);
    let results = ["Ana Voss", "Bo Lind", "Holm"].map(|name| find_ids(name, &candidates, Illustrate));
    assert_eq!(results, [vec![], vec![3], vec![]]);
}

#[test]
fn name_of_an_erased_person_does_not_fall_back_to_another() {
    let mut candidates = create_candidates(&["Ana Voss", "Ana Vass", "Bo Voss"]);
    (candidates[0].is_erased, candidates[0].has_faces) = (true, false);
    for purpose in [ListPeople, ListFaces, Illustrate] {
        assert!(find_ids("Ana Voss", &candidates, purpose).is_empty(), "{purpose:?}");
    }
}
