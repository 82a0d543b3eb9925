//! Expands the NER model's per-token tags into whole names, without titles.

use std::collections::HashSet;

use super::{person_filter::is_person_name, tagger::NerTag};
use crate::{
    gazetteer::{Gazetteer, find_known_names},
    text::{TokenRange, TokenizedText},
};

/// The maximum length of a name, including initials and particles.
const MAX_NAME_TOKENS: usize = 8;
/// The maximum number of consecutive particles, as in "van der".
const MAX_PARTICLE_TOKENS: usize = 3;
const MAX_NICKNAME_TOKENS: usize = 3;
/// How far before a seed token the start of its name is searched for, to test for a location.
const MAX_SEED_LOOKBACK_TOKENS: usize = 3;

// The constants below are thresholds on the NER model's probabilities. They are set, not fitted: the more evidence the
// context gives, the less the model has to give.

/// The decision threshold where the context gives no evidence.
const TAG_THRESHOLD: f32 = 0.5;
/// `person`, for an uncommon word after an honorific to be a seed.
const SEED_AFTER_HONORIFIC_THRESHOLD: f32 = 0.005;
/// `person`, for a token before a match of `after_person` to be a seed.
const SEED_IN_PERSON_CONTEXT_THRESHOLD: f32 = 0.02;
/// `person`, for a common word to be appended to a partial name.
const APPEND_TO_PARTIAL_NAME_THRESHOLD: f32 = 0.05;
/// `person`, for any word to be appended to a full name.
const APPEND_TO_FULL_NAME_THRESHOLD: f32 = 0.2;
/// `person`, for any word to be prepended to a surname.
const PREPEND_TO_SURNAME_THRESHOLD: f32 = 0.1;
/// `person`, for any word to be prepended to a full name.
const PREPEND_TO_FULL_NAME_THRESHOLD: f32 = 0.3;
/// `person`, for a lower-case particle to be prepended.
const PREPEND_PARTICLE_THRESHOLD: f32 = 0.3;
/// `other_entity`, from which an uncommon word is not prepended to a surname.
const PREPEND_OTHER_ENTITY_THRESHOLD: f32 = 0.8;
/// `person_start`, for a token directly after a full name to start another name.
const NEW_NAME_THRESHOLD: f32 = 0.9;

/// `person`, from which a name is not in doubt.
const CERTAIN_NAME_THRESHOLD: f32 = 0.9;

pub struct FoundName {
    pub tokens: TokenRange,
    /// The probability that the tokens name a person.
    pub confidence: f32,
}

/// Returns the names of people, in order. `tags` has the tag of each token of `text`.
pub fn find_names(text: &TokenizedText, tags: Vec<NerTag>, gazetteer: &Gazetteer) -> Vec<FoundName> {
    let mut finder = NameFinder { text, tags, title_mask: text.build_match_mask(&text.rules.title) };
    finder.tag_known_names(gazetteer);
    finder.tag_repeated_tokens();

    let (mut names, mut previous_name_end, mut index) = (Vec::new(), 0, 0);
    while index < text.len() {
        if !finder.is_seed(index) {
            index += 1;
            continue;
        }
        let name = finder.expand_seed(index, previous_name_end);
        (previous_name_end, index) = (name.end, name.end);
        if is_person_name(text, &finder.tags, &finder.title_mask, &name) {
            names.push(FoundName { confidence: finder.estimate_confidence(&name), tokens: name });
        }
    }
    names
}

struct NameFinder<'a> {
    text: &'a TokenizedText,
    tags: Vec<NerTag>,
    /// For each token, whether it is part of a title.
    title_mask: Vec<bool>,
}

