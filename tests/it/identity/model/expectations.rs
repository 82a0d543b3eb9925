//! The model: what editors have said, and what each person's id has meant.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::Value;

use super::snapshot::Snapshot;
use crate::identity::archive::{GeneratedArchive, Individual};

/// What one edit has said.
#[derive(Debug)]
pub enum Statement {
    /// `person_ids` is empty for a rejection. It gains the other person if an earlier merge or split is undone.
    Decision {
        face_ids: Vec<i64>,
        person_ids: Vec<i64>,
    },
    /// The person has this name, and lacks the `removed_aliases`.
    Name {
        person_id: i64,
        name: String,
        removed_aliases: Vec<Value>,
    },
    Caption {
        story_id: String,
        caption: String,
    },
    Merge {
        source_id: i64,
        target_id: i64,
    },
}

#[derive(Default)]
pub struct Expectations {
    /// The edits that are not undone, by id.
    pub statements: BTreeMap<i64, Statement>,
    meanings: BTreeMap<i64, Individual>,
    pub has_erasure: bool,
    /// Those who were erased under their full name.
    pub erased_individuals: BTreeSet<Individual>,
}

impl Expectations {
    pub fn record_undo(&mut self, edit: &Value) {
        let edit_id = edit["id"].as_i64().unwrap();
        self.statements.remove(&edit_id);
        let Some(other_id) = edit["other_person_id"].as_i64() else { return };
        for (_, statement) in self.statements.range_mut(edit_id..) {
            if let Statement::Decision { person_ids, .. } = statement
                && person_ids.contains(&edit["person_id"].as_i64().unwrap())
            {
                person_ids.push(other_id);
            }
        }
    }

    /// Invariant 4: the latest statement about each face and person holds.
    pub fn check_statements(&self, archive: &GeneratedArchive, snapshot: &Snapshot) {
        let resolve = |person_id| resolve_person(archive, snapshot, person_id);
        let (mut decided_ids, mut named_ids, mut corrected_ids) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for statement in self.statements.values().rev() {
            match statement {
                Statement::Decision { face_ids, person_ids } => {
                    for face in
                        snapshot.faces.iter().filter(|face| face_ids.contains(&face.id) && decided_ids.insert(face.id))
                    {
                        let holds = match person_ids.is_empty() {
                            true => face.decision == "rejected" && face.person_id.is_none(),
                            false => face.is_confirmed && person_ids.iter().any(|&id| resolve(id) == face.person_id),
                        };
                        assert!(holds, "{statement:?} does not hold for {face:?}");
                    }
                }
                Statement::Name { person_id, name, removed_aliases } => {
                    let Some(person) = snapshot.people.get(person_id).filter(|_| named_ids.insert(person_id)) else {
                        continue;
                    };
                    let has_removed_alias =
                        person["aliases"].as_array().unwrap().iter().any(|alias| removed_aliases.contains(alias));
                    assert!(person["name"] == *name && !has_removed_alias, "{statement:?} does not hold for {person}");
                }
                Statement::Caption { story_id, caption } => {
                    assert!(
                        !corrected_ids.insert(story_id) || snapshot.stories[story_id]["caption"] == *caption,
                        "{statement:?}"
                    );
                }
                &Statement::Merge { source_id, target_id } => {
                    assert_eq!(resolve(source_id), resolve(target_id), "{statement:?}");
                }
            }
        }
        let undecided = snapshot.faces.iter().find(|face| !decided_ids.contains(&face.id) && !face.decision.is_null());
        assert!(undecided.is_none(), "no edit has decided {undecided:?}");
    }

    /// Invariant 1, after a learning run. An id has a meaning once it has several faces, all of one individual.
    pub fn check_meanings(&mut self, archive: &GeneratedArchive, snapshot: &Snapshot) {
        for (&person_id, individual) in &self.meanings {
            let Some(current_id) = resolve_person(archive, snapshot, person_id) else { continue };
            let individuals = snapshot.list_individuals(current_id);
            assert!(
                individuals.is_empty() || individuals.contains(individual),
                "person {person_id} meant the individual {individual}, and now has the faces of {individuals:?}"
            );
        }
        for &person_id in snapshot.people.keys() {
            let individuals = snapshot.list_individuals(person_id);
            if individuals.len() > 1 && individuals.iter().all_equal() {
                self.meanings.entry(person_id).or_insert(individuals[0]);
            }
        }
    }

    /// An editor's undo of a split declares two people to be one, so neither id has its own meaning any longer.
    pub fn forget_meaning(&mut self, person_id: &Value) {
        self.meanings.remove(&person_id.as_i64().unwrap());
    }
}

/// Returns `None` for an erased or deleted person.
fn resolve_person(archive: &GeneratedArchive, snapshot: &Snapshot, person_id: i64) -> Option<i64> {
    if snapshot.people.contains_key(&person_id) {
        return Some(person_id);
    }
    let response = archive.get(&format!("/v1/people/{person_id}"));
    (response.status != 404).then(|| response.json()["id"].as_i64().unwrap())
}
