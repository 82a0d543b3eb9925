//! A sequence of tokens that patterns can be matched against.

use std::ops::Range;

use itertools::Itertools;

use super::{token::Token, tokenizer::tokenize};
use crate::language::{LanguageRules, Pattern};

/// A range of token indices.
pub type TokenRange = Range<usize>;

/// The maximum length of the context on each side of a name. It bounds the matching cost per name.
pub const MAX_CONTEXT_TOKENS: usize = 40;

pub struct TokenizedText {
    pub rules: &'static LanguageRules,
    pub tokens: Vec<Token>,
    /// The ASCII form of each token, followed by a space.
    joined: String,
    /// The byte offset of each token in `joined`, and then the length of `joined`.
    offsets: Vec<usize>,
}

impl TokenizedText {
    pub fn new(tokens: Vec<Token>, rules: &'static LanguageRules) -> Self {
        let (mut joined, mut offsets) = (String::new(), vec![0]);
        for token in &tokens {
            joined.extend([&token.ascii, " "]);
            offsets.push(joined.len());
        }
        Self { rules, tokens, joined, offsets }
    }

    /// Tokenises `caption` and removes its credits, slugs and notes to editors.
    pub fn from_caption(caption: &str, rules: &'static LanguageRules) -> Self {
        Self::new(tokenize(caption, rules), rules).remove_credits()
    }

    /// Replaces each sequence of credit tokens and sentence terminators with one full stop.
    fn remove_credits(self) -> Self {
        let mut credit_mask = vec![false; self.len()];
        for credit in self.find_matches(&self.rules.credit, 0..self.len()) {
            // A match can start with the punctuation that ends the previous sentence.
            for index in credit.skip_while(|&index| matches!(self.get_ascii(index), "." | ")" | "\"")) {
                credit_mask[index] = true;
            }
        }
        let mut tokens: Vec<Token> = Vec::new();
        for (token, is_credit) in self.tokens.into_iter().zip(credit_mask) {
            if !is_credit && !token.is_sentence_terminator() {
                tokens.push(token);
            } else if tokens.last().is_some_and(|previous| !previous.is_sentence_terminator()) {
                tokens.push(Token::new(".", token.span));
            }
        }
        Self::new(tokens, self.rules)
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Returns the ASCII form of the token at `index`, or "" if `index` is out of bounds.
    pub fn get_ascii(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &token.ascii)
    }

    /// Returns whether the token at `index` exists and matches `pattern`.
    pub fn matches(&self, index: usize, pattern: &Pattern) -> bool {
        self.tokens.get(index).is_some_and(|token| pattern.is_match(&token.ascii))
    }

    /// Returns whether the token at `index` exists and is capitalised.
    pub fn is_capitalized(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(Token::is_capitalized)
    }

    pub fn is_verb(&self, index: usize) -> bool {
        !self.is_capitalized(index)
            && self.matches(index, &self.rules.verb)
            && !self.matches(index, &self.rules.verb_exception)
    }

    pub fn is_sentence_start(&self, index: usize) -> bool {
        index == 0 || self.tokens[index - 1].is_sentence_terminator()
    }

    /// Returns whether no space separates the token at `index`, which must be at least 1, from the previous token.
    pub fn is_adjacent_to_previous(&self, index: usize) -> bool {
        self.tokens[index - 1].is_adjacent_to(&self.tokens[index])
    }

    /// Returns the ASCII forms of the tokens in `range`, separated by single spaces.
    pub fn get_slice(&self, range: TokenRange) -> &str {
        self.joined[self.offsets[range.start]..self.offsets[range.end]].trim_end()
    }

    /// Returns up to [`MAX_CONTEXT_TOKENS`] tokens before `end`, within its sentence.
    pub fn get_range_before(&self, end: usize) -> TokenRange {
        let min_start = end.saturating_sub(MAX_CONTEXT_TOKENS);
        (min_start..=end).rfind(|&index| self.is_sentence_start(index)).unwrap_or(min_start)..end
    }

    /// Returns up to [`MAX_CONTEXT_TOKENS`] tokens from `start`, up to and excluding the sentence terminator.
    pub fn get_range_from(&self, start: usize) -> TokenRange {
        let max_end = self.len().min(start + MAX_CONTEXT_TOKENS);
        start..(start..max_end).find(|&index| self.tokens[index].is_sentence_terminator()).unwrap_or(max_end)
    }

    pub fn get_slice_before(&self, end: usize) -> &str {
        self.get_slice(self.get_range_before(end))
    }

    pub fn get_slice_from(&self, start: usize) -> &str {
        self.get_slice(self.get_range_from(start))
    }

    pub fn iter_sentences(&self) -> impl Iterator<Item = TokenRange> {
        let starts = (0..self.len()).filter(|&index| self.is_sentence_start(index));
        starts.chain([self.len()]).tuple_windows().map(|(start, end)| start..end)
    }

    /// Returns the matches of `pattern` within `range`.
    pub fn find_matches(&self, pattern: &Pattern, range: TokenRange) -> impl Iterator<Item = TokenRange> {
        let base_offset = self.offsets[range.start];
        let to_token_index = move |byte| self.offsets.partition_point(|&offset| offset < base_offset + byte);
        pattern
            .find_iter(self.get_slice(range))
            .map(move |bytes| to_token_index(bytes.start)..to_token_index(bytes.end))
    }

    /// Returns, for each token, whether it is part of a match of `pattern`.
    pub fn build_match_mask(&self, pattern: &Pattern) -> Vec<bool> {
        let mut mask = vec![false; self.len()];
        for range in self.find_matches(pattern, 0..self.len()) {
            mask[range].fill(true);
        }
        mask
    }
}
