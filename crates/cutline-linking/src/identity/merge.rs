//! Merges names that are aliases of one person. The constants are heuristic.

use std::cmp::Reverse;

use cutline_core::{NameMatch, NormalizedName, PersonId};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    appearance::{
        AppearanceGroup, CLEARLY_DIFFERENT_SIMILARITY, DIFFERENT_PERSON_SIMILARITY, MIN_CLEAR_WEIGHT,
        MIN_RECURRING_WEIGHT,
    },
    assignments::PersonAssignments,
    spelling::are_equivalent,
};
use crate::story::Story;

/// Variants of a name are merged if their faces have at least this similarity.
const MIN_VARIANT_SIMILARITY: f32 = 0.42;

/// Names that share only a surname need this similarity and recurring faces: relatives are often mislinked.
const MIN_SURNAME_SIMILARITY: f32 = 0.6;

/// The number of most mentioned people compared for each blocking key, so that "John" does not take quadratic time.
const MAX_COMPARISONS_PER_KEY: usize = 100;

/// The length of a blocking key, in characters, for a word of a full name and for a single-word name.
const FULL_NAME_PREFIX_CHARS: usize = 5;
const SINGLE_WORD_PREFIX_CHARS: usize = 1;

/// A person before aliases are merged.
pub struct MergeCandidate<'a> {
    id: PersonId,
    name: &'a NormalizedName,
    /// The stories that mention the person.
    story_indices: Vec<usize>,
    appearance: AppearanceGroup,
    /// An editor's work refers to the id, so the person is never merged into another.
    is_fixed: bool,
    /// The stored person of the mentions, unless they have only a single word or are being split off as a namesake.
    origin: Option<PersonId>,
    has_learned_link: bool,
}

/// Whether the name is a single word, and its search key or the prefix of one of its words.
/// Only names that share a key are compared.
///
/// A single word is never merged into a full name: it can mean another person in each story.
type BlockingKey = (bool, String);

impl<'a> MergeCandidate<'a> {
    /// `indices` has the story and mention index of each of the person's mentions, and must not be empty.
    pub fn new(id: PersonId, stories: &'a [Story], indices: &[(usize, usize)], appearance: AppearanceGroup) -> Self {
        let mentions = indices.iter().map(|&(story, mention)| &stories[story].mentions[mention]).collect_vec();
        let own_mentions = || mentions.iter().filter(|mention| mention.person == Some(id));
        let full_name = mentions.iter().map(|mention| &mention.name).find(|name| !name.is_single_word());
        Self {
            id,
            name: full_name.unwrap_or(&mentions[0].name),
            story_indices: indices.iter().map(|&(story_index, _)| story_index).collect(),
            appearance,
            is_fixed: own_mentions().any(|mention| mention.has_fixed_person()),
            origin: mentions[0].person.filter(|_| full_name.is_some()),
            has_learned_link: mentions.iter().any(|mention| mention.has_learned_link()),
        }
    }

    pub fn into_namesake(self) -> Self {
        Self { origin: None, ..self }
    }

    /// If both are one person, returns the similarity of their faces, which is 0 if either has none.
    fn match_with(&self, other: &MergeCandidate) -> Option<f32> {
        let min_weight = self.appearance.weight.min(other.appearance.weight);
        let both_have_faces = min_weight > 0.0;
        let similarity = if both_have_faces { self.appearance.similarity(&other.appearance) } else { 0.0 };
        // Names that are stored as one person's stay so, unless their faces differ.
        let are_stored_together = self.origin == Some(other.id) || other.origin == Some(self.id);
        if are_stored_together && (!both_have_faces || similarity >= DIFFERENT_PERSON_SIMILARITY) {
            return Some(similarity.max(MIN_VARIANT_SIMILARITY));
        }
        // An earlier run has told them apart. A decision, or an erasure, must not change another person's id.
        if other.is_fixed && self.has_learned_link {
            return None;
        }
        // Stored namesakes have been told apart, which one mislinked face must not reverse.
        let are_stored = self.origin == Some(self.id) && other.origin == Some(other.id);
        if are_stored && self.name == other.name && min_weight < MIN_RECURRING_WEIGHT {
            return None;
        }
        if are_equivalent(self.name, other.name) {
            let clearly_differ = (min_weight >= MIN_CLEAR_WEIGHT && similarity < CLEARLY_DIFFERENT_SIMILARITY)
                || (min_weight >= MIN_RECURRING_WEIGHT && similarity < DIFFERENT_PERSON_SIMILARITY);
            return (!clearly_differ).then_some(similarity);
        }
        if both_have_faces && similarity < DIFFERENT_PERSON_SIMILARITY {
            return None;
        }
        // Without similar faces only an extension matches, which shares two words. This skips costly edit distances.
        if similarity < MIN_VARIANT_SIMILARITY
            && (self.name == other.name || self.name.count_shared_words(other.name) < 2)
        {
            return None;
        }
        let is_same_person = match self.name.compare(other.name) {
            NameMatch::None => false,
            NameMatch::Surname => similarity >= MIN_SURNAME_SIMILARITY && min_weight >= MIN_RECURRING_WEIGHT,
            NameMatch::Variant => similarity >= MIN_VARIANT_SIMILARITY,
            NameMatch::Extension => true,
        };
        is_same_person.then_some(similarity)
    }

    fn compute_blocking_keys(&self) -> Vec<BlockingKey> {
        let is_single_word = self.name.is_single_word();
        let prefix_length = if is_single_word { SINGLE_WORD_PREFIX_CHARS } else { FULL_NAME_PREFIX_CHARS };
        let prefixes = self.name.words().map(|word| word.chars().take(prefix_length).collect());
        prefixes.chain([self.name.to_search_key()]).unique().map(|key| (is_single_word, key)).collect()
    }
}

/// Reassigns the mentions of each person who is an alias of a fixed or more often mentioned person.
pub fn merge_aliases(assignments: &mut PersonAssignments, mut candidates: Vec<MergeCandidate>) {
    candidates.sort_by_key(|candidate| {
        let stored_id = candidate.origin.unwrap_or(PersonId(i64::MAX));
        (!candidate.is_fixed, Reverse(candidate.story_indices.len()), stored_id, candidate.name.as_str().len())
    });
    let mut people_by_key: FxHashMap<BlockingKey, Vec<&MergeCandidate>> = FxHashMap::default();
    let mut merge_targets = FxHashMap::default();
    for candidate in &candidates {
        let keys = candidate.compute_blocking_keys();
        let shares_story =
            |other: PersonId| candidate.story_indices.iter().any(|&index| assignments[index].contains(&other));
        let matches: Vec<_> = (keys.iter().filter_map(|key| people_by_key.get(key)))
            .flat_map(|people| people.iter().take(MAX_COMPARISONS_PER_KEY))
            .unique_by(|other| other.id)
            .filter_map(|other| Some((candidate.match_with(other)?, other.id)))
            .filter(|&(_, other)| !shares_story(other))
            .collect();
        // A name that matches several people is merged only if the faces decide between them.
        let best_match = (matches.iter().max_by(|left, right| left.0.total_cmp(&right.0)))
            .filter(|(similarity, _)| *similarity >= MIN_VARIANT_SIMILARITY || matches.len() == 1);
        match best_match {
            Some(&(_, target)) if !candidate.is_fixed => _ = merge_targets.insert(candidate.id, target),
            _ => keys.into_iter().for_each(|key| people_by_key.entry(key).or_default().push(candidate)),
        }
    }
    for person in assignments.iter_mut().flatten() {
        *person = merge_targets.get(person).copied().unwrap_or(*person);
    }
}
