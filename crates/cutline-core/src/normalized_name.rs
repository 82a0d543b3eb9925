//! Name normalisation, and the comparison of names that may belong to one person.

use std::sync::Arc;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

/// Suffixes that distinguish a parent from a child.
const GENERATIONAL_SUFFIXES: [&str; 5] = ["jr", "sr", "ii", "iii", "iv"];

/// Normalised names are database index keys, so their length is bounded. No real name comes near this.
const MAX_CHARS: usize = 256;

/// The minimum normalised Damerau-Levenshtein similarity of two whole names that are spelling variants.
const MIN_VARIANT_SIMILARITY: f64 = 0.85;

/// Whole names with more than one edit in this many bytes are rejected without computing that similarity.
const MIN_BYTES_PER_EDIT: usize = 6;

/// Shorter words must match exactly.
const MIN_FUZZY_WORD_BYTES: usize = 5;

/// Similar words may differ by one edit, plus one for each this many bytes.
const BYTES_PER_EXTRA_EDIT: usize = 8;

/// The maximum difference in length of similar words, in bytes.
const MAX_WORD_LENGTH_DIFFERENCE: usize = 2;

/// Given names with a common prefix of this many characters are forms of one name.
const MIN_COMMON_PREFIX_CHARS: usize = 3;

/// A name without case, accents or punctuation, with its words separated by single spaces.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NormalizedName(Arc<str>);

/// How well two names fit one person, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameMatch {
    None,
    /// Only the last word is shared: relatives, or a nickname.
    Surname,
    /// A short form, a typo or another transliteration.
    Variant,
    /// One full name is the other with more words, such as a middle name or a title.
    Extension,
}

impl NormalizedName {
    /// Normalises `name`. A name with no letter or digit is only trimmed.
    pub fn new(name: &str) -> Self {
        let mut folded = String::new();
        for character in name.nfkc().flat_map(char::to_lowercase) {
            match character {
                '\'' | '’' | 'ʼ' | '\u{ad}' | '\u{300}'..='\u{36f}' => {}
                // Only Latin letters are transliterated: in other scripts, different names would collide.
                '\u{c0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}' => folded.extend(deunicode::deunicode_char(character)),
                _ if character.is_alphanumeric() => folded.push(character),
                _ => folded.push(' '),
            }
        }
        let words = folded.chars().take(MAX_CHARS).collect::<String>().split_whitespace().join(" ");
        Self(if words.is_empty() { name.trim().into() } else { words.into() })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.0.split(' ')
    }

    pub fn last_word(&self) -> &str {
        self.words().next_back().unwrap_or_default()
    }

    fn first_word(&self) -> &str {
        self.words().next().unwrap_or_default()
    }

    /// Returns the form that searches compare, in which "Koehler" equals "Köhler".
    pub fn to_search_key(&self) -> String {
        self.0.replace("ae", "a").replace("oe", "o").replace("ue", "u")
    }

    /// A single word, such as a surname, can refer to several people.
    pub fn is_single_word(&self) -> bool {
        !self.0.contains(' ')
    }

    /// Whether every word of this name is similar to a word of `other`.
    pub fn is_part_of(&self, other: &Self) -> bool {
        self.words().all(|word| other.words().any(|other_word| are_similar_words(word, other_word)))
    }

    /// Whether both names could belong to one person. Only their faces can confirm it.
    pub fn is_compatible_with(&self, other: &Self) -> bool {
        self.compare(other) >= NameMatch::Variant
    }

    pub fn count_shared_words(&self, other: &Self) -> usize {
        self.words().filter(|word| other.words().contains(word)).count()
    }

    pub fn compare(&self, other: &Self) -> NameMatch {
        if self.differs_in(other, is_initial) || self.differs_in(other, is_generational_suffix) {
            return NameMatch::None;
        }
        let (shorter, longer) = if self.0.len() <= other.0.len() { (self, other) } else { (other, self) };
        let has_suffix = |name: &Self| name.words().any(is_generational_suffix);
        let is_contained = shorter.words().all(|word| longer.words().contains(&word));
        let (first_word, other_first_word) = (self.first_word(), other.first_word());

        if is_contained && !shorter.is_single_word() && has_suffix(self) == has_suffix(other) {
            NameMatch::Extension
        } else if shorter.is_part_of(longer) || are_spelling_variants(&self.0, &other.0) {
            NameMatch::Variant
        } else if !are_similar_words(self.last_word(), other.last_word()) {
            NameMatch::None
        } else if is_short_form(first_word, other_first_word) || is_short_form(other_first_word, first_word) {
            NameMatch::Variant
        } else {
            NameMatch::Surname
        }
    }

