//! Splits a person whose linked faces show several people.

use std::{cmp::Reverse, collections::BTreeMap};

use cutline_core::PersonId;
use itertools::Itertools;

use super::{
    appearance::{AppearanceGroup, LinkedFace, MIN_CLEAR_WEIGHT, MIN_RECURRING_WEIGHT, group_by_person},
    assignments::PersonAssignments,
    merge::{MergeCandidate, merge_aliases},
};
use crate::story::{SURE_CONFIDENCE, Story, StoryMention};

/// The mentions that are assigned to one person.
#[derive(Default)]
struct PersonMentions {
    /// Story and mention indices.
    mentions: Vec<(usize, usize)>,
    faces: Vec<AppearanceGroup>,
}

/// Splits namesakes and then merges aliases. `linked_faces` is indexed by story and mention.
pub fn split_and_merge_people(
    stories: &[Story],
    assignments: &mut PersonAssignments,
    linked_faces: &[Vec<Option<LinkedFace>>],
) {
    let mut lowest_id = assignments.iter().flatten().map(|person| person.0).fold(0, i64::min);
    let mut candidates = Vec::new();
    for (id, PersonMentions { mentions, faces }) in group_mentions(assignments, linked_faces) {
        let mut groups = group_by_person(faces);
        let appearance = select_id_holder(stories, &groups).map(|index| groups.remove(index)).unwrap_or_default();
        candidates.push(MergeCandidate::new(id, stories, &mentions, appearance));
        for appearance in groups.into_iter().filter(|group| is_namesake(group) && !is_pinned(stories, group)) {
            lowest_id -= 1;
            let (id, mentions) = (PersonId(lowest_id), appearance.mentions.clone());
            for &(story_index, mention_index) in &mentions {
                assignments[story_index][mention_index] = id;
            }
            candidates.push(MergeCandidate::new(id, stories, &mentions, appearance).into_namesake());
        }
    }
    merge_aliases(assignments, candidates);
}

/// Returns the index of the group that keeps the id: the face that the id has meant so far, however often a namesake
/// has appeared since. For an id that has meant no face, it is the first group, which has the most weight.
fn select_id_holder(stories: &[Story], groups: &[AppearanceGroup]) -> Option<usize> {
    let rank = |group: &AppearanceGroup| {
        let is_confirmed = group.weight >= MIN_CLEAR_WEIGHT && is_pinned(stories, group);
        let learned_count = iterate_group(stories, group).filter(|mention| mention.has_learned_link()).count();
        if is_confirmed || is_namesake(group) || learned_count > 1 { (learned_count, is_confirmed) } else { (0, false) }
    };
    groups.iter().position_min_by_key(|group| Reverse(rank(group)))
}

/// Many doubtful links do not make a person: they are the other faces of an ambiguous shoot.
fn is_namesake(group: &AppearanceGroup) -> bool {
    group.weight >= MIN_RECURRING_WEIGHT && group.max_link_probability >= SURE_CONFIDENCE
}

fn is_pinned(stories: &[Story], group: &AppearanceGroup) -> bool {
    iterate_group(stories, group).any(|mention| mention.is_pinned)
}

fn iterate_group<'a>(stories: &'a [Story], group: &AppearanceGroup) -> impl Iterator<Item = &'a StoryMention> {
    group.mentions.iter().map(|&(story_index, mention_index)| &stories[story_index].mentions[mention_index])
}

fn group_mentions(
    assignments: &PersonAssignments,
    linked_faces: &[Vec<Option<LinkedFace>>],
) -> BTreeMap<PersonId, PersonMentions> {
    let mut people: BTreeMap<_, PersonMentions> = BTreeMap::new();
    for (story_index, story_people) in assignments.iter().enumerate() {
        for (mention_index, &id) in story_people.iter().enumerate() {
            let person = people.entry(id).or_default();
            person.mentions.push((story_index, mention_index));
            if let Some(face) = &linked_faces[story_index][mention_index] {
                person.faces.push(AppearanceGroup::from_face(face, story_index, mention_index));
            }
        }
    }
    people
}
