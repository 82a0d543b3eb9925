//! A shallow parse of the noun phrases around names: their modifiers, and the lists that they form.

use itertools::Itertools;

use crate::text::{MAX_CONTEXT_TOKENS, Token, TokenRange, TokenizedText};

/// Replaces each other person in the context of a phrase. The patterns in the language files refer to it.
const PERSON_PLACEHOLDER: &str = "@";

/// A name with its premodifiers: "former Peru coach Ana Voss".
pub struct NounPhrase {
    pub name: TokenRange,
    /// The index of the first premodifier, or `name.start` if there is none.
    pub start: usize,
    /// Whether the name only identifies another person: "wife of Bo Lind", "Bo Lind's aide".
    pub is_dependent: bool,
}

/// The noun phrases of a caption. A *head* is a phrase that is not dependent.
pub struct Syntax<'a> {
    pub text: &'a TokenizedText,
    pub phrases: Vec<NounPhrase>,
    /// The indices of the heads in `phrases`.
    head_indices: Vec<usize>,
    /// For each token, whether it is part of a match of `cue_after`.
    cue_mask: Vec<bool>,
}

impl<'a> Syntax<'a> {
    /// Builds one phrase for each of `names`, which must be in order and must not overlap.
    pub fn new(text: &'a TokenizedText, names: &[TokenRange]) -> Self {
        let rules = text.rules;
        let cue_mask = text.build_match_mask(&rules.cue_after);
        let mut syntax = Self { text, phrases: Vec::new(), head_indices: Vec::new(), cue_mask };
        for name in names {
            let start = syntax.find_phrase_start(name.start);
            let is_dependent =
                syntax.is_possessive(name.end) || rules.before_dependent.is_match(text.get_slice_before(start));
            for nested in syntax.phrases.iter_mut().rev().take_while(|phrase| phrase.name.start >= start) {
                nested.is_dependent = true;
            }
            syntax.phrases.push(NounPhrase { name: name.clone(), start, is_dependent });
        }
        syntax.head_indices = syntax.phrases.iter().positions(|phrase| !phrase.is_dependent).collect();
        syntax
    }

    fn is_possessive(&self, index: usize) -> bool {
        self.text.matches(index, &self.text.rules.possessive) || self.is_possessive_apostrophe(index)
    }

    /// Returns whether the token at `index` is a possessive without an "s": "Voss' aide".
    fn is_possessive_apostrophe(&self, index: usize) -> bool {
        let text = self.text;
        text.get_ascii(index) == "'"
            && index > 0
            && text.get_ascii(index - 1).ends_with('s')
            && text.is_adjacent_to_previous(index)
    }

    fn find_phrase_start(&self, name_start: usize) -> usize {
        let preceding = self.text.get_range_before(name_start).rev();
        preceding.take_while(|&index| self.is_premodifier(index, name_start)).last().unwrap_or(name_start)
    }

    /// Returns whether the token at `index` modifies the name at `name_start`, given that the tokens between them do.
    /// `self.phrases` must end with the phrase before that name.
    fn is_premodifier(&self, index: usize, name_start: usize) -> bool {
        let (text, rules) = (self.text, self.text.rules);
        let previous_name_end = self.phrases.last().map(|phrase| phrase.name.end);
        let follows_name = previous_name_end == Some(index);
        if previous_name_end == Some(index + 1) {
            // "Voss's aide Bo Lind", "Voss aide Bo Lind".
            return self.is_possessive(index + 1) || text.matches(index + 1, &rules.role);
        }
        if text.tokens[index].is_punctuation() {
            let is_hyphen = index > 0 && text.get_ascii(index) == "-" && text.is_adjacent_to_previous(index);
            // "his wife, Jane".
            let is_appositive_comma =
                index > 0 && text.get_ascii(index) == "," && text.matches(index - 1, &rules.role) && !follows_name;
            return is_hyphen || (is_appositive_comma && !self.cue_mask[index]) || self.is_possessive_apostrophe(index);
        }
        let is_of = text.matches(index, &rules.of_preposition);
        if is_of || text.matches(index, &rules.conjunction) {
            if index == 0 || index + 1 == name_start || follows_name {
                return false;
            }
            let follows_title = text.matches(index - 1, &rules.title);
            if !is_of {
                // "Chairman and CEO Ana Voss".
                return follows_title;
            }
            // "Secretary of State Ana Voss".
            let follows_proper_noun = text.is_capitalized(index - 1) && !text.is_sentence_start(index - 1);
            return (follows_title || follows_proper_noun) && !text.matches(index + 1, &rules.title);
        }
        let is_function_word = text.matches(index, &rules.function_word) && !text.tokens[index].is_all_caps();
        !self.cue_mask[index]
            && (text.matches(index, &rules.article)
                || text.matches(index, &rules.possessive)
                || !(is_function_word || text.is_verb(index)))
    }

