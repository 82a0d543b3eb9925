//! A name as searches compare it: word by word, each in all of its spellings.

use std::ops::Range;

use cutline_core::NormalizedName;
use itertools::{Itertools, iproduct};

const APOSTROPHES: [char; 3] = ['\'', '’', 'ʼ'];

/// Each letter, or the combining diaeresis, with its transliteration where accents are not available.
const DIGRAPHS: [(char, &str); 6] = [('ä', "ae"), ('ö', "oe"), ('ü', "ue"), ('ø', "oe"), ('å', "aa"), ('\u{308}', "e")];

/// An "e" among this many last letters is not part of a digraph: "Joe" is not "Jo", nor "Michael" "Michal".
const ENDING_CHARS: usize = 2;

/// Up to this many consecutive words can be written as one, as in "Vanderberg".
const MAX_JOINED_WORDS: usize = 3;

/// One edit makes a shorter word another word, as with initials, "Jr" and "Sr".
pub(super) const MIN_TYPO_WORD_CHARS: usize = 3;

#[derive(Debug)]
pub struct SearchName {
    pub(super) normalized: NormalizedName,
    pub(super) words: Vec<Word>,
    /// Every word, then every run of words.
    pub(super) spans: Vec<Span>,
    /// The index of the last word before any comma or bracket, as in "Voss, the president".
    pub(super) surname_index: usize,
}

#[derive(Debug)]
pub(super) struct Word {
    pub text: String,
    /// `text` and its transliterations.
    pub spellings: Vec<String>,
}

/// Consecutive words.
#[derive(Debug)]
pub(super) struct Span {
    pub word_indices: Range<usize>,
    /// The words without spaces. For one word, its spellings and any part after an apostrophe.
    pub forms: Vec<String>,
}

impl SearchName {
    pub fn new(text: &str) -> Self {
        let normalized = NormalizedName::new(text);
        let with_digraphs = DIGRAPHS.iter().fold(text.to_lowercase(), |text, (letter, to)| text.replace(*letter, to));
        let words = (normalized.words().zip(NormalizedName::new(&with_digraphs).words()))
            .filter(|(word, _)| !word.is_empty())
            .map(|(word, with_digraphs)| Word::new(word, with_digraphs))
            .collect_vec();
        let stems = text.split(APOSTROPHES).skip(1).map(NormalizedName::new).collect_vec();
        let stems = stems.iter().filter_map(|stem| stem.words().next()).filter(|stem| stem.len() > 1).collect_vec();
        let spans = iproduct!(1..=MAX_JOINED_WORDS, 0..words.len())
            .filter(|(length, start)| start + length <= words.len())
            .map(|(length, start)| Span::new(&words, start..start + length, &stems))
            .collect();
        let leading_part = NormalizedName::new(text.split([',', '(']).next().unwrap_or(text));
        Self { surname_index: leading_part.words().count() - 1, normalized, words, spans }
    }

    pub fn to_search_key(&self) -> String {
        self.normalized.to_search_key()
    }

    pub(super) fn is_single_word(&self) -> bool {
        self.words.len() == 1
    }
}

impl Word {
    fn new(text: &str, with_digraphs: &str) -> Self {
        let ending_start = text.char_indices().nth_back(ENDING_CHARS - 1).map_or(0, |(index, _)| index);
        let (start, ending) = text.split_at(ending_start);
        let without_digraphs = NormalizedName::new(start).to_search_key() + ending;
        let spellings = [text.into(), with_digraphs.into(), without_digraphs].into_iter().dedup().collect();
        Self { text: text.into(), spellings }
    }

    pub fn is_equivalent_to(&self, other: &Self) -> bool {
        self.spellings.iter().any(|spelling| other.spellings.contains(spelling))
    }
}

impl Span {
    /// `stems` are the parts of the name that follow an apostrophe, such as "brien".
    fn new(words: &[Word], word_indices: Range<usize>, stems: &[&str]) -> Self {
        let forms = match &words[word_indices.clone()] {
            [word] => {
                let own_stems = stems.iter().filter(|&stem| word.text.ends_with(stem)).map(|&stem| stem.into());
                word.spellings.iter().cloned().chain(own_stems).collect()
            }
            words => vec![words.iter().map(|word| word.text.as_str()).collect()],
        };
        Self { word_indices, forms }
    }
}

/// Whether one insertion, deletion, substitution or transposition at most turns one word into the other.
pub fn is_typo_of(left: &str, right: &str) -> bool {
    let [left_length, right_length] = [left, right].map(|word| word.chars().count());
    left_length.min(right_length) >= MIN_TYPO_WORD_CHARS
        && left_length.abs_diff(right_length) <= 1
        && strsim::osa_distance(left, right) <= 1
}
