//! How well an alias matches a typed name.

use itertools::iproduct;

use super::name::{SearchName, is_typo_of};

/// A name with fewer characters has no typos.
const MIN_CHARS_FOR_TYPO: usize = 4;

/// A longer name can have one typo for each this many characters.
const CHARS_PER_TYPO: usize = 5;

/// From worst to best. The examples are aliases for the name "Ana Voss", unless they give another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grade {
    /// The name has other words, which may be a title: "Ana Voss" for "President Voss".
    Surname { word_count: usize, has_no_typo: bool, is_last_word: bool },
    /// "Ana Vass"
    Misspelled,
    /// "Anabel Vossberg"
    Prefixes,
    /// One has all the words of the other: "Voss Ana", "Ana Voss Jr.", and "Ana Voss" for "President Ana Voss".
    WholeWords,
    /// "Ana Voss" for "Ana K. Voss".
    FewerMiddleNames,
    /// "Ana K. Voss"
    MoreMiddleNames,
    /// Only transliteration or spacing differs: "Köhler" for "Koehler", and "Ki-moon" for "Kimoon".
    Equivalent,
    /// Only case, accents or punctuation differ.
    Exact,
}

#[derive(Clone, Copy, PartialEq)]
enum WordMatch {
    Whole,
    Prefix,
    Typo,
}

impl WordMatch {
    fn applies_to(self, typed: &str, stored: &str) -> bool {
        match self {
            Self::Whole => typed == stored,
            Self::Prefix => stored.starts_with(typed),
            Self::Typo => is_typo_of(typed, stored),
        }
    }
}

/// For each word of a name and of an alias, how it matches a word of the other.
struct Alignment {
    name: Vec<Option<WordMatch>>,
    alias: Vec<Option<WordMatch>>,
}

impl Alignment {
    /// Pairs words in any order, each at most once, by the first of `kinds` that applies.
    fn new(name: &SearchName, alias: &SearchName, kinds: &[WordMatch]) -> Self {
        let mut alignment = Self { name: vec![None; name.words.len()], alias: vec![None; alias.words.len()] };
        for (&kind, typed, stored) in iproduct!(kinds, &name.spans, &alias.spans) {
            let name_words = &mut alignment.name[typed.word_indices.clone()];
            let alias_words = &mut alignment.alias[stored.word_indices.clone()];
            if (kind == WordMatch::Whole || name_words.len() + alias_words.len() == 2)
                && name_words.iter().chain(&*alias_words).all(Option::is_none)
                && iproduct!(&typed.forms, &stored.forms).any(|(typed, stored)| kind.applies_to(typed, stored))
            {
                name_words.fill(Some(kind));
                alias_words.fill(Some(kind));
            }
        }
        alignment
    }
}

fn is_complete(words: &[Option<WordMatch>]) -> bool {
    words.iter().all(Option::is_some)
}

/// Returns `None` if `alias` does not match `name`.
pub(super) fn grade_alias(name: &SearchName, alias: &SearchName) -> Option<Grade> {
    if name.normalized == alias.normalized {
        return Some(Grade::Exact);
    }
    if are_equivalent(name, alias) {
        return Some(Grade::Equivalent);
    }
    let whole = Alignment::new(name, alias, &[WordMatch::Whole]);
    let (has_name, has_alias) = (is_complete(&whole.name), is_complete(&whole.alias) && !alias.is_single_word());
    if has_name || has_alias {
        return Some(match (have_same_outer_words(name, alias), has_name) {
            (true, true) => Grade::MoreMiddleNames,
            (true, false) => Grade::FewerMiddleNames,
            (false, _) => Grade::WholeWords,
        });
    }
    if is_complete(&Alignment::new(name, alias, &[WordMatch::Whole, WordMatch::Prefix]).name) {
        return Some(Grade::Prefixes);
    }
    grade_inexact_alias(name, alias, &whole)
}

fn are_equivalent(name: &SearchName, alias: &SearchName) -> bool {
    let has_equivalent_words = name.words.len() == alias.words.len()
        && name.words.iter().zip(&alias.words).all(|(typed, stored)| typed.is_equivalent_to(stored));
    let [name_letters, alias_letters] = [name, alias].map(|name| name.normalized.words().flat_map(str::chars));
    has_equivalent_words || name_letters.eq(alias_letters)
}

fn have_same_outer_words(name: &SearchName, alias: &SearchName) -> bool {
    match (&name.words[..], &alias.words[..]) {
        ([first, .., last], [alias_first, .., alias_last]) => {
            first.is_equivalent_to(alias_first) && last.is_equivalent_to(alias_last)
        }
        _ => false,
    }
}

/// `whole` is the alignment without typos.
fn grade_inexact_alias(name: &SearchName, alias: &SearchName, whole: &Alignment) -> Option<Grade> {
    let fuzzy = Alignment::new(name, alias, &[WordMatch::Whole, WordMatch::Typo]);
    let matched_words = name.words.iter().zip(&fuzzy.name).filter(|(_, kind)| kind.is_some());
    let word_count = matched_words.clone().count();
    let char_count: usize = matched_words.map(|(word, _)| word.text.chars().count()).sum();
    let typo_count = fuzzy.name.iter().filter(|&&kind| kind == Some(WordMatch::Typo)).count();
    let is_legible = char_count >= MIN_CHARS_FOR_TYPO && typo_count <= (char_count / CHARS_PER_TYPO).max(1);

    if is_legible && is_complete(&fuzzy.name) {
        return Some(Grade::Misspelled);
    }
    if is_legible && word_count > 1 && fuzzy.alias.last()?.is_some() {
        return Some(Grade::Surname { word_count, has_no_typo: typo_count == 0, is_last_word: true });
    }
    // One word is little evidence, so it must be the surname, without a typo. Some cultures put the surname first.
    let surname = name.words.get(name.surname_index).filter(|word| word.text.len() > 1);
    let (is_first_word, is_last_word) = (whole.alias.first()?.is_some(), whole.alias.last()?.is_some());
    let has_surname = surname.is_some() && whole.name[name.surname_index].is_some() && (is_first_word || is_last_word);
    has_surname.then_some(Grade::Surname { word_count: 1, has_no_typo: true, is_last_word })
}
