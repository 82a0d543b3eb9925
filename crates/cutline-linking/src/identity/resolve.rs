//! Resolves one name against the gallery. The constants are heuristic.

use cutline_core::{NormalizedName, PersonId};

use super::{appearance::CLEARLY_DIFFERENT_SIMILARITY, spelling::are_equivalent};
use crate::{
    embedding::RawEmbedding,
    gallery::Gallery,
    story::{Story, StoryMention},
};

/// A face overrides a name's default person only above this recognition probability.
const MIN_RECOGNITION: f32 = 0.25;

/// Recognition probabilities are compared as integers, in thousandths.
const RECOGNITION_STEPS: f32 = 1e3;

/// A named face selects one of several namesakes only above this similarity to one of their exemplars.
const MIN_NAMESAKE_SIMILARITY: f32 = 0.3;

/// Returns the person whom `mention` means, or `None` for a new person.
///
/// `current_person` is its person so far. `recognized` lists people with the probability that one of the story's faces
/// is theirs.
pub fn resolve_mention(
    story: &Story,
    mention: &StoryMention,
    current_person: Option<PersonId>,
    gallery: &Gallery,
    recognized: &[(PersonId, f32)],
) -> Option<PersonId> {
    if mention.is_pinned {
        return mention.person;
    }
    let (name, default_person) = (&mention.name, gallery.get_default_person(&mention.name));
    // A stored mention changes its person only for a face. A namesake with one story is recognised in no other, and
    // must not become the default person for that reason.
    // A single word stays only among those who have no other name, so that it can follow a new default with a full name.
    let is_own_name = |person: &PersonId| gallery.people.get(person).is_some_and(|profile| profile.name == *name);
    let can_stay = |person: &PersonId| !name.is_single_word() || default_person.iter().chain([person]).all(is_own_name);
    let stored_person = current_person.filter(|person| mention.person.is_some() && can_stay(person));
    let is_recognized =
        |&(person, probability): &(_, f32)| Some(person) == stored_person && probability > MIN_RECOGNITION;
    if !name.is_single_word() && (mention.has_learned_link() || recognized.iter().any(is_recognized)) {
        return stored_person;
    }
    let find_erased =
        || find_erased_person(name, gallery).filter(|_| default_person.is_none() || !story.faces.is_empty());
    find_recognized_person(story, name, gallery, recognized)
        .or(stored_person)
        .or_else(find_erased)
        .or(default_person)
        .or_else(|| find_equivalent_person(name, gallery).filter(|&person| may_show(story, person, gallery)))
}

/// Returns the person whom an editor means by typing `name` for a face, in a story that mentions `mentioned_people`.
pub fn resolve_typed_name(
    name: &NormalizedName,
    face: Option<&RawEmbedding>,
    mentioned_people: &[PersonId],
    gallery: &Gallery,
) -> Option<PersonId> {
    let mentioned = mentioned_people.iter().copied().find(|&person| gallery.has_alias(person, name));
    (mentioned.or_else(|| find_namesake_by_face(name, face?, gallery)))
        .or_else(|| gallery.get_default_person(name))
        .or_else(|| find_equivalent_person(name, gallery))
}

/// Returns the person whom a file's region names. Unlike an editor, a file cannot tell anybody from an erased person.
pub fn resolve_region_name(name: &NormalizedName, face: Option<&RawEmbedding>, gallery: &Gallery) -> Option<PersonId> {
    (face.and_then(|face| find_namesake_by_face(name, face, gallery)))
        .or_else(|| find_erased_person(name, gallery))
        .or_else(|| resolve_typed_name(name, None, &[], gallery))
}

/// The faces decide between namesakes, and for a new or single-word name.
fn find_recognized_person(
    story: &Story,
    name: &NormalizedName,
    gallery: &Gallery,
    recognized: &[(PersonId, f32)],
) -> Option<PersonId> {
    let default_person = gallery.get_default_person(name);
    let is_named_separately = |person: PersonId| {
        let mut other_mentions = story.mentions.iter().filter(|other| other.name != *name);
        other_mentions.any(|other| gallery.get_default_person(&other.name) == Some(person))
    };
    let get_mention_count =
        |person: PersonId| gallery.people.get(&person).map_or(0.0, |profile| profile.history.mention_count);
    let is_possible_new_alias = |person: PersonId| {
        let Some(profile) = gallery.people.get(&person) else { return false };
        // The default person of a single word yields to a full name, or to a more frequent variant of the word.
        let overrides_default = |default_person: PersonId| {
            name.is_single_word()
                && (!profile.name.is_single_word() || get_mention_count(person) > get_mention_count(default_person))
        };
        default_person.is_none_or(overrides_default) && name.is_compatible_with(&profile.name)
    };
    let is_eligible = |person: PersonId| {
        default_person == Some(person)
            || ((is_possible_new_alias(person) || gallery.has_alias(person, name)) && !is_named_separately(person))
    };
    (recognized.iter())
        .filter(|&&(person, probability)| probability > MIN_RECOGNITION && is_eligible(person))
        // A person with a full name takes precedence over the placeholder for a surname.
        .max_by_key(|(person, probability)| {
            (!gallery.people[person].name.is_single_word(), (probability * RECOGNITION_STEPS) as u32)
        })
        .map(|&(person, _)| person)
}

/// Returns an erased person to whom a face of theirs would have resolved `name`. No face is left to compare, so any
/// such name must be taken for theirs.
fn find_erased_person(name: &NormalizedName, gallery: &Gallery) -> Option<PersonId> {
    let is_open = name.is_single_word() || gallery.get_default_person(name).is_none();
    let is_possible_alias = |alias: &NormalizedName| match name.is_single_word() {
        true => name.is_part_of(&NormalizedName::new(alias.last_word())),
        false => !alias.is_single_word() && name.is_compatible_with(alias),
    };
    let erased_people = || gallery.erased_people.iter().copied();
    let has_possible_alias =
        |person: &PersonId| is_open && gallery.people[person].aliases.iter().any(is_possible_alias);
    erased_people().find(|&person| gallery.has_alias(person, name)).or_else(|| erased_people().find(has_possible_alias))
}

fn find_equivalent_person(name: &NormalizedName, gallery: &Gallery) -> Option<PersonId> {
    let mut aliases = gallery.list_aliases_with_search_key(name).filter(|alias| are_equivalent(name, alias));
    aliases.find_map(|alias| gallery.get_default_person(&alias))
}

/// Whether the story's faces do not all clearly differ from the person's.
fn may_show(story: &Story, person: PersonId, gallery: &Gallery) -> bool {
    let embeddings = story.faces.iter().filter_map(|face| face.searchable_embedding());
    let similarities = embeddings.filter_map(|embedding| gallery.compare_face(person, embedding, Some(story.key)));
    similarities.reduce(f32::max).is_none_or(|similarity| similarity >= CLEARLY_DIFFERENT_SIMILARITY)
}

fn find_namesake_by_face(name: &NormalizedName, face: &RawEmbedding, gallery: &Gallery) -> Option<PersonId> {
    let embedding = gallery.center.apply(face);
    (gallery.get_namesakes(name))
        .filter_map(|person| Some((gallery.compare_face(person, &embedding, None)?, person)))
        .filter(|(similarity, _)| *similarity > MIN_NAMESAKE_SIMILARITY)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, person)| person)
}
