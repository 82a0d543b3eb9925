//! The profiles of all people, indexed by alias, by word and by face.

use std::collections::BTreeSet;

use cutline_core::{FaceId, NormalizedName, PersonId, StoryKey};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{exemplar::Exemplar, index::ExemplarIndex, profile::PersonProfile};
use crate::{
    embedding::{Center, CenteredEmbedding, RawEmbedding},
    story::{NameSet, RawStory},
};

/// The approximate number of mentions in the sets on which the weights were fitted.
const FITTED_MENTION_COUNT: f32 = 12_000.0;

/// The standard deviation of the similarity between different people.
const DIFFERENT_PEOPLE_STD_DEV: f32 = 0.11;

/// The maximum number of people returned for one word or one alias, which bounds the cost of common names.
const MAX_PEOPLE_PER_NAME: usize = 4;

/// [`Gallery::find_faces_of_person`] returns the faces above this similarity to one of the person's exemplars.
const MIN_PERSON_SIMILARITY: f32 = 0.5;

#[derive(Debug, Default)]
pub struct Gallery {
    pub center: Center,
    /// The number of mentions in the archive.
    pub total_mention_count: f32,
    /// The exemplars added by [`Gallery::add_exemplar`]. A full run leaves it empty and uses neighbour lists.
    pub index: ExemplarIndex,
    pub people: FxHashMap<PersonId, PersonProfile>,
    /// They keep their profiles and aliases, so that their names still resolve to them.
    pub erased_people: BTreeSet<PersonId>,
    /// The aliases that differ from their search key.
    aliases_by_search_key: FxHashMap<String, BTreeSet<NormalizedName>>,
    pub(crate) aliases: FxHashMap<NormalizedName, AliasOwners>,
    /// For each word of a multi-word alias, the first `MAX_PEOPLE_PER_NAME` people who have it.
    people_by_word: FxHashMap<Box<str>, Vec<PersonId>>,
    /// The people to whom each story has added exemplars.
    people_by_story: FxHashMap<StoryKey, Vec<PersonId>>,
}

/// The people who share one alias.
#[derive(Clone, Debug, Default)]
pub struct AliasOwners {
    /// The person whom the alias means unless a face indicates another.
    pub default_person: Option<PersonId>,
    pub others: Vec<PersonId>,
}

/// A face from another story that is similar to a query face.
#[derive(Clone, Copy, Debug)]
pub struct SimilarFace {
    pub similarity: f32,
    /// The names of its story.
    pub name_set: NameSet,
    /// The person to whom it is linked.
    pub person: Option<PersonId>,
}

impl Gallery {
    pub fn new(center: Center, total_mention_count: f32, index: ExemplarIndex) -> Self {
        Self { center, total_mention_count, index, ..Self::default() }
    }

    /// How much higher than in the fitted sets the best chance match is among people with `mention_count` mentions.
    /// The smaller their share of the archive, the more of them there are for a face to resemble.
    pub fn chance_similarity(&self, mention_count: f32) -> f32 {
        // The expected maximum of n normal samples grows as sqrt(2 ln n).
        let estimate_maximum = |sample_count: f32| DIFFERENT_PEOPLE_STD_DEV * (2.0 * sample_count.ln()).sqrt();
        let person_count = self.total_mention_count / mention_count.max(1.0);
        estimate_maximum(person_count.max(FITTED_MENTION_COUNT)) - estimate_maximum(FITTED_MENTION_COUNT)
    }

    pub fn add_alias(&mut self, alias: NormalizedName, person: PersonId, is_default: bool) {
        if !alias.is_single_word() {
            for word in alias.words() {
                let people = self.people_by_word.entry(word.into()).or_default();
                if people.len() < MAX_PEOPLE_PER_NAME && !people.contains(&person) {
                    people.push(person);
                }
            }
        }
        let search_key = alias.to_search_key();
        if search_key != alias.as_str() {
            self.aliases_by_search_key.entry(search_key).or_default().insert(alias.clone());
        }
        let person_aliases = &mut self.people.entry(person).or_default().aliases;
        if !person_aliases.contains(&alias) {
            person_aliases.push(alias.clone());
        }
        let owners = self.aliases.entry(alias).or_default();
        if is_default {
            owners.default_person = Some(person);
        } else if !owners.others.contains(&person) {
            owners.others.push(person);
        }
    }

    /// Returns the person whom `alias` means unless a face indicates another.
    pub fn get_default_person(&self, alias: &NormalizedName) -> Option<PersonId> {
        self.aliases.get(alias)?.default_person
    }

    pub fn has_alias(&self, person: PersonId, alias: &NormalizedName) -> bool {
        let owners = self.aliases.get(alias);
        owners.is_some_and(|owners| owners.default_person == Some(person) || owners.others.contains(&person))
    }

