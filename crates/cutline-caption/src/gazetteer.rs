//! Lookup of the names that the archive already has.

use crate::text::{TokenRange, TokenizedText, join_tokens};

/// The maximum length of a name that is looked up.
const MAX_LOOKUP_TOKENS: usize = 5;

/// Returns whether the archive has a person with the given name. It must ignore letter case.
pub type Gazetteer<'a> = dyn Fn(&str) -> bool + 'a;

/// Returns the names in `gazetteer` that begin at token `start`, longest first. Every token of a name satisfies
/// `is_name_part`.
pub fn find_known_names(
    text: &TokenizedText,
    start: usize,
    is_name_part: impl Fn(usize) -> bool,
    gazetteer: &Gazetteer,
) -> impl Iterator<Item = TokenRange> {
    let max_length = (start..text.len()).take(MAX_LOOKUP_TOKENS).take_while(|&index| is_name_part(index)).count();
    let candidates = (1..=max_length).rev().map(move |length| start..start + length);
    candidates.filter(move |range| gazetteer(&join_tokens(&text.tokens[range.clone()])))
}
