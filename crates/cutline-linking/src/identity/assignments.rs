//! The person of every mention in a corpus, and the aliases that follow from it.

use std::cmp::Reverse;

use cutline_core::{NormalizedName, PersonId};
use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::appearance::LinkedFace;
use crate::{
    gallery::{AliasOwners, Gallery, PersonProfile},
    statistics::History,
    story::{Story, StoryMention},
};

/// A single word defaults to a person whose links exceed this total weight and this share of the word's links.
const MIN_DEFAULT_WEIGHT: f32 = 2.5;
const MIN_DEFAULT_SHARE: f32 = 0.85;

/// The person of each mention, indexed by story and mention. Ids can be provisional.
pub type PersonAssignments = Vec<Vec<PersonId>>;

pub(super) fn iterate_mentions(stories: &[Story]) -> impl Iterator<Item = &StoryMention> {
    stories.iter().flat_map(|story| &story.mentions)
}

/// Assigns one person to each name of each stored person, so that a run decides again which names are aliases, and
/// never joins stored namesakes by their name alone.
///
/// A stored id stays with the person's primary name, and with the mentions that an editor's work has fixed. The other
/// names get provisional ids. A single word has one person for all its other mentions, whomever they meant.
pub fn assign_initial_people<'a>(stories: &'a [Story]) -> PersonAssignments {
    let primary_names = select_primary_names(stories);
    let mut people_by_key: FxHashMap<_, _> = (primary_names.iter().sorted_by_key(|&(&person, _)| Reverse(person)))
        .filter(|(_, name)| name.is_single_word())
        .map(|(&person, &name)| ((name, None), person))
        .collect();
    let mut assign_person = |mention: &'a StoryMention| {
        let StoryMention { name, person, .. } = mention;
        let is_primary = |person: &PersonId| primary_names[person] == name;
        person.filter(|person| mention.has_fixed_person() || is_primary(person)).unwrap_or_else(|| {
            let provisional_id = PersonId(-1 - people_by_key.len() as i64);
            *people_by_key.entry((name, person.filter(|_| !name.is_single_word()))).or_insert(provisional_id)
        })
    };
    stories.iter().map(|story| story.mentions.iter().map(&mut assign_person).collect()).collect()
}

/// Returns each stored person's full name with the most learned links, or else with the most mentions.
fn select_primary_names(stories: &[Story]) -> FxHashMap<PersonId, &NormalizedName> {
    let mut counts: FxHashMap<_, (usize, usize)> = FxHashMap::default();
    for mention in iterate_mentions(stories) {
        let Some(person) = mention.person else { continue };
        let (learned_count, mention_count) = counts.entry((person, &mention.name)).or_default();
        *learned_count += usize::from(mention.has_learned_link());
        *mention_count += 1;
    }
    // Later entries replace earlier ones.
    let ranked = counts.into_iter().sorted_by_key(|&((_, name), counts)| (!name.is_single_word(), counts, name));
    ranked.map(|(key, _)| key).collect()
}

/// The mentions of one person under one name.
#[derive(Clone, Copy, Default)]
struct AliasUsage {
    mention_count: usize,
    is_unpinned: bool,
    is_removed: bool,
}

/// Builds a gallery with every person's name and aliases, and no exemplars.
pub fn build_name_gallery(stories: &[Story], assignments: &PersonAssignments) -> Gallery {
    let mut gallery = Gallery::default();
    gallery.total_mention_count = iterate_mentions(stories).count() as f32;
    let mut usages: FxHashMap<_, AliasUsage> = FxHashMap::default();
    for (mention, &person) in iterate_mentions(stories).zip(assignments.iter().flatten()) {
        let usage = usages.entry((&mention.name, person)).or_default();
        usage.mention_count += 1;
        usage.is_unpinned |= !mention.is_pinned;
        usage.is_removed |= mention.is_alias_removed && mention.person == Some(person);
    }
    // A pin says whom a name means in its own story, so pins alone do not make a default.
    let rank = |&(alias, usage): &(_, AliasUsage)| (!usage.is_unpinned, Reverse(usage.mention_count), alias);
    for ((name, person), usage) in usages.into_iter().sorted_by_key(rank) {
        let profile =
            gallery.people.entry(person).or_insert_with(|| PersonProfile::new(name.clone(), History::default()));
        if profile.name.is_single_word() && !name.is_single_word() {
            profile.name = name.clone();
        }
        gallery.add_alias(name.clone(), person, !usage.is_removed && gallery.get_default_person(name).is_none());
    }
    gallery
}

/// Makes a person the only owner of a single-word alias if nearly all of the alias's linked faces are theirs.
pub fn update_single_word_defaults(
    stories: &[Story],
    assignments: &PersonAssignments,
    linked_faces: &[Vec<Option<LinkedFace>>],
    gallery: &mut Gallery,
) {
    let mut weights_by_name: FxHashMap<&NormalizedName, FxHashMap<PersonId, f32>> = FxHashMap::default();
    for (mention, &person, face) in
        izip!(iterate_mentions(stories), assignments.iter().flatten(), linked_faces.iter().flatten())
    {
        if let Some(face) = face.as_ref().filter(|_| mention.name.is_single_word()) {
            *weights_by_name.entry(&mention.name).or_default().entry(person).or_default() += face.weight;
        }
    }
    for (name, weights) in weights_by_name {
        let total_weight: f32 = weights.values().sum();
        let dominant = weights
            .into_iter()
            .find(|&(_, weight)| weight > MIN_DEFAULT_WEIGHT && weight > MIN_DEFAULT_SHARE * total_weight);
        if let (Some((person, _)), Some(owners)) = (dominant, gallery.aliases.get_mut(name)) {
            *owners = AliasOwners { default_person: Some(person), others: Vec::new() };
        }
    }
}
