//! Recognises the photographer's name in a caption, from the bylines in the photo's metadata.

use itertools::Itertools;

use crate::text::{Token, TokenRange, TokenizedText, tokenize};

/// A byline and a name must share this many words. One word is not enough, because a subject can share a surname.
const MIN_SHARED_WORDS: usize = 2;

/// Returns a predicate for the names in `text` that one of `bylines` also has, in any order and with any additions.
///
/// A caption with a left-to-right list has none: the list states who is pictured, and each name takes a position.
pub fn build_byline_matcher<'a>(text: &'a TokenizedText, bylines: &[String]) -> impl Fn(&TokenRange) -> bool + use<'a> {
    let has_list = text.find_matches(&text.rules.list_marker, 0..text.len()).next().is_some();
    let bylines = bylines.iter().filter(|_| !has_list).map(|byline| list_words(&tokenize(byline, text.rules)));
    let bylines = bylines.collect_vec();
    move |name| {
        let words = list_words(&text.tokens[name.clone()]);
        bylines.iter().any(|byline| {
            let shared_count = words.iter().filter(|word| byline.contains(word)).count();
            shared_count >= MIN_SHARED_WORDS && (shared_count == words.len() || shared_count == byline.len())
        })
    }
}

fn list_words(tokens: &[Token]) -> Vec<String> {
    let words = tokens.iter().filter(|token| !token.is_punctuation() && !token.is_initial());
    words.map(|token| token.key.clone()).collect()
}
