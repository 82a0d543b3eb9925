//! Relates the people of a full run to the stored ones, so that ids are stable across runs.

use std::{cmp::Reverse, collections::BTreeMap};

use cutline_core::{NormalizedName, PersonId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assignments::{PersonAssignments, iterate_mentions};
use crate::story::Story;

/// A person whom an earlier run has merged into another.
pub struct MergedPerson {
    pub id: PersonId,
    pub name: NormalizedName,
    pub merged_into: PersonId,
}

/// A full run gives negative ids to the people that it creates. No public function returns one.
pub fn is_provisional(person: PersonId) -> bool {
    person.0 < 0
}

/// Returns the distinct pairs of a mention's stored person and its assigned person: first those with the most learned
/// links, then the most frequent.
fn list_transitions(stories: &[Story], assignments: &PersonAssignments) -> impl Iterator<Item = (PersonId, PersonId)> {
    let mut counts: FxHashMap<_, (usize, usize)> = FxHashMap::default();
    for (mention, &assigned) in iterate_mentions(stories).zip(assignments.iter().flatten()) {
        let Some(stored) = mention.person else { continue };
        let (learned_count, mention_count) = counts.entry((stored, assigned)).or_default();
        *learned_count += usize::from(mention.has_learned_link());
        *mention_count += 1;
    }
    counts
        .into_iter()
        .sorted_by_key(|&(transition, counts)| (Reverse(counts), transition))
        .map(|(transition, _)| transition)
}

/// Maps to a provisional id each stored one whose learned links have all gone to other people, and which is left with
/// single words, as when a surname's faces find their full name. The stored id then follows those faces.
pub fn release_outdated_ids(stories: &[Story], assignments: &PersonAssignments) -> FxHashMap<PersonId, PersonId> {
    let mut is_current: BTreeMap<PersonId, bool> = BTreeMap::new();
    for (mention, &assigned) in iterate_mentions(stories).zip(assignments.iter().flatten()) {
        let Some(stored) = mention.person else { continue };
        if mention.has_learned_link() {
            *is_current.entry(stored).or_default() |= stored == assigned;
        }
        if mention.has_fixed_person() || (stored == assigned && !mention.name.is_single_word()) {
            is_current.insert(stored, true);
        }
    }
    let lowest_id = assignments.iter().flatten().map(|person| person.0).fold(0, i64::min);
    let outdated_ids = is_current.into_iter().filter(|&(_, is_current)| !is_current).map(|(stored, _)| stored);
    outdated_ids.zip(1..).map(|(stored, offset)| (stored, PersonId(lowest_id - offset))).collect()
}

/// Returns each stored person who has no mention left, with the person who received most of their mentions.
pub fn find_merges(stories: &[Story], assignments: &PersonAssignments) -> Vec<(PersonId, PersonId)> {
    let remaining: FxHashSet<PersonId> = assignments.iter().flatten().copied().collect();
    list_transitions(stories, assignments)
        .filter(|(stored, _)| !remaining.contains(stored))
        .unique_by(|&(stored, _)| stored)
        .collect()
}

/// Maps each provisional id to a stored person who would otherwise be merged into it. New people get no entry.
pub fn match_stored_ids(stories: &[Story], assignments: &PersonAssignments) -> FxHashMap<PersonId, PersonId> {
    let merges = find_merges(stories, assignments).into_iter().filter(|&(_, target)| is_provisional(target));
    merges.unique_by(|&(_, target)| target).map(|(stored, target)| (target, stored)).collect()
}

/// Maps each provisional id to the stored person from whom it has most of its mentions.
pub fn find_origins(stories: &[Story], assignments: &PersonAssignments) -> FxHashMap<PersonId, PersonId> {
    let transitions = list_transitions(stories, assignments).filter(|&(_, assigned)| is_provisional(assigned));
    transitions.unique_by(|&(_, assigned)| assigned).map(|(stored, assigned)| (assigned, stored)).collect()
}
