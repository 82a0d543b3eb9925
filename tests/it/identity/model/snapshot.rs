//! The state of an archive, as the API shows it.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::population::NAMESAKES;
use crate::{
    identity::archive::{GeneratedArchive, Individual},
    support::{get_faces_from_left, pluck_field},
};

#[derive(Clone, Debug)]
pub struct Face {
    pub id: i64,
    pub story_id: String,
    pub individual: Individual,
    pub person_id: Option<i64>,
    /// The link is sure or confirmed.
    pub is_published: bool,
    pub is_confirmed: bool,
    pub decision: Value,
}

pub struct Snapshot {
    /// Without the erased ones.
    pub faces: Vec<Face>,
    pub stories: BTreeMap<String, Value>,
    /// Those whom a story mentions.
    pub people: BTreeMap<i64, Value>,
}

impl Snapshot {
    /// `individuals` has those of each story, from the left.
    pub fn load(archive: &GeneratedArchive, individuals: &BTreeMap<String, Vec<Individual>>) -> Self {
        let list = |path| serde_json::from_value::<Vec<Value>>(archive.list_items(path)).unwrap().into_iter();
        let stories: BTreeMap<String, Value> =
            list("/v1/stories?limit=200").map(|story| (story["id"].as_str().unwrap().into(), story)).collect();
        let people = list("/v1/people?limit=200").map(|person| (person["id"].as_i64().unwrap(), person)).collect();
        let mut faces = Vec::new();
        for (story_id, story) in &stories {
            let individuals = &individuals[story_id];
            for face in get_faces_from_left(story) {
                let link = story["links"].as_array().unwrap().iter().find(|link| link["face_id"] == face["id"]);
                faces.push(Face {
                    id: face["id"].as_i64().unwrap(),
                    story_id: story_id.clone(),
                    individual: individuals[(face["box"]["x"].as_f64().unwrap() * individuals.len() as f64) as usize],
                    person_id: link.and_then(|link| link["person_id"].as_i64()),
                    is_published: link.is_some_and(|link| link["state"] != "unsure"),
                    is_confirmed: link.is_some_and(|link| link["state"] == "confirmed"),
                    decision: face["decision"].clone(),
                });
            }
        }
        Self { faces, stories, people }
    }

    /// The individual of each face that is published under the person's name.
    pub fn list_individuals(&self, person_id: i64) -> Vec<Individual> {
        let faces = self.faces.iter().filter(|face| face.is_published && face.person_id == Some(person_id));
        faces.map(|face| face.individual).collect()
    }

    /// Lists the stories whose person is unresolved: a bare surname, namesakes whom no run has told apart yet, or both
    /// namesakes in one photo.
    pub fn list_unresolved_stories(&self, individuals: &BTreeMap<String, Vec<Individual>>) -> Vec<String> {
        let stories_by_person = (self.stories.iter())
            .filter_map(|(id, story)| Some((story["names"][0]["person_id"].as_i64()?, id.clone())))
            .into_group_map();
        let is_unresolved = |(person_id, story_ids): &(i64, Vec<String>)| {
            !is_full_name(&self.people[person_id]["name"]) || !story_ids.iter().map(|id| individuals[id][0]).all_equal()
        };
        let shows_namesakes = |id: &&String| NAMESAKES.iter().all(|namesake| individuals[*id].contains(namesake));
        let story_ids = stories_by_person.into_iter().filter(is_unresolved).flat_map(|(_, story_ids)| story_ids);
        story_ids.chain(self.stories.keys().filter(shows_namesakes).cloned()).collect()
    }

    /// All that an undo must restore: captions, names, decisions, and the people of all but `unresolved_story_ids`, whom
    /// any run may resolve. Links without a decision are estimates, which every run changes.
    pub fn to_identity_state(&self, unresolved_story_ids: &[String]) -> BTreeMap<String, Value> {
        let mut state = BTreeMap::new();
        for (id, story) in &self.stories {
            state.insert(format!("names of {id}"), json!([story["caption"], pluck_field(&story["names"], "text")]));
            if let Some(person_id) =
                story["names"][0]["person_id"].as_i64().filter(|_| !unresolved_story_ids.contains(id))
            {
                let person = &self.people[&person_id];
                let aliases = person["aliases"].as_array().unwrap().iter().filter(|alias| is_full_name(alias));
                state.insert(format!("person of {id}"), json!([person_id, person["name"], aliases.collect_vec()]));
            }
        }
        for face in &self.faces {
            state.insert(
                format!("face {}", face.id),
                json!([face.decision, face.person_id.filter(|_| face.is_confirmed)]),
            );
        }
        state
    }
}

fn is_full_name(name: &Value) -> bool {
    name.as_str().unwrap().contains(' ')
}
