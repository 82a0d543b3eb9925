//! Grammatical gender, as the caption's own words imply it.

use crate::{syntax::NounPhrase, text::TokenizedText};

/// How many premodifiers before a name can imply its gender.
const MAX_LOOKBACK_TOKENS: usize = 2;

/// An index into the language's `genders`.
#[derive(Clone, Copy, PartialEq)]
pub struct Gender(usize);

impl Gender {
    /// Returns the gender that the nearest premodifier of `phrase` implies: "Mrs.", "his wife".
    pub fn from_premodifiers(text: &TokenizedText, phrase: &NounPhrase) -> Option<Self> {
        (phrase.start..phrase.name.start)
            .rev()
            .take(MAX_LOOKBACK_TOKENS)
            .find_map(|index| text.rules.genders.iter().position(|rule| text.matches(index, &rule.noun)))
            .map(Self)
    }

    /// Returns the gender of the token at `index`, or `None` if it is not a gendered pronoun.
    pub fn from_pronoun(text: &TokenizedText, index: usize) -> Option<Self> {
        text.rules.genders.iter().position(|rule| text.matches(index, &rule.pronoun)).map(Self)
    }
}
