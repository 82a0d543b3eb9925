//! Resolves gendered pronouns to people.

use super::{gender::Gender, people::Person};
use crate::syntax::Syntax;

/// The maximum number of antecedents that are considered for a pronoun. It bounds the cost per pronoun.
const MAX_ANTECEDENTS: usize = 40;

/// Returns, for each of `people`, the token indices of the pronouns that refer to them.
///
/// A pronoun refers to the first person in its sentence whose gender is compatible, or else to the first such person in
/// the last sentence that had any. Pronouns in a sentence with an unnamed subject ("A voter casts her ballot") stay
/// unresolved.
pub fn resolve_pronouns(syntax: &Syntax, people: &[Person]) -> Vec<Vec<usize>> {
    let text = syntax.text;
    let mut person_by_name_start = vec![None; text.len()];
    let mut genders = vec![None; people.len()];
    for (person_index, person) in people.iter().enumerate() {
        for phrase in person.phrase_indices.iter().map(|&index| &syntax.phrases[index]) {
            person_by_name_start[phrase.name.start] = (!phrase.is_dependent).then_some(person_index);
            genders[person_index] = genders[person_index].or(Gender::from_premodifiers(text, phrase));
        }
    }

    let mut pronouns = vec![Vec::new(); people.len()];
    let mut previous_antecedents: Vec<usize> = Vec::new();
    for sentence in text.iter_sentences() {
        let first_head_start = syntax.iter_heads_from(sentence.start).next().map(|index| syntax.phrases[index].start);
        if first_head_start != Some(sentence.start)
            && text.rules.unnamed_subject.is_match(text.get_slice_from(sentence.start))
        {
            previous_antecedents.clear();
            continue;
        }
        let mut antecedents = Vec::new();
        for token_index in sentence {
            if let Some(person_index) = person_by_name_start[token_index] {
                antecedents.push(person_index);
                continue;
            }
            let Some(gender) = Gender::from_pronoun(text, token_index) else { continue };
            let mut candidates = antecedents.iter().chain(&previous_antecedents).copied().take(MAX_ANTECEDENTS);
            if let Some(person_index) = candidates.find(|&index| genders[index].is_none_or(|known| known == gender)) {
                genders[person_index] = Some(gender);
                pronouns[person_index].push(token_index);
                antecedents.push(person_index);
            }
        }
        if !antecedents.is_empty() {
            previous_antecedents = antecedents;
        }
    }
    pronouns
}