    /// Whether both names have a word after the first that satisfies `predicate`, and those words differ.
    fn differs_in(&self, other: &Self, predicate: fn(&str) -> bool) -> bool {
        let [own_word, other_word] = [self, other].map(|name| name.words().skip(1).find(|word| predicate(word)));
        own_word.is_some() && other_word.is_some() && own_word != other_word
    }
}

fn is_initial(word: &str) -> bool {
    word.len() == 1
}

fn is_generational_suffix(word: &str) -> bool {
    GENERATIONAL_SUFFIXES.contains(&word)
}

/// Whether two whole names are nearly equal, ignoring spaces.
fn are_spelling_variants(left: &str, right: &str) -> bool {
    estimate_min_edits(left, right) * MIN_BYTES_PER_EDIT <= left.len().max(right.len())
        && strsim::normalized_damerau_levenshtein(&left.replace(' ', ""), &right.replace(' ', ""))
            >= MIN_VARIANT_SIMILARITY
}

/// Whether two words are equal except for a typo or a difference in transliteration.
fn are_similar_words(left: &str, right: &str) -> bool {
    let shorter_length = left.len().min(right.len());
    let max_edits = 1 + shorter_length / BYTES_PER_EXTRA_EDIT;
    left == right
        || (shorter_length >= MIN_FUZZY_WORD_BYTES
            && left.len().abs_diff(right.len()) <= MAX_WORD_LENGTH_DIFFERENCE
            && estimate_min_edits(left, right) <= max_edits
            && strsim::osa_distance(left, right) <= max_edits)
}

/// Returns a fast lower bound on the edit distance, from the ASCII letters that only one of the strings has.
fn estimate_min_edits(left: &str, right: &str) -> usize {
    let [left, right] = [left, right].map(|text| {
        text.bytes().filter(u8::is_ascii_lowercase).fold(0_u32, |letters, letter| letters | 1 << (letter - b'a'))
    });
    (left & !right).count_ones().max((right & !left).count_ones()) as usize
}

/// Whether `short` can abbreviate `long`: "t" or "tom" for "thomas", "rudy" for "rudolph".
fn is_short_form(short: &str, long: &str) -> bool {
    let prefix_length = short.chars().zip(long.chars()).take_while(|(left, right)| left == right).count();
    let mut remaining = long.chars();
    prefix_length >= MIN_COMMON_PREFIX_CHARS
        || (prefix_length >= 1 && short.chars().all(|letter| remaining.contains(&letter)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_compatible(left: &str, right: &str) -> bool {
        NormalizedName::new(left).is_compatible_with(&NormalizedName::new(right))
    }

    #[test]
    fn case_accents_and_punctuation_are_removed() {
        for name in ["Ana Köhler", "ANA KÖHLER", "Ana Ko\u{308}hler", " ana  kohler."] {
            assert_eq!(NormalizedName::new(name).as_str(), "ana kohler");
        }
        assert_eq!(NormalizedName::new("Søren O’Weiß").as_str(), "soren oweiss");
    }

    #[test]
    fn search_key_equates_umlaut_and_digraph() {
        assert_eq!(NormalizedName::new("Koehler").to_search_key(), NormalizedName::new("Köhler").to_search_key());
    }

    #[test]
    fn non_latin_homophones_stay_distinct() {
        assert_ne!(NormalizedName::new("李明"), NormalizedName::new("黎明"));
    }

    #[test]
    fn transliterations_are_compatible() {
        assert!(are_compatible("Ana Koehler", "Ana Köhler"));
        assert!(are_compatible("Koehler", "Kohler"));
    }

    #[test]
    fn short_forms_are_compatible() {
        assert!(are_compatible("Lind", "Bo Lind"));
        assert!(are_compatible("Bo R. Lind", "Bo Lind"));
        assert!(are_compatible("Tom Lind", "Thomas Lind"));
    }

    #[test]
    fn different_given_names_or_surnames_are_incompatible() {
        assert!(!are_compatible("Bo Lind", "Mia Lind"));
        assert!(!are_compatible("Ana Voss", "Ana Lind"));
    }

    #[test]
    fn different_initials_or_suffixes_are_incompatible() {
        assert!(!are_compatible("Bo R. Lind", "Bo T. Lind"));
        assert!(!are_compatible("Bo Lind Jr.", "Bo Lind Sr."));
    }
}
