//! Finds pairs of people who may be one person, for an editor to merge or dismiss. The constants are heuristic.

use std::{
    cmp::Reverse,
    hash::{BuildHasher, Hash, Hasher},
};

use cutline_core::{NameMatch, NormalizedName, PersonId};
use itertools::{Itertools, chain, iproduct};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;
use utoipa::ToSchema;

use super::lookup::is_typo_of;
use crate::gallery::Gallery;

/// Below this mean similarity of their exemplars, two people's faces clearly differ.
const MIN_SIMILARITY: f32 = 0.2;

/// People with unrelated names need this mean similarity.
const MIN_SAME_FACE_SIMILARITY: f32 = 0.45;

/// The similarity that is evidence neither for nor against, and the score for each unit above it.
const NEUTRAL_SIMILARITY: f32 = 0.3;
const SCORE_PER_SIMILARITY: f32 = 2.0;

const SPELLING_SCORE: f32 = 0.5;

/// Divided among the people who have the surname.
const SURNAME_SCORE: f32 = 0.4;

/// Excludes a surname that more than three people have, unless the faces agree.
const MIN_SCORE: f32 = 0.12;

/// In a shorter name, one edit too often gives somebody else's name.
const MIN_TYPO_NAME_CHARS: usize = 6;

/// The number of people compared for one surname or one blocking key, which keeps the time linear.
const MAX_PEOPLE_PER_KEY: usize = 8;

const MAX_COMPARED_EXEMPLARS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DuplicateReason {
    /// One name is only the surname of the other.
    Surname,
    /// The names differ by one typo, or in spacing, word order or middle names.
    Spelling,
    /// The names differ more, and the face is the same.
    Face,
}

/// An unordered pair of people.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PersonPair([PersonId; 2]);

impl PersonPair {
    pub fn new(left: PersonId, right: PersonId) -> Self {
        Self([left.min(right), left.max(right)])
    }

