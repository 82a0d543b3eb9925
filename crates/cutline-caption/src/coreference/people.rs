//! Groups the names in a caption by person.

use std::{cmp::Reverse, collections::HashMap};

use itertools::Itertools;

use super::{gender::Gender, name_form::NameForm};
use crate::syntax::Syntax;

/// The maximum number of people that a name is compared with for each of its words. It bounds the cost per name.
const MAX_CANDIDATES_PER_WORD: usize = 40;
/// The maximum number of tokens between a name and its alias.
const MAX_ALIAS_GAP_TOKENS: usize = 9;

/// The phrases that refer to one person, as indices into [`Syntax::phrases`].
pub struct Person {
    /// The phrase with the fullest name.
    pub canonical_phrase: usize,
    /// In ascending order.
    pub phrase_indices: Vec<usize>,
}

/// Groups the phrases of `syntax` by person, in order of first occurrence.
///
/// A short name joins a fuller name that has all its words. If several do, it joins the nearest one before it.
pub fn resolve_people(syntax: &Syntax) -> Vec<Person> {
    let (text, phrases) = (syntax.text, &syntax.phrases);
    let forms = phrases.iter().map(|phrase| NameForm::new(&text.tokens[phrase.name.clone()], text.rules)).collect_vec();
    let genders = phrases.iter().map(|phrase| Gender::from_premodifiers(text, phrase)).collect_vec();
    let is_same_person = |short_index: usize, full_index: usize| {
        forms[short_index].is_short_form_of(&forms[full_index])
            && genders[short_index].zip(genders[full_index]).is_none_or(|(short, full)| short == full)
            && !are_contrasted(syntax, &forms, short_index, full_index)
    };

    let mut people: Vec<Person> = Vec::new();
    let mut people_by_word: HashMap<String, Vec<usize>> = HashMap::new();
    let mut person_by_phrase = vec![0; phrases.len()];
    let fullest_first = (0..phrases.len())
        .filter(|&index| !is_alias(syntax, index))
        .sorted_by_key(|&index| Reverse(forms[index].count_parts()));
    for phrase_index in fullest_first {
        let words = forms[phrase_index].words.iter().map(|word| word.to_lowercase());
        let best_match = words
            .clone()
            .filter_map(|word| people_by_word.get(&word))
            .flat_map(|candidates| candidates.iter().rev().take(MAX_CANDIDATES_PER_WORD).rev().copied())
            .filter(|&candidate| is_same_person(phrase_index, people[candidate].canonical_phrase))
            .min_by_key(|&candidate| {
                let preceding_phrase = Some(people[candidate].canonical_phrase).filter(|&index| index < phrase_index);
                Reverse(preceding_phrase)
            });
        person_by_phrase[phrase_index] = best_match.unwrap_or(people.len());
        if best_match.is_none() {
            for word in words {
                people_by_word.entry(word).or_default().push(people.len());
            }
            people.push(Person { canonical_phrase: phrase_index, phrase_indices: Vec::new() });
        }
    }
    for phrase_index in 0..phrases.len() {
        if is_alias(syntax, phrase_index) {
            person_by_phrase[phrase_index] = person_by_phrase[phrase_index - 1];
        }
        people[person_by_phrase[phrase_index]].phrase_indices.push(phrase_index);
    }
    people.sort_by_key(|person| person.phrase_indices[0]);
    people
}

/// Returns whether the phrase at `phrase_index` is an alias of the one before it: "Bo Lind, known as Ace".
fn is_alias(syntax: &Syntax, phrase_index: usize) -> bool {
    let Some(previous_index) = phrase_index.checked_sub(1) else { return false };
    let gap = syntax.phrases[previous_index].name.end..syntax.phrases[phrase_index].name.start;
    gap.len() <= MAX_ALIAS_GAP_TOKENS && syntax.text.rules.alias_marker.is_match(syntax.text.get_slice(gap))
}

/// Returns whether one sentence uses the two phrases for different people: "President Lind and Mia Lind", or "Bo Lind
/// and Bo Lind Jr.".
fn are_contrasted(syntax: &Syntax, forms: &[NameForm], short_index: usize, full_index: usize) -> bool {
    let text = syntax.text;
    let (short_form, full_form) = (&forms[short_index], &forms[full_index]);
    let first_start = syntax.phrases[short_index.min(full_index)].name.start;
    let second_start = syntax.phrases[short_index.max(full_index)].name.start;
    let suffixes_differ =
        short_form.generational_suffix != full_form.generational_suffix && short_form.count_parts() != 1;
    let is_introduced_by_honorific =
        short_index < full_index && first_start > 0 && text.matches(first_start - 1, &text.rules.honorific);
    (suffixes_differ || is_introduced_by_honorific)
        && short_form != full_form
        && text.get_range_before(second_start).contains(&first_start)
}
