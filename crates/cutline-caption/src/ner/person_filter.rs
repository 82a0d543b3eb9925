//! Rejects names that refer to buildings, ships, storms, animals or works instead of people.

use super::tagger::NerTag;
use crate::text::{Token, TokenRange, TokenizedText};

/// The maximum number of title tokens that are skipped to find the context before a name.
const MAX_TITLE_TOKENS: usize = 3;
/// How far after a name a head noun such as "Building" is searched for.
const MAX_ENTITY_LOOKAHEAD_TOKENS: usize = 5;
/// How far on each side of a name the quotation marks of a work's title are searched for.
const MAX_WORK_TITLE_TOKENS: usize = 8;
/// The `person` probability from which a word such as "Hall" is a surname, in a two-token name with a location context.
const AMBIGUOUS_SURNAME_THRESHOLD: f32 = 0.9;

/// Returns whether `name` refers to a person. `tags` and `title_mask` have one element for each token of `text`.
pub fn is_person_name(text: &TokenizedText, tags: &[NerTag], title_mask: &[bool], name: &TokenRange) -> bool {
    let rules = text.rules;
    let title_indices = (0..name.start).rev().take(MAX_TITLE_TOKENS).take_while(|&index| title_mask[index]);
    let before = text.get_slice_before(title_indices.last().unwrap_or(name.start));
    let after = text.get_slice_from(name.end);
    !(text.tokens[name.clone()].iter().all(Token::is_initial)
        || rules.non_person_name.is_match(text.get_slice(name.clone()))
        || rules.non_person_contexts.iter().any(|context| context.is_match(before, after))
        || is_region(text, name)
        || is_in_entity_name(text, tags, name, before)
        || is_building_name(text, title_mask, name)
        || is_in_work_title(text, name))
}

/// Returns whether `name` is the abbreviated region in an address: "Seattle, Wa."
fn is_region(text: &TokenizedText, name: &TokenRange) -> bool {
    let follows_town = name.start > 1 && text.get_ascii(name.start - 1) == "," && text.is_capitalized(name.start - 2);
    name.len() == 1
        && follows_town
        && text.matches(name.start, &text.rules.region_abbreviation)
        && !text.rules.after_person.is_match(text.get_slice_from(name.end))
}

/// Returns whether `name` ends a full name plus a word such as "Hall", with no sign of a person around it.
fn is_building_name(text: &TokenizedText, title_mask: &[bool], name: &TokenRange) -> bool {
    let rules = text.rules;
    let is_proper_noun = |&index: &usize| text.is_capitalized(index) && !text.matches(index, &rules.function_word);
    let start = text.get_range_before(name.start).rev().take_while(is_proper_noun).last().unwrap_or(name.start);
    let is_introduced =
        (start.saturating_sub(1)..name.start).any(|index| title_mask[index] || text.matches(index, &rules.role));
    let is_followed_like_person = text.is_verb(name.end)
        || text.matches(name.end, &rules.conjunction)
        || rules.after_person.is_match(text.get_slice_from(name.end));
    (start..name.end).filter(|&index| !text.tokens[index].is_initial()).count() > 2
        && text.matches(name.end - 1, &rules.entity_noun_or_surname)
        && !text.is_sentence_start(start)
        && !is_introduced
        && !is_followed_like_person
}

/// Returns whether `name` is part of another entity's name: "Ana Voss Federal Building", "at Ana Voss Hall". `before`
/// is the context before `name`.
fn is_in_entity_name(text: &TokenizedText, tags: &[NerTag], name: &TokenRange, before: &str) -> bool {
    let rules = text.rules;
    let is_head_noun =
        |index| text.matches(index, &rules.entity_noun) || text.matches(index, &rules.entity_noun_or_surname);
    let is_followed_by_head_noun = (name.end..name.end + MAX_ENTITY_LOOKAHEAD_TOKENS)
        .take_while(|&index| text.is_capitalized(index) && !text.matches(index, &rules.calendar_word))
        .any(is_head_noun);
    let last_index = name.end - 1;
    let is_location = name.len() > 1 && is_head_noun(last_index) && rules.before_location.is_match(before);
    is_followed_by_head_noun
        || (is_location && (name.len() > 2 || tags[last_index].person < AMBIGUOUS_SURNAME_THRESHOLD))
}

/// Returns whether `name` is inside a short, capitalised quotation that is not an alias.
fn is_in_work_title(text: &TokenizedText, name: &TokenRange) -> bool {
    let rules = text.rules;
    let is_quote = |index: usize| matches!(text.get_ascii(index), "\"" | "'");
    let can_be_in_title = |index: usize| {
        text.is_capitalized(index)
            || text.tokens[index].is_punctuation()
            || text.matches(index, &rules.function_word)
            || text.matches(index, &rules.possessive)
    };
    let is_boundary = |&index: &usize| is_quote(index) || !can_be_in_title(index);
    let open_index = (0..name.start).rev().take(MAX_WORK_TITLE_TOKENS).find(is_boundary);
    let close_index = (name.end..text.len()).take(MAX_WORK_TITLE_TOKENS).find(is_boundary);
    let (Some(open_index), Some(close_index)) = (open_index, close_index) else { return false };
    is_quote(open_index)
        && is_quote(close_index)
        && text.is_adjacent_to_previous(open_index + 1)
        && text.is_adjacent_to_previous(close_index)
        && !rules.alias_marker.is_match(text.get_slice_before(open_index))
}