    /// The lower id first.
    pub fn ids(self) -> [PersonId; 2] {
        self.0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct DuplicateCandidate {
    pub pair: PersonPair,
    pub reason: DuplicateReason,
    /// The mean similarity of their exemplars; `None` before the faces are compared, or if either person has none.
    pub similarity: Option<f32>,
    /// Higher is more likely.
    pub score: f32,
}

impl DuplicateCandidate {
    fn new(pair: PersonPair, reason: DuplicateReason, score: f32) -> Self {
        Self { pair, reason, similarity: None, score }
    }
}

/// Copies what [`find_similar_names`] needs, most mentioned first, so that it runs without the gallery's lock.
pub fn list_display_names(gallery: &Gallery) -> Vec<(PersonId, NormalizedName)> {
    let people = gallery.people.iter().map(|(&id, profile)| (profile.history.mention_count as u32, id, &profile.name));
    let people = people.sorted_unstable_by_key(|&(mention_count, id, _)| (Reverse(mention_count), id));
    people.filter(|(.., name)| !name.as_str().is_empty()).map(|(_, id, name)| (id, name.clone())).collect()
}

/// Returns the pairs of `people` that have a near spelling, or a bare surname and a full name.
pub fn find_similar_names(people: &[(PersonId, NormalizedName)]) -> Vec<DuplicateCandidate> {
    chain(find_near_spellings(people), find_bare_surnames(people)).collect()
}

fn find_near_spellings(people: &[(PersonId, NormalizedName)]) -> Vec<DuplicateCandidate> {
    let keys = people
        .iter()
        .enumerate()
        .flat_map(|(index, (_, name))| compute_blocking_keys(name).into_iter().map(move |key| (key, index as u32)));
    let keys = keys.sorted_unstable().dedup().collect_vec();
    (keys.chunk_by(|left, right| left.0 == right.0))
        .flat_map(|block| block.iter().take(MAX_PEOPLE_PER_KEY).map(|&(_, index)| index).array_combinations())
        .unique()
        .map(|[left, right]| (&people[left as usize], &people[right as usize]))
        .filter(|(left, right)| is_near_spelling(&left.1, &right.1))
        .map(|(left, right)| PersonPair::new(left.0, right.0))
        .map(|pair| DuplicateCandidate::new(pair, DuplicateReason::Spelling, SPELLING_SCORE))
        .collect()
}

/// Only names that share one of these hashes are compared.
fn compute_blocking_keys(name: &NormalizedName) -> Vec<u64> {
    let search_key = name.to_search_key();
    let letters = search_key.chars().filter(|&letter| letter != ' ').collect_vec();
    let outer_words = chain(search_key.split(' ').next(), search_key.split(' ').next_back()).sorted().join(" ");
    // Names that are one edit apart become equal once a letter is deleted from one or both.
    let deleted_indices = (0..letters.len()).filter(|_| letters.len() >= MIN_TYPO_NAME_CHARS);
    let deletions = deleted_indices.map(|index| hash_letters(chain(&letters[..index], &letters[index + 1..])));
    chain([hash_letters(&letters), FxBuildHasher.hash_one(outer_words)], deletions).collect()
}

fn hash_letters<'a>(letters: impl IntoIterator<Item = &'a char>) -> u64 {
    let mut hasher = FxBuildHasher.build_hasher();
    letters.into_iter().for_each(|letter| letter.hash(&mut hasher));
    hasher.finish()
}

fn is_near_spelling(left: &NormalizedName, right: &NormalizedName) -> bool {
    let [left_key, right_key] = [left, right].map(NormalizedName::to_search_key);
    let differing_words = left_key.split(' ').zip(right_key.split(' ')).filter(|(left, right)| left != right);
    let has_one_typo = left.words().count() == right.words().count()
        && left_key.chars().count().max(right_key.chars().count()) >= MIN_TYPO_NAME_CHARS
        && differing_words.exactly_one().is_ok_and(|(left, right)| is_typo_of(left, right));
    // An extension shares two words. Checking that first skips costly edit distances.
    let is_extension = left_key.split(' ').filter(|word| right_key.split(' ').contains(word)).count() > 1
        && NormalizedName::new(&left_key).compare(&NormalizedName::new(&right_key)) == NameMatch::Extension;
    has_one_typo || is_extension || left_key.replace(' ', "") == right_key.replace(' ', "")
}

fn find_bare_surnames(people: &[(PersonId, NormalizedName)]) -> Vec<DuplicateCandidate> {
    // For each surname, the people who have no other name, and those who have a full name.
    let mut people_by_surname: FxHashMap<String, [Vec<PersonId>; 2]> = FxHashMap::default();
    for (id, name) in people.iter().filter(|(_, name)| name.is_single_word()) {
        people_by_surname.entry(name.to_search_key()).or_default()[0].push(*id);
    }
    for (id, name) in people.iter().filter(|(_, name)| !name.is_single_word()) {
        let search_key = name.to_search_key();
        if let Some([_, full]) = search_key.rsplit(' ').next().and_then(|word| people_by_surname.get_mut(word)) {
            full.push(*id);
        }
    }
    let candidates = people_by_surname.values().flat_map(|[bare, full]| {
        let score = SURNAME_SCORE / full.len() as f32;
        iproduct!(bare.iter().take(MAX_PEOPLE_PER_KEY), full.iter().take(MAX_PEOPLE_PER_KEY))
            .map(move |(&bare, &full)| (PersonPair::new(bare, full), score))
    });
    candidates.map(|(pair, score)| DuplicateCandidate::new(pair, DuplicateReason::Surname, score)).collect()
}

/// Compares the faces of the pairs from [`find_similar_names`], and of those who share a face cluster. Returns the
/// likely duplicates in descending order of `(score, pair)`.
pub fn rank_duplicates(
    gallery: &Gallery,
    similar_names: Vec<DuplicateCandidate>,
    cluster_pairs: &[PersonPair],
) -> Vec<DuplicateCandidate> {
    let same_faces = cluster_pairs.iter().map(|&pair| DuplicateCandidate::new(pair, DuplicateReason::Face, 0.0));
    chain(similar_names, same_faces)
        .unique_by(|candidate| candidate.pair)
        .filter_map(|candidate| apply_similarity(candidate, compare_faces(gallery, candidate.pair)))
        .sorted_by(|left, right| right.score.total_cmp(&left.score).then(right.pair.cmp(&left.pair)))
        .collect()
}

fn apply_similarity(candidate: DuplicateCandidate, similarity: Option<f32>) -> Option<DuplicateCandidate> {
    let min_similarity = match candidate.reason {
        DuplicateReason::Face => MIN_SAME_FACE_SIMILARITY,
        DuplicateReason::Surname | DuplicateReason::Spelling => MIN_SIMILARITY,
    };
    let score = candidate.score + similarity.map_or(0.0, |value| (value - NEUTRAL_SIMILARITY) * SCORE_PER_SIMILARITY);
    let is_likely = score >= MIN_SCORE && similarity.is_none_or(|value| value >= min_similarity);
    is_likely.then_some(DuplicateCandidate { similarity, score, ..candidate })
}

fn compare_faces(gallery: &Gallery, pair: PersonPair) -> Option<f32> {
    let [left, right] = pair.ids().map(|id| {
        let exemplars = gallery.people.get(&id).into_iter().flat_map(|profile| &profile.exemplars);
        // The same selection in every process, and one that spans all of the person's ages.
        exemplars.k_smallest_by_key(MAX_COMPARED_EXEMPLARS, |exemplar| exemplar.face.0.reverse_bits()).collect_vec()
    });
    let total: f32 = iproduct!(&left, &right).map(|(left, right)| left.embedding.similarity(&right.embedding)).sum();
    let pair_count = left.len() * right.len();
    (pair_count > 0).then(|| total / pair_count as f32)
}

/// Of two duplicates, the one with the greater key should survive the merge.
pub fn get_survivor_key(id: PersonId, name: &str, has_external_ids: bool, story_count: i64) -> impl Ord + use<> {
    (!NormalizedName::new(name).is_single_word(), has_external_ids, story_count, Reverse(id))
}

#[cfg(test)]
mod tests {
    use super::{DuplicateReason::*, *};

