//! Restores normal case to text in upper, lower or headline case. The NER model relies on capitalisation.

use super::tagger::NerTagger;
use crate::{
    gazetteer::{Gazetteer, find_known_names},
    text::{Token, TokenizedText, to_title_case},
};

/// An upper-case word with fewer characters is probably initials or an acronym, not evidence of upper-case text.
const MIN_ALL_CAPS_WORD_LENGTH: usize = 4;
const VOWELS: [char; 6] = ['a', 'e', 'i', 'o', 'u', 'y'];
const ROMAN_DIGITS: [char; 3] = ['i', 'v', 'x'];

/// Returns `text` with the most probable case for each token whose own case carries no information.
pub fn restore_case(text: TokenizedText, tagger: &NerTagger, gazetteer: &Gazetteer) -> TokenizedText {
    let caseless_mask = build_caseless_mask(&text);
    if !caseless_mask.contains(&true) {
        return text;
    }
    let is_caseless_word = |index: usize| caseless_mask[index] && !text.tokens[index].is_punctuation();
    let mut known_name_mask = vec![false; text.len()];
    for start in 0..text.len() {
        let longest_name = find_known_names(&text, start, is_caseless_word, gazetteer).next();
        if let Some(name) = longest_name.filter(|name| name.len() > 1) {
            known_name_mask[name].fill(true);
        }
    }

    let mut restored: Vec<Token> = Vec::new();
    for (index, token) in text.tokens.iter().enumerate() {
        let word = if !is_caseless_word(index) {
            token.text.clone()
        } else if known_name_mask[index] && !text.matches(index, &text.rules.name_particle) {
            to_title_case(&token.text)
        } else {
            predict_case(&text, index, &restored, tagger)
        };
        restored.push(Token::new(&word, token.span));
    }
    TokenizedText::new(restored, text.rules)
}

/// Returns, for each token, whether its case carries no information.
fn build_caseless_mask(text: &TokenizedText) -> Vec<bool> {
    let function_word = &text.rules.function_word;
    let is_all_lowercase = !text.tokens.iter().any(Token::is_capitalized);
    let mut mask = vec![is_all_lowercase; text.len()];

    // Upper case: "ANA VOSS SPEAKS", or a surname alone, as in "Ana VOSS".
    let has_no_lowercase =
        |token: &Token| !token.is_sentence_terminator() && !token.text.chars().any(char::is_lowercase);
    let mut start = 0;
    for chunk in text.tokens.chunk_by(|a, b| has_no_lowercase(a) && has_no_lowercase(b)) {
        let has_long_word =
            chunk.iter().any(|token| token.is_all_caps() && token.key.len() >= MIN_ALL_CAPS_WORD_LENGTH);
        let has_multiple_words = || chunk.iter().filter(|token| token.is_all_caps()).count() > 1;
        let is_surname = || start > 0 && text.is_capitalized(start - 1) && !text.matches(start - 1, function_word);
        if has_long_word && (has_multiple_words() || is_surname()) {
            mask[start..start + chunk.len()].fill(true);
        }
        start += chunk.len();
    }

    // Headline case: "Ana Voss Speaks At A Rally".
    let is_capitalized_function_word = |index: usize| {
        text.is_capitalized(index) && !text.tokens[index].is_all_caps() && text.matches(index, function_word)
    };
    for sentence in text.iter_sentences() {
        let has_lowercase_word =
            text.tokens[sentence.clone()].iter().any(|token| token.text.starts_with(char::is_lowercase));
        if !has_lowercase_word && sentence.clone().skip(1).any(is_capitalized_function_word) {
            mask[sentence].fill(true);
        }
    }
    mask
}

/// Returns the token at `index` in its most probable case. `restored` has the results for the tokens before it.
fn predict_case(text: &TokenizedText, index: usize, restored: &[Token], tagger: &NerTagger) -> String {
    let (token, rules) = (&text.tokens[index], text.rules);
    let is_function_word = text.matches(index, &rules.function_word) || text.matches(index, &rules.possessive);
    let is_acronym = (token.ascii.ends_with('.') && token.is_initial()) || !token.key.contains(VOWELS);
    let is_roman_numeral = || token.key.starts_with(ROMAN_DIGITS) && text.matches(index, &rules.generational_suffix);
    // A common word is a surname if it follows a first name: "Ana Baker".
    let is_surname = || {
        let follows_first_name =
            restored.last().is_some_and(|previous| previous.is_capitalized() && !tagger.is_common_word(&previous.text))
                && !(index > 1 && restored[index - 2].is_capitalized() && !text.matches(index - 2, &rules.title))
                && !text.matches(index - 1, &rules.title);
        follows_first_name && !text.matches(index, &rules.role) && !text.matches(index, &rules.verb)
    };
    let is_common_word = || tagger.is_common_word(&token.text) && !is_surname();

    if text.matches(index, &rules.honorific) || text.matches(index, &rules.calendar_word) {
        to_title_case(&token.text)
    } else if !is_function_word && (is_acronym || is_roman_numeral()) {
        token.text.to_uppercase()
    } else if !text.is_sentence_start(index) && (is_function_word || is_common_word()) {
        token.text.to_lowercase()
    } else if token.is_capitalized() && !token.is_all_caps() {
        token.text.clone()
    } else {
        to_title_case(&token.text)
    }
}