    /// Returns up to `MAX_PEOPLE_PER_NAME` people whose full names contain `word`.
    pub(crate) fn get_people_with_word(&self, word: &NormalizedName) -> &[PersonId] {
        self.people_by_word.get(word.as_str()).map_or(&[], Vec::as_slice)
    }

    /// Returns up to `MAX_PEOPLE_PER_NAME` owners of `alias`, or none if its only owner is the default person.
    pub(crate) fn get_namesakes(&self, alias: &NormalizedName) -> impl Iterator<Item = PersonId> {
        let owners = self.aliases.get(alias).filter(|owners| !owners.others.is_empty());
        let people = owners.into_iter().flat_map(|owners| owners.default_person.iter().chain(&owners.others));
        people.take(MAX_PEOPLE_PER_NAME).copied()
    }

    /// Lists the forms that an alias with the search key of `name` has or may have.
    pub(crate) fn list_aliases_with_search_key(&self, name: &NormalizedName) -> impl Iterator<Item = NormalizedName> {
        let key = name.to_search_key();
        self.aliases_by_search_key.get(&key).into_iter().flatten().cloned().chain([NormalizedName::new(&key)])
    }

    /// Returns the similarity of the person's nearest exemplar outside `excluded_story`, if there is one.
    pub(crate) fn compare_face(
        &self,
        person: PersonId,
        embedding: &CenteredEmbedding,
        excluded_story: Option<StoryKey>,
    ) -> Option<f32> {
        let exemplars = self.people.get(&person)?.exemplars.iter();
        let exemplars = exemplars.filter(|exemplar| Some(exemplar.story) != excluded_story);
        exemplars.map(|exemplar| exemplar.embedding.similarity(embedding)).reduce(f32::max)
    }

    /// Adds an exemplar or a rejected face.
    pub fn add_exemplar(&mut self, person: PersonId, exemplar: Exemplar) {
        self.people_by_story.entry(exemplar.story).or_default().push(person);
        let profile = self.people.entry(person).or_default();
        if exemplar.is_rejected() {
            profile.rejected_faces.push(exemplar);
        } else {
            self.index.add(person, exemplar.clone());
            profile.exemplars.push(exemplar);
        }
    }

    /// Removes the exemplars and rejected faces that were added from `story`.
    pub fn remove_story(&mut self, story: StoryKey) {
        for person in self.people_by_story.remove(&story).unwrap_or_default() {
            let Some(profile) = self.people.get_mut(&person) else { continue };
            for exemplar in profile.exemplars.extract_if(.., |exemplar| exemplar.story == story) {
                self.index.remove(exemplar.face);
            }
            profile.rejected_faces.retain(|exemplar| exemplar.story != story);
        }
    }

    /// Removes the profiles, aliases and exemplars of `people`.
    pub fn remove_people(&mut self, people: &[PersonId]) {
        let removed: FxHashSet<_> = people.iter().copied().collect();
        let is_retained = |person: &PersonId| !removed.contains(person);
        self.erased_people.retain(is_retained);
        for profile in people.iter().filter_map(|person| self.people.remove(person)) {
            for exemplar in &profile.exemplars {
                self.index.remove(exemplar.face);
                self.people_by_story.entry(exemplar.story).or_default().retain(is_retained);
            }
            for alias in &profile.aliases {
                let owners = self.aliases.entry(alias.clone()).or_default();
                owners.default_person = owners.default_person.filter(is_retained);
                owners.others.retain(is_retained);
                for word in alias.words() {
                    if let Some(people_with_word) = self.people_by_word.get_mut(word) {
                        people_with_word.retain(is_retained);
                    }
                }
            }
        }
    }

    /// Returns the faces in `stories` that are similar to an exemplar of `person`.
    pub fn find_faces_of_person(&self, person: PersonId, stories: &[RawStory]) -> Vec<FaceId> {
        let Some(profile) = self.people.get(&person) else { return Vec::new() };
        let is_similar =
            |embedding: &RawEmbedding| profile.max_similarity(&self.center.apply(embedding)) > MIN_PERSON_SIMILARITY;
        let faces = stories.iter().flat_map(|story| &story.faces);
        faces.filter(|face| face.searchable_embedding().is_some_and(is_similar)).map(|face| face.id).collect()
    }

    /// Returns the exemplars outside `excluded_story` that are nearest to `embedding`, nearest first.
    pub(crate) fn find_similar_faces(
        &self,
        embedding: &CenteredEmbedding,
        excluded_story: StoryKey,
    ) -> Vec<SimilarFace> {
        (self.index.find_nearest(embedding, excluded_story))
            .map(|(similarity, person, exemplar)| SimilarFace {
                similarity,
                name_set: exemplar.name_set,
                person: Some(person),
            })
            .collect()
    }
}
