//! Decides which of a story's names an editor's decision is about. Every other name keeps its person.

use cutline_core::{NormalizedName, PersonId};

use super::{
    appearance::MIN_MEMBER_SIMILARITY,
    spelling::{differ_in_generation, is_correction},
};
use crate::{
    gallery::Gallery,
    story::{Decision, Story},
};

/// The person as whom a face is confirmed.
pub struct ConfirmedPerson {
    pub id: PersonId,
    pub name: NormalizedName,
    /// Only this story's caption has ever given the person's name: no editor, file or other story has.
    pub is_named_by_story: bool,
}

/// The mention to which a confirmed face links.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MentionMatch {
    /// The mention with this index means the person.
    Same(usize),
    /// The mention corrects the caption's earlier spelling, and its text becomes the person's name.
    Renamed(usize),
    /// As `Renamed`, but the corrected name is a known person's, so the face is theirs.
    Known(usize, PersonId),
}

/// Returns `None` if the caption does not name the person.
pub fn match_confirmed_face(
    story: &Story,
    face_index: usize,
    person: &ConfirmedPerson,
    gallery: &Gallery,
) -> Option<MentionMatch> {
    let is_free = |&index: &usize| story.faces.iter().all(|face| face.decision != Some(Decision::Confirmed(index)));
    let find_mention = |predicate: &dyn Fn(usize, &NormalizedName) -> bool| {
        (0..story.mentions.len()).filter(is_free).find(|&index| predicate(index, &story.mentions[index].name))
    };
    if let Some(index) = find_mention(&|_, name| *name == person.name) {
        return Some(MentionMatch::Same(index));
    }
    let is_available = |index: usize| !means_other_person(story, (index, face_index), person.id, gallery);
    let is_corrected =
        |index, name: &_| person.is_named_by_story && is_correction(&person.name, name) && is_available(index);
    if let Some(index) = find_mention(&is_corrected) {
        return Some(match gallery.get_default_person(&story.mentions[index].name) {
            Some(known) if known != person.id => MentionMatch::Known(index, known),
            _ => MentionMatch::Renamed(index),
        });
    }
    let is_alias = |index, name: &NormalizedName| {
        gallery.has_alias(person.id, name) && (!name.is_single_word() || is_available(index))
    };
    let is_variant = |index, name: &NormalizedName| {
        name.is_compatible_with(&person.name) && !differ_in_generation(name, &person.name) && is_available(index)
    };
    find_mention(&is_alias).or_else(|| find_mention(&is_variant)).map(MentionMatch::Same)
}

/// Whether the mention has another person than `person`, who has another of the story's faces, or has a full name and
/// is known not to have the confirmed face.
fn means_other_person(
    story: &Story,
    (mention_index, face_index): (usize, usize),
    person: PersonId,
    gallery: &Gallery,
) -> bool {
    let mention = &story.mentions[mention_index];
    let other = mention.person.or(gallery.get_default_person(&mention.name));
    let Some(other) = other.filter(|&other| other != person) else { return false };
    let is_other_face = |index: usize| {
        let similarity = gallery.compare_face(other, story.faces[index].searchable_embedding()?, Some(story.key))?;
        Some(similarity >= MIN_MEMBER_SIMILARITY)
    };
    (0..story.faces.len()).any(|index| index != face_index && is_other_face(index) == Some(true))
        || (!mention.name.is_single_word() && is_other_face(face_index) == Some(false))
}

/// Whether a mention goes with its face to the person whom a split creates under `new_name`. It does for a namesake.
/// Under an unrelated name, the face was wrongly linked, and the story still names the original person.
pub fn is_name_of_split_person(mention_name: &NormalizedName, new_name: &NormalizedName) -> bool {
    mention_name.is_compatible_with(new_name)
}

/// Whether `name` fits one of `aliases` better than any of `other_aliases`. When an undo separates two people, this
/// decides about the mentions that have arrived since the edit.
pub fn fits_better(name: &NormalizedName, aliases: &[NormalizedName], other_aliases: &[NormalizedName]) -> bool {
    let rank = |aliases: &[NormalizedName]| aliases.iter().map(|alias| (alias == name, name.compare(alias))).max();
    rank(aliases) > rank(other_aliases)
}
