//! The index queries that fetch the aliases which may match a name.

use cutline_core::NormalizedName;
use itertools::{Itertools, chain};

use super::name::{MIN_TYPO_WORD_CHARS, SearchName};

/// These bound the size of the queries. Earlier words are not looked up, nor are the typos of longer words.
const MAX_WORDS: usize = 12;
const MAX_TYPO_WORD_CHARS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum IndexTerm {
    /// A word of the alias or of its search key, several consecutive words, or the part after an apostrophe.
    Word(String),
    /// The start of such a word.
    Prefix(String),
    /// A word of the alias without one of its characters.
    Deletion(String),
}

/// An alias must have one term of each inner list.
pub type IndexQuery = Vec<Vec<IndexTerm>>;

impl SearchName {
    /// The queries for aliases that have the words of the name, or two of them, or words that start with them.
    pub fn list_index_queries(&self) -> Vec<IndexQuery> {
        let whole_words = self.build_query(|form| vec![IndexTerm::Word(form.into())]);
        let prefixes = self.build_query(|form| vec![IndexTerm::Prefix(form.into())]);
        chain(list_pair_queries(&whole_words), [whole_words, prefixes]).unique().collect()
    }

    /// The more costly queries for aliases that differ by typos, or have only the surname.
    pub fn list_fallback_queries(&self) -> Vec<IndexQuery> {
        let with_typos = self.build_query(list_typo_terms);
        let surname = (self.surname_index < self.words.len())
            .then(|| vec![self.list_forms(self.surname_index).map(IndexTerm::Word).collect()]);
        chain!(list_pair_queries(&with_typos), [with_typos], surname).unique().collect()
    }

    /// Requires, for each word, one of the terms of its forms.
    fn build_query(&self, list_terms: fn(&str) -> Vec<IndexTerm>) -> IndexQuery {
        (self.words.len().saturating_sub(MAX_WORDS)..self.words.len())
            .map(|index| self.list_forms(index).flat_map(|form| list_terms(&form)).unique().collect())
            .collect()
    }

    /// The forms of all spans that include the word at `word_index`, and their search keys.
    fn list_forms(&self, word_index: usize) -> impl Iterator<Item = String> {
        let spans = self.spans.iter().filter(move |span| span.word_indices.contains(&word_index));
        let forms = spans.flat_map(|span| &span.forms);
        forms.flat_map(|form| [form.clone(), NormalizedName::new(form).to_search_key()]).unique()
    }
}

/// For each word of `query`, a query for that word and any later one.
fn list_pair_queries(query: &IndexQuery) -> Vec<IndexQuery> {
    let list_later_terms = |index: usize| query[index..].iter().flatten().unique().cloned().collect();
    (1..query.len()).map(|index| vec![query[index - 1].clone(), list_later_terms(index)]).collect()
}

fn list_typo_terms(word: &str) -> Vec<IndexTerm> {
    if !(MIN_TYPO_WORD_CHARS..=MAX_TYPO_WORD_CHARS).contains(&word.chars().count()) {
        return vec![IndexTerm::Word(word.into())];
    }
    let forms = chain([word.into()], list_deletions(word));
    forms.flat_map(|form| [IndexTerm::Word(form.clone()), IndexTerm::Deletion(form)]).collect()
}

/// Returns `word` without each of its characters in turn. Words that are one edit apart share one of these, or one is
/// among those of the other.
fn list_deletions(word: &str) -> impl Iterator<Item = String> {
    word.char_indices().map(|(index, letter)| [&word[..index], &word[index + letter.len_utf8()..]].concat())
}
