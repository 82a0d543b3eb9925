//! The operations of the simulation. An edit is either right, and stays, or arbitrary, and is undone.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    expectations::{Expectations, Statement},
    population::{BYSTANDERS, ERASED, NAMESAKES, POPULATION, have_same_name},
    snapshot::{Face, Snapshot},
};
use crate::identity::archive::{GeneratedArchive, Individual};

const INITIAL_STORY_COUNT: usize = 14;

pub struct Simulation {
    archive: GeneratedArchive,
    rng: fastrand::Rng,
    /// Those of each story's faces, from the left.
    individuals: BTreeMap<String, Vec<Individual>>,
    expectations: Expectations,
    snapshot: Snapshot,
    /// The name with which each story was last posted.
    posted_names: BTreeMap<String, &'static str>,
    log: Vec<String>,
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the failing sequence: {}", self.log.join("; "));
        }
    }
}

impl Simulation {
    pub fn start(seed: u64) -> Self {
        let (archive, individuals) = (GeneratedArchive::start(), BTreeMap::new());
        let (snapshot, expectations) = (Snapshot::load(&archive, &individuals), Expectations::default());
        let (rng, log) = (fastrand::Rng::with_seed(seed), vec![format!("seed {seed}")]);
        let mut simulation =
            Self { archive, rng, individuals, expectations, snapshot, posted_names: BTreeMap::new(), log };
        (0..INITIAL_STORY_COUNT).for_each(|_| simulation.post_story());
        simulation.learn();
        simulation
    }

    pub fn apply_random_operation(&mut self) {
        match self.rng.u8(..40) {
            0..8 => self.post_story(),
            8..12 => self.replace_story(),
            12..26 => drop(self.edit(true)),
            26..30 => self.undo_random_edit(),
            30..34 => return self.edit_and_undo(),
            34 => self.erase_individual(),
            _ => return self.learn(),
        }
        self.check_statements();
    }

    fn check_statements(&mut self) {
        self.snapshot = Snapshot::load(&self.archive, &self.individuals);
        self.expectations.check_statements(&self.archive, &self.snapshot);
    }

    fn learn(&mut self) {
        self.log.push("learn".into());
        self.archive.run_learning();
        self.check_statements();
        self.expectations.check_meanings(&self.archive, &self.snapshot);
    }