    /// Splits `range` at commas, colons and semicolons, and before conjunctions. Returns the token indices of each
    /// segment, without cues and bracketed text. There is always at least one segment.
    fn split_segments(&self, range: TokenRange) -> Vec<Vec<usize>> {
        let (mut segments, mut is_in_brackets) = (vec![Vec::new()], false);
        for index in range {
            match self.text.get_ascii(index) {
                "(" | "[" => is_in_brackets = true,
                ")" | "]" => is_in_brackets = false,
                _ if is_in_brackets => {}
                "," | ";" | ":" => segments.push(Vec::new()),
                _ if self.cue_mask[index] => {}
                _ if self.text.matches(index, &self.text.rules.conjunction) => segments.push(vec![index]),
                _ => segments.last_mut().expect("there is at least one segment").push(index),
            }
        }
        segments
    }

    /// Returns whether `range`, which follows a name, has only modifiers of it: "of Peru, 34, the team's captain".
    pub fn has_only_postmodifiers(&self, range: TokenRange) -> bool {
        let (text, rules) = (self.text, self.text.rules);
        if range.len() > MAX_CONTEXT_TOKENS || text.tokens[range.clone()].iter().any(Token::is_sentence_terminator) {
            return false;
        }
        let can_start_modifier = |index: usize| {
            let modifier_classes = [&rules.article, &rules.of_preposition, &rules.verb_exception];
            modifier_classes.into_iter().any(|pattern| text.matches(index, pattern))
                || !(text.is_verb(index) || (text.matches(index, &rules.function_word) && !text.is_capitalized(index)))
        };
        let is_modifier = |segment: &Vec<usize>| {
            let first_word = segment.iter().copied().find(|&index| !text.matches(index, &rules.conjunction));
            first_word.is_none_or(can_start_modifier)
        };
        let segments = self.split_segments(range);
        let attached_text = segments[0].iter().map(|&index| text.get_ascii(index)).join(" ");
        (attached_text.is_empty() || rules.attached_modifier.is_match(&attached_text))
            && segments[1..].iter().all(is_modifier)
    }

    /// Returns whether `range` has a conjunction outside brackets and cues.
    pub fn has_conjunction(&self, range: TokenRange) -> bool {
        self.split_segments(range).iter().flatten().any(|&index| self.text.matches(index, &self.text.rules.conjunction))
    }

    /// Returns the phrase indices of the heads whose names end at or before `token_index`, nearest first.
    pub fn iter_heads_before(&self, token_index: usize) -> impl ExactSizeIterator<Item = usize> {
        let end = self.head_indices.partition_point(|&index| self.phrases[index].name.end <= token_index);
        self.head_indices[..end].iter().rev().copied()
    }

    /// Returns the phrase indices of the heads whose names start at or after `token_index`, nearest first.
    pub fn iter_heads_from(&self, token_index: usize) -> impl Iterator<Item = usize> {
        let start = self.head_indices.partition_point(|&index| self.phrases[index].name.start < token_index);
        self.head_indices[start..].iter().copied()
    }

    /// Returns the tokens between the phrases at `first_index` and `second_index`.
    pub fn get_gap(&self, first_index: usize, second_index: usize) -> TokenRange {
        let start = self.phrases[first_index].name.end;
        start..self.phrases[second_index].start.max(start)
    }

    /// If the phrase at `phrase_index` continues a list, returns the index of the list's previous phrase.
    pub fn find_list_predecessor(&self, phrase_index: usize) -> Option<usize> {
        let (text, phrase) = (self.text, &self.phrases[phrase_index]);
        let previous_index = self.iter_heads_before(phrase.name.start).next()?;
        let gap = self.get_gap(previous_index, phrase_index);
        let is_separator = |segment: &Vec<usize>| {
            segment.iter().all(|&index| !text.is_verb(index) && !text.matches(index, &text.rules.of_preposition))
        };
        let is_list =
            self.has_only_postmodifiers(gap.clone()) && self.split_segments(gap).last().is_some_and(is_separator);
        (is_list && !phrase.is_dependent).then_some(previous_index)
    }

    /// Returns the parts of the sentence before and after the phrase at `phrase_index`, for matching context patterns.
    pub fn build_context(&self, phrase_index: usize) -> (String, String) {
        let phrase = &self.phrases[phrase_index];
        let (before, after) = (self.text.get_range_before(phrase.start), self.text.get_range_from(phrase.name.end));
        (self.simplify_range(before), self.simplify_range(after))
    }

    /// Joins the tokens in `range` without cues and parentheses, and with [`PERSON_PLACEHOLDER`] for each phrase.
    fn simplify_range(&self, range: TokenRange) -> String {
        let (mut parts, mut is_in_parentheses) = (Vec::new(), false);
        for index in range.clone() {
            let phrase_index = self.phrases.partition_point(|phrase| phrase.name.end <= index);
            let enclosing_phrase =
                self.phrases.get(phrase_index).filter(|phrase| phrase.start <= index && phrase.name.end <= range.end);
            match (self.text.get_ascii(index), enclosing_phrase) {
                ("(", _) => is_in_parentheses = true,
                (")", _) => is_in_parentheses = false,
                _ if is_in_parentheses || self.cue_mask[index] => {}
                (_, Some(phrase)) if phrase.start >= range.start || phrase.name.contains(&index) => {
                    parts.extend((index + 1 == phrase.name.end).then_some(PERSON_PLACEHOLDER));
                }
                _ if self.is_possessive_apostrophe(index) => parts.push("'s"),
                (ascii, _) => parts.push(ascii),
            }
        }
        parts.join(" ")
    }
}