impl NameFinder<'_> {
    /// Tags the names in `gazetteer` that the model missed.
    fn tag_known_names(&mut self, gazetteer: &Gazetteer) {
        let (text, rules) = (self.text, self.text.rules);
        let is_name_part = |index: usize| text.is_capitalized(index) || text.matches(index, &rules.name_particle);
        for start in (0..text.len()).filter(|&index| text.is_capitalized(index)) {
            let is_title = self.title_mask[start] && !text.matches(start, &rules.title_or_surname);
            let is_missed = |name: &TokenRange| self.tags[name.clone()].iter().any(|tag| tag.person < TAG_THRESHOLD);
            // A town or a company can have a person's name, and a single token needs support from its context.
            let is_person = |name: &TokenRange| {
                let is_location = rules.before_location.is_match(text.get_slice_before(start));
                let is_other_entity = self.tags[start].other_entity > TAG_THRESHOLD
                    && (is_location || text.matches(name.end, &rules.role));
                !is_other_entity && (name.len() > 1 || rules.after_person.is_match(text.get_slice_from(name.end)))
            };
            let missed_name = find_known_names(text, start, is_name_part, gazetteer)
                .find(|name| !is_title && is_missed(name) && is_person(name));
            if let Some(name) = missed_name {
                self.tags[name.clone()].fill(NerTag { person: 1.0, ..NerTag::default() });
                self.title_mask[name].fill(false);
            }
        }
    }

    /// Tags each standalone token that is part of a name elsewhere in the caption. The model often tags a surname by
    /// itself as a location.
    fn tag_repeated_tokens(&mut self) {
        let text = self.text;
        let name_words: HashSet<_> = (0..text.len())
            .filter(|&index| self.is_tagged_person(index) && self.can_be_in_name(index))
            .map(|index| &text.tokens[index].text)
            .collect();
        for index in (0..text.len()).filter(|&index| name_words.contains(&text.tokens[index].text)) {
            let is_standalone = !text.is_capitalized(index + 1)
                && (index == 0 || !text.is_capitalized(index - 1) || self.title_mask[index - 1]);
            if is_standalone && !self.has_location_context(index) {
                self.tags[index].person = 1.0;
            }
        }
    }

    /// A title, a role or a context such as an age removes the model's doubt.
    fn estimate_confidence(&self, name: &TokenRange) -> f32 {
        let text = self.text;
        let is_introduced = name
            .start
            .checked_sub(1)
            .is_some_and(|index| self.title_mask[index] || text.matches(index, &text.rules.role));
        if is_introduced || text.rules.after_person.is_match(text.get_slice_from(name.end)) {
            return 1.0;
        }
        let probabilities =
            name.clone().filter(|&index| text.is_capitalized(index)).map(|index| self.tags[index].person);
        let (sum, count) = probabilities.fold((0.0, 0.0), |(sum, count), probability| (sum + probability, count + 1.0));
        (sum / count / CERTAIN_NAME_THRESHOLD).min(1.0)
    }

    fn is_tagged_person(&self, index: usize) -> bool {
        self.tags[index].person > TAG_THRESHOLD
    }

    /// Returns whether the tokens before `index` suggest a location: "in Voss", "Bergen, Voss".
    fn has_location_context(&self, index: usize) -> bool {
        let text = self.text;
        let is_in_address =
            index > 1 && text.get_ascii(index - 1) == "," && self.tags[index - 2].other_entity > TAG_THRESHOLD;
        is_in_address || text.rules.before_location.is_match(text.get_slice_before(index))
    }

    fn can_be_in_name(&self, index: usize) -> bool {
        let (text, rules) = (self.text, self.text.rules);
        if !text.is_capitalized(index) || text.matches(index, &rules.non_name_token) {
            return false;
        }
        if self.title_mask[index] {
            return self.is_title_used_as_surname(index);
        }
        let is_closed_class = text.matches(index, &rules.calendar_word)
            || (text.matches(index, &rules.function_word) && !text.tokens[index].is_initial());
        !is_closed_class || self.is_tagged_person(index)
    }

    /// Returns true for "King" in "Ana King", and false in "Zulu King Bo".
    fn is_title_used_as_surname(&self, index: usize) -> bool {
        let (text, rules) = (self.text, self.text.rules);
        let ends_name = !text.is_capitalized(index + 1)
            || text.matches(index + 1, &rules.generational_suffix)
            || text.matches(index + 1, &rules.calendar_word);
        let follows_name_or_honorific =
            index > 0 && (self.is_tagged_person(index - 1) || text.matches(index - 1, &rules.honorific));
        ends_name && follows_name_or_honorific && text.matches(index, &rules.title_or_surname)
    }

    /// Returns whether the tag and the context of the token at `index` are enough evidence of a name.
    fn is_seed(&self, index: usize) -> bool {
        let (text, tag) = (self.text, self.tags[index]);
        if !self.can_be_in_name(index) {
            return false;
        }
        let follows_honorific =
            index > 0 && self.title_mask[index - 1] && text.matches(index - 1, &text.rules.honorific);
        let has_person_context = || {
            let lookback = (index.saturating_sub(MAX_SEED_LOOKBACK_TOKENS)..index).rev();
            let name_start = lookback.take_while(|&earlier| self.can_be_in_name(earlier)).last().unwrap_or(index);
            !self.has_location_context(name_start) && text.rules.after_person.is_match(text.get_slice_from(index + 1))
        };
        self.is_tagged_person(index)
            || (follows_honorific && !tag.is_common_word && tag.person > SEED_AFTER_HONORIFIC_THRESHOLD)
            || (tag.person > SEED_IN_PERSON_CONTEXT_THRESHOLD && has_person_context())
    }

    /// Returns the whole name that contains `seed_index` and starts at or after `min_start`.
    fn expand_seed(&self, seed_index: usize, min_start: usize) -> TokenRange {
        let mut name = seed_index..seed_index + 1;
        while let Some(end) = self.find_next_part_end(&name).filter(|end| end - name.start <= MAX_NAME_TOKENS) {
            name.end = end;
        }
        while name.start > min_start && name.len() < MAX_NAME_TOKENS && self.can_extend_left(&name) {
            name.start -= 1;
        }
        name
    }

    /// Returns the end of the suffix, nickname or word that continues `name`, or `None` if `name` is complete.
    fn find_next_part_end(&self, name: &TokenRange) -> Option<usize> {
        let (text, rules, next) = (self.text, self.text.rules, name.end);
        let is_full_name = name.len() > 1 && !text.tokens[next - 1].is_initial();
        if is_full_name && text.matches(next - 1, &rules.generational_suffix) {
            return None;
        }
        // After a comma, a single letter is not a suffix: "Bo Lind, I think".
        let suffix_index = next + usize::from(text.get_ascii(next) == ",");
        if text.matches(suffix_index, &rules.generational_suffix)
            && (suffix_index == next || text.tokens[suffix_index].key.len() > 1)
        {
            return Some(suffix_index + 1);
        }
        if let Some(nickname_end) = self.find_nickname_end(next) {
            return self.can_be_in_name(nickname_end).then_some(nickname_end + 1);
        }

        if self.is_accent_apostrophe(name) {
            return Some(next + 2);
        }

        let is_particle = |&index: &usize| !text.is_capitalized(index) && text.matches(index, &rules.name_particle);
        let particle_count = (next..next + MAX_PARTICLE_TOKENS).take_while(is_particle).count();
        let word_index = next + particle_count;
        if !self.can_be_in_name(word_index) {
            return None;
        }
        let tag = self.tags[word_index];
        let starts_another_name = is_full_name
            && particle_count == 0
            && tag.person_start > NEW_NAME_THRESHOLD
            && self.tags.get(word_index + 1).is_some_and(|tag| tag.person - tag.person_start > TAG_THRESHOLD);
        let is_name_part = if is_full_name {
            tag.person > APPEND_TO_FULL_NAME_THRESHOLD
                || (!tag.is_common_word && (tag.other_entity < TAG_THRESHOLD || particle_count > 0))
        } else {
            tag.person > APPEND_TO_PARTIAL_NAME_THRESHOLD || !tag.is_common_word
        };
        (is_name_part && !starts_another_name && !text.matches(word_index, &rules.entity_noun))
            .then_some(word_index + 1)
    }

    /// Returns whether an apostrophe that stands for an accent, and then a surname, follow `name`: "Andre' Voss".
    fn is_accent_apostrophe(&self, name: &TokenRange) -> bool {
        let text = self.text;
        name.len() == 1
            && text.get_ascii(name.end) == "'"
            && text.is_adjacent_to_previous(name.end)
            && text.get_ascii(name.start).ends_with(['a', 'e', 'i', 'o', 'u'])
            && !text.get_slice_before(name.start).ends_with('\'')
            && self.can_be_in_name(name.end + 1)
    }

    /// If a nickname in quotation marks or parentheses opens at `open_index`, returns the index after its closing mark.
    fn find_nickname_end(&self, open_index: usize) -> Option<usize> {
        let text = self.text;
        let closing_mark = match text.get_ascii(open_index) {
            "(" => ")",
            quote @ ("\"" | "'") if !text.is_adjacent_to_previous(open_index) => quote,
            _ => return None,
        };
        let start = open_index + 1;
        let close_index = (start..=start + MAX_NICKNAME_TOKENS).find(|&index| !text.is_capitalized(index))?;
        // Parentheses more often contain a cue or a party: "(L)", "(Centre)".
        let is_nickname = close_index > start
            && (closing_mark != ")" || (!text.tokens[start].is_all_caps() && self.is_tagged_person(start)));
        (is_nickname && text.get_ascii(close_index) == closing_mark).then_some(close_index + 1)
    }

    /// Returns whether the token before `name` is a part of it that was not a seed.
    fn can_extend_left(&self, name: &TokenRange) -> bool {
        let (text, rules, index) = (self.text, self.text.rules, name.start - 1);
        let tag = self.tags[index];
        if !text.is_capitalized(index) {
            let follows_title = index > 0 && self.title_mask[index - 1];
            return text.matches(index, &rules.name_particle)
                && (tag.person > PREPEND_PARTICLE_THRESHOLD || follows_title);
        }
        let lacks_first_name =
            name.len() == 1 || text.tokens[name.start].is_initial() || !text.is_capitalized(name.start);
        let follows_honorific = index > 0 && text.matches(index - 1, &rules.honorific);
        let is_name_part = if lacks_first_name {
            tag.person > PREPEND_TO_SURNAME_THRESHOLD
                || (!tag.is_common_word && (tag.other_entity < PREPEND_OTHER_ENTITY_THRESHOLD || follows_honorific))
        } else {
            tag.person > PREPEND_TO_FULL_NAME_THRESHOLD || (!tag.is_common_word && follows_honorific)
        };
        is_name_part && !self.title_mask[index] && self.can_be_in_name(index) && !text.matches(index, &rules.role)
    }
}
