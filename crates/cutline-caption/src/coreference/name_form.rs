//! Compares a short form of a name with a full one.

use crate::{language::LanguageRules, text::Token};

/// A word with fewer characters must match exactly.
const MIN_FUZZY_MATCH_LENGTH: usize = 4;

/// A name split into its words, initials and generational suffix.
#[derive(PartialEq)]
pub struct NameForm<'a> {
    /// In ASCII, with their original case.
    pub words: Vec<&'a str>,
    /// In lower case.
    initials: String,
    pub generational_suffix: Option<&'a str>,
}

impl<'a> NameForm<'a> {
    pub fn new(tokens: &'a [Token], rules: &LanguageRules) -> Self {
        let mut form = Self { words: Vec::new(), initials: String::new(), generational_suffix: None };
        for (index, token) in tokens.iter().enumerate().filter(|(_, token)| !token.is_punctuation()) {
            if index > 0 && index + 1 == tokens.len() && rules.generational_suffix.is_match(&token.ascii) {
                form.generational_suffix = Some(&token.key);
            } else if token.is_initial() {
                form.initials.push_str(&token.key);
            } else {
                // "el-Amin" must match "el Amin" and "Amin".
                form.words.extend(token.ascii.split('-'));
            }
        }
        form
    }

    pub fn count_parts(&self) -> usize {
        self.words.len() + self.initials.len() + usize::from(self.generational_suffix.is_some())
    }

    /// Returns whether either form is a short form of the other.
    pub fn is_compatible_with(&self, other: &NameForm) -> bool {
        self.is_short_form_of(other) || other.is_short_form_of(self)
    }

    /// Returns whether the two full names differ only by a typo in one word.
    pub fn is_misspelling_of(&self, other: &NameForm) -> bool {
        let mut differences =
            self.words.iter().zip(&other.words).filter(|(left, right)| !left.eq_ignore_ascii_case(right));
        self.words.len() > 1
            && self.words.len() == other.words.len()
            && self.generational_suffix == other.generational_suffix
            && differences.next().is_some_and(|(left, right)| is_typo(left, right) || is_typo(right, left))
            && differences.next().is_none()
    }

    /// Returns whether `full` has all the words of this form in order, with no conflicting initials or suffix.
    pub fn is_short_form_of(&self, full: &NameForm) -> bool {
        let shares_word = self.words.iter().any(|word| full.words.iter().any(|other| other.eq_ignore_ascii_case(word)));
        let initials_match = self.initials.is_empty()
            || self.initials == full.initials
            || (full.initials.is_empty()
                && full.words.first().is_some_and(|first| first.to_lowercase().starts_with(&self.initials)));
        // A typo is accepted only if another word confirms the name.
        let allows_typo = self.words.len() > 1 && self.count_parts() < full.count_parts();
        let mut remaining_words = full.words.iter();
        shares_word
            && initials_match
            && self.generational_suffix.is_none_or(|suffix| full.generational_suffix == Some(suffix))
            && self.words.iter().all(|word| {
                remaining_words.any(|other| other.eq_ignore_ascii_case(word) || (allows_typo && is_typo(word, other)))
            })
    }
}

/// Returns whether `word` is one edit away from `expected`.
fn is_typo(word: &str, expected: &str) -> bool {
    word.len() >= MIN_FUZZY_MATCH_LENGTH
        && word.len().abs_diff(expected.len()) <= 1
        && strsim::osa_distance(word, expected) == 1
}
