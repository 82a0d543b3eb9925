//! Comparisons of names that identity needs beyond `NormalizedName::compare`. The constants are heuristic.

use cutline_core::{NameMatch, NormalizedName};
use itertools::{EitherOrBoth, Itertools};

/// In a shorter word, "ue" or "oe" is rarely an umlaut: "Xue" is not "Xu", and "Joe" is not "Jo".
const MIN_UMLAUT_WORD_BYTES: usize = 5;

/// The minimum normalised Damerau-Levenshtein similarity of a name and its correction.
const MIN_CORRECTION_SIMILARITY: f64 = 0.7;

/// Whether the names differ only in how an umlaut is written: "Köhler", "Kohler" and "Koehler".
pub fn are_equivalent(left: &NormalizedName, right: &NormalizedName) -> bool {
    let is_equivalent_word = |words| matches!(words, EitherOrBoth::<&str>::Both(a, b) if a == b || a.len().max(b.len()) >= MIN_UMLAUT_WORD_BYTES);
    left != right
        && left.words().zip_longest(right.words()).all(is_equivalent_word)
        && left.to_search_key() == right.to_search_key()
}

/// Whether one name could be the other with its typos corrected.
pub fn is_correction(left: &NormalizedName, right: &NormalizedName) -> bool {
    left != right && strsim::normalized_damerau_levenshtein(left.as_str(), right.as_str()) >= MIN_CORRECTION_SIMILARITY
}

/// Whether one full name is the other with "Jr.", "III" or the like. Only such a suffix makes a longer form no extension.
pub fn differ_in_generation(left: &NormalizedName, right: &NormalizedName) -> bool {
    let is_contained = |shorter: &NormalizedName, longer| {
        !shorter.is_single_word() && shorter.count_shared_words(longer) == shorter.words().count()
    };
    (is_contained(left, right) || is_contained(right, left)) && left.compare(right) != NameMatch::Extension
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(compare: fn(&NormalizedName, &NormalizedName) -> bool, left: &str, right: &str) -> bool {
        compare(&NormalizedName::new(left), &NormalizedName::new(right))
    }

    #[test]
    fn digraph_is_equivalent_only_in_long_words() {
        assert!(compare(are_equivalent, "Ana Müller", "Ana Mueller"));
        assert!(!compare(are_equivalent, "Li Xue", "Li Xu"));
    }

    #[test]
    fn relative_is_no_correction() {
        assert!(compare(is_correction, "Robnson Cnao", "Robinson Cano"));
        assert!(!compare(is_correction, "Bo Lind", "Mia Lind"));
    }

    #[test]
    fn suffix_distinguishes_generations() {
        assert!(compare(differ_in_generation, "Bo Lind", "Bo Lind Jr."));
        assert!(!compare(differ_in_generation, "Bo Lind", "Bo K. Lind"));
        assert!(!compare(differ_in_generation, "Lind", "Bo Lind Jr."));
    }
}