    fn choose_name(&mut self, individual: Individual) -> &'static str {
        let (_, names) = POPULATION.iter().chain(&BYSTANDERS).find(|(candidate, _)| *candidate == individual).unwrap();
        self.rng.choice(*names).unwrap()
    }

    /// The first face is named, and a second one is a bystander. Checks invariant 5.
    fn post_story(&mut self) {
        let id = format!("story-{}-{}", self.individuals.len(), self.rng.u16(..));
        let mut individuals = vec![self.rng.choice(POPULATION).unwrap().0];
        if self.rng.u8(..4) == 0 {
            let (other, _) = self.rng.choice([&POPULATION[..], &BYSTANDERS].concat()).unwrap();
            individuals.extend(Some(other).filter(|other| *other != individuals[0]));
        }
        let name = self.choose_name(individuals[0]);
        self.log.push(format!("post {id}: {name}, {individuals:?}"));
        let story = self.archive.add_faces(&id, &[name], &individuals);
        if individuals.len() == 1 && self.expectations.erased_individuals.contains(&individuals[0]) {
            assert_eq!(story["faces"], json!([]), "{story}");
        }
        self.posted_names.insert(id.clone(), name);
        self.individuals.insert(id, individuals);
    }

    fn replace_story(&mut self) {
        let (id, individuals) = self.rng.choice(self.individuals.clone()).unwrap();
        let name = self.choose_name(individuals[0]);
        self.log.push(format!("replace {id}: {name}"));
        self.archive.replace_names(&id, &[name]);
        // A new caption from the source supersedes the editors' corrections.
        if self.posted_names.insert(id.clone(), name) != Some(name) {
            let is_superseded =
                |statement: &_| matches!(statement, Statement::Caption { story_id, .. } if *story_id == id);
            self.expectations.statements.retain(|_, statement| !is_superseded(statement));
        }
    }

    /// Makes an edit of any kind. Returns `None` if the chosen face admits none of the chosen kind.
    fn edit(&mut self, is_right: bool) -> Option<Value> {
        let face = self.rng.choice(&self.snapshot.faces)?.clone();
        // The people who have only faces of this individual, or else any people.
        let is_candidate = |&person_id: &i64| {
            !is_right
                || self.snapshot.list_individuals(person_id).into_iter().all_equal_value().ok() == Some(face.individual)
        };
        let candidate_ids = self.snapshot.people.keys().copied().filter(is_candidate).collect_vec();
        let person_id = self.rng.choice(candidate_ids);
        let (edit, statement) = match self.rng.u8(..9) {
            0 | 1 => self.decide_face(&face, json!({"person_id": person_id?})),
            2 if is_right && have_same_name(self.individuals[&face.story_id][0], face.individual) => return None,
            2 => self.decide_face(&face, json!({"person_id": null})),
            // A name alone cannot tell namesakes apart.
            3 if is_right && NAMESAKES.contains(&face.individual) => return None,
            3 => {
                let individual = if is_right { face.individual } else { self.rng.choice(POPULATION)?.0 };
                let name = POPULATION.iter().chain(&BYSTANDERS).find(|(other, _)| *other == individual)?.1[0];
                if self.expectations.has_erasure && individual == ERASED.0 {
                    return None;
                }
                self.decide_face(&face, json!({"name": name}))
            }
            4 => self.rename_person(person_id?),
            5 | 6 => {
                let is_source = |&id: &i64| {
                    Some(id) != person_id
                        && (!is_right
                            || self.snapshot.list_individuals(id).iter().all(|&other| other == face.individual))
                };
                let (source_id, target_id) = (face.person_id.filter(is_source)?, person_id?);
                (
                    self.archive.merge_people(&source_id.into(), &target_id.into()),
                    Statement::Merge { source_id, target_id },
                )
            }
            7 => {
                let caption = format!("{} on day {}.", self.posted_names[&face.story_id], self.log.len());
                let edit =
                    self.archive.patch(&format!("/v1/stories/{}", face.story_id), json!({"caption": caption})).json();
                (edit, Statement::Caption { story_id: face.story_id, caption })
            }
            _ => self.split_face(&face, is_right)?,
        };
        self.log.push(format!("edit {}: {} {statement:?}", edit["id"], edit["kind"]));
        self.expectations.statements.insert(edit["id"].as_i64()?, statement);
        Some(edit)
    }

    /// Checks invariant 2.
    fn decide_face(&mut self, face: &Face, mut decision: Value) -> (Value, Statement) {
        decision["other_faces"] = "keep".into();
        let edit = self.archive.put(&format!("/v1/faces/{}/person", face.id), decision).json();
        let after = Snapshot::load(&self.archive, &self.individuals);
        for other in self.snapshot.faces.iter().filter(|other| other.story_id != face.story_id && other.is_published) {
            let person_id = other.person_id.unwrap();
            let person =
                after.people.get(&person_id).cloned().unwrap_or_else(|| self.archive.get_person(&person_id.into()));
            assert_eq!(
                (&person["id"], &person["name"]),
                (&person_id.into(), &self.snapshot.people[&person_id]["name"])
            );
        }
        let person_ids = edit["person_id"].as_i64().into_iter().collect();
        (edit, Statement::Decision { face_ids: vec![face.id], person_ids })
    }

    fn rename_person(&mut self, person_id: i64) -> (Value, Statement) {
        let name = format!("Person {}", (0..8).map(|_| self.rng.lowercase()).collect::<String>());
        let mut aliases = self.snapshot.people[&person_id]["aliases"].as_array().unwrap().clone();
        let removed_aliases = aliases.split_off(self.rng.usize(..=aliases.len()));
        let edit =
            self.archive.patch(&format!("/v1/people/{person_id}"), json!({"name": name, "aliases": aliases})).json();
        (edit, Statement::Name { person_id, name, removed_aliases })
    }

    /// A right split separates a face from those of another individual.
    fn split_face(&mut self, face: &Face, is_right: bool) -> Option<(Value, Statement)> {
        let source_id = face.person_id?;
        let individuals = self.snapshot.list_individuals(source_id);
        if is_right && individuals.iter().filter(|&&other| other != face.individual).count() * 2 <= individuals.len() {
            return None;
        }
        let name = self.rng.bool().then_some("Jo Orr");
        let request = json!({"face_ids": [face.id], "name": name, "allow_namesake": true});
        let edit = self.archive.post(&format!("/v1/people/{source_id}/split"), request).json();
        let person_ids = vec![edit["person_id"].as_i64()?];
        Some((edit, Statement::Decision { face_ids: vec![face.id], person_ids }))
    }

    fn undo_random_edit(&mut self) {
        let Some(&edit_id) = self.rng.choice(self.expectations.statements.keys()) else { return };
        self.log.push(format!("undo {edit_id}"));
        let response = self.archive.undo_edit(&json!({"id": edit_id}));
        // A later change to the same person must be undone first.
        if response.status != 409 {
            self.record_undo(&response.json());
        }
    }

    fn record_undo(&mut self, edit: &Value) {
        self.expectations.record_undo(edit);
        if edit["kind"] == "split" {
            self.expectations.forget_meaning(&edit["person_id"]);
        }
    }

    /// Checks invariant 3.
    fn edit_and_undo(&mut self) {
        self.learn();
        let unresolved_ids = self.snapshot.list_unresolved_stories(&self.individuals);
        let expected = self.snapshot.to_identity_state(&unresolved_ids);
        let known_ids = self.expectations.statements.keys().copied().collect_vec();
        // A decision that repeats the current one makes no new edit.
        let Some(edit) = self.edit(false).filter(|edit| !known_ids.contains(&edit["id"].as_i64().unwrap())) else {
            return;
        };
        for _ in 0..self.rng.u8(..3) {
            self.log.push("learn before the undo".into());
            self.archive.run_learning();
            self.check_statements();
        }
        self.log.push(format!("undo {}", edit["id"]));
        self.record_undo(&self.archive.undo_edit(&edit).json());
        self.learn();
        let actual = self.snapshot.to_identity_state(&unresolved_ids);
        let differences = (expected.keys().chain(actual.keys()).unique())
            .filter(|&key| expected.get(key) != actual.get(key))
            .map(|key| format!("{key}: {} became {}", json!(expected.get(key)), json!(actual.get(key))));
        assert_eq!(differences.collect_vec(), [""; 0]);
    }

    /// Erases every person who has a name of one individual, and checks that nobody else loses a published face.
    fn erase_individual(&mut self) {
        let (individual, names) = ERASED;
        let is_named = |person: &Value| {
            let aliases = person["aliases"].as_array().unwrap().iter().chain([&person["name"]]);
            aliases.filter_map(Value::as_str).any(|alias| names.contains(&alias))
        };
        let person_ids =
            self.snapshot.people.iter().filter(|(_, person)| is_named(person)).map(|(&id, _)| id).collect_vec();
        for person_id in &person_ids {
            self.log.push(format!("erase {person_id}"));
            self.expectations.has_erasure = true;
            assert_eq!(self.archive.delete(&format!("/v1/people/{person_id}")).status, 204);
        }
        let after = Snapshot::load(&self.archive, &self.individuals);
        for face in self.snapshot.faces.iter().filter(|face| face.is_published) {
            let is_erased = after.faces.iter().all(|other| other.id != face.id);
            assert_eq!(is_erased, person_ids.contains(&face.person_id.unwrap()), "{face:?}");
        }
        if person_ids.iter().any(|&id| self.snapshot.people[&id]["name"] == names[0]) {
            self.expectations.erased_individuals.insert(individual);
        }
    }
}
