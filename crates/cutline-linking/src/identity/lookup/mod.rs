//! Finds the people that a typed name refers to.
//!
//! The caller fetches candidate aliases with the index queries of a [`SearchName`], and [`look_up_name`] decides.

mod grade;
mod index_query;
mod name;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use cutline_core::PersonId;
use itertools::Itertools;

use self::grade::{Grade, grade_alias};
pub(super) use self::name::is_typo_of;
pub use self::{
    index_query::{IndexQuery, IndexTerm},
    name::SearchName,
};

/// One alias of a person.
#[derive(Clone, Debug)]
pub struct AliasCandidate {
    pub person: PersonId,
    pub text: String,
    /// Whether the alias means this person unless a face indicates another.
    pub is_default: bool,
    pub has_faces: bool,
    /// An erased person is never returned, but their name does not come to match somebody else either.
    pub is_erased: bool,
    pub mention_count: i32,
}

/// What the people are needed for, which determines how well their names must match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupPurpose {
    /// A list from which a user chooses.
    ListPeople,
    /// The people whose faces are returned for the name.
    ListFaces,
    /// At most one person, whom nobody checks.
    Illustrate,
}

#[derive(Debug)]
pub struct NameLookup {
    /// Best match first.
    pub people: Vec<PersonId>,
    /// If false, the candidates of [`SearchName::list_fallback_queries`] can change the result.
    pub is_final: bool,
}

type GradedAlias<'a> = (Grade, &'a AliasCandidate);

/// Selects and ranks the people among `candidates` that `name` refers to.
pub fn look_up_name(name: &SearchName, candidates: &[AliasCandidate], purpose: LookupPurpose) -> NameLookup {
    let mut matches: Vec<GradedAlias> = (candidates.iter())
        .filter_map(|alias| Some((grade_alias(name, &SearchName::new(&alias.text))?, alias)))
        .collect();
    let Some(best_grade) = matches.iter().map(|&(grade, _)| grade).max() else {
        return NameLookup { people: Vec::new(), is_final: purpose == LookupPurpose::Illustrate };
    };
    let is_pictured_under_name = matches.iter().any(|(grade, alias)| *grade >= Grade::Equivalent && alias.has_faces);
    let min_grade = match purpose {
        LookupPurpose::Illustrate if best_grade >= Grade::Equivalent => Grade::Equivalent,
        LookupPurpose::Illustrate => Grade::MoreMiddleNames,
        LookupPurpose::ListFaces if !name.is_single_word() && is_pictured_under_name => Grade::Equivalent,
        LookupPurpose::ListFaces if !name.is_single_word() => best_grade.min(Grade::FewerMiddleNames),
        LookupPurpose::ListFaces | LookupPurpose::ListPeople => best_grade.min(Grade::Prefixes),
    };
    matches.retain(|&(grade, _)| grade >= min_grade);
    matches.sort_by_key(|&(grade, alias)| {
        let has_whole_words = grade >= Grade::WholeWords;
        (Reverse((has_whole_words, alias.has_faces, grade, alias.mention_count, alias.is_default)), alias.person)
    });
    if purpose == LookupPurpose::Illustrate {
        matches = select_meant_person(name, &matches).into_iter().collect();
    }
    let people = matches.iter().filter(|(_, alias)| !alias.is_erased).map(|(_, alias)| alias.person);
    NameLookup {
        people: people.unique().collect(),
        is_final: purpose == LookupPurpose::Illustrate || best_grade >= Grade::Prefixes,
    }
}

/// Returns the name's default person, or else the only person with that full name. `matches` are best first.
fn select_meant_person<'a>(name: &SearchName, matches: &[GradedAlias<'a>]) -> Option<GradedAlias<'a>> {
    let defaults = matches.iter().filter(|(grade, alias)| *grade >= Grade::Equivalent && alias.is_default);
    let is_unambiguous = !name.is_single_word() && matches.iter().map(|(_, alias)| alias.person).all_equal();
    // An erased person has no faces, and so ranks below another spelling, which must not replace them.
    let default = defaults.min_by_key(|(grade, alias)| !(alias.is_erased && *grade == Grade::Exact));
    default.or(matches.first().filter(|_| is_unambiguous)).copied()
}