    /// The reasons of the likely duplicates among people who have `names` and no faces.
    fn list_reasons(names: &[&str]) -> Vec<DuplicateReason> {
        let people = (0..).zip(names).map(|(id, name)| (PersonId(id), NormalizedName::new(name))).collect_vec();
        let duplicates = rank_duplicates(&Gallery::default(), find_similar_names(&people), &[]);
        duplicates.iter().map(|duplicate| duplicate.reason).collect()
    }

    fn compute_score(reason: DuplicateReason, name_score: f32, similarity: Option<f32>) -> Option<f32> {
        let candidate = DuplicateCandidate::new(PersonPair::new(PersonId(1), PersonId(2)), reason, name_score);
        apply_similarity(candidate, similarity).map(|duplicate| duplicate.score)
    }

    #[test]
    fn near_spellings_are_duplicates() {
        for name in ["Ana Koehler", "Ana Kohlar", "Ana Kholer", "Anna Köhler", "Köhler Ana", "Ana K. Koehler"] {
            assert_eq!(list_reasons(&["Ana Köhler", name]), [Spelling], "{name}");
        }
    }

    #[test]
    fn relatives_and_short_names_are_not_duplicates() {
        let names = ["Bo R. Lind", "Bo T. Lind", "Mia Lind", "Al Voss Jr.", "Al Voss Sr.", "Al Voss", "Holm", "Holt"];
        assert_eq!(list_reasons(&names), []);
    }

    #[test]
    fn bare_surname_without_a_face_is_a_duplicate_unless_it_is_common() {
        let names = ["Voss", "Ana Voss", "Bo Voss", "Mia Voss", "Robin Voss"];
        assert_eq!(list_reasons(&names[..4]), [Surname; 3]);
        assert_eq!(list_reasons(&names), []);
    }

    #[test]
    fn different_faces_exclude_a_near_spelling() {
        assert_eq!(compute_score(Spelling, SPELLING_SCORE, Some(0.15)), None);
    }

    #[test]
    fn unrelated_names_need_the_same_face() {
        let results = [None, Some(0.4), Some(0.6)].map(|similarity| compute_score(Face, 0.0, similarity).is_some());
        assert_eq!(results, [false, false, true]);
    }

    #[test]
    fn full_name_survives_a_more_mentioned_surname() {
        assert!(get_survivor_key(PersonId(2), "Ana Voss", false, 1) > get_survivor_key(PersonId(1), "Voss", false, 9));
    }
}
