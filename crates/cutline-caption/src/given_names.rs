//! Mentions for names that come with a story or in a photo's metadata. The NER model does not run.

use std::{cmp::Reverse, collections::HashSet};

use cutline_core::Mention;
use itertools::Itertools;

use crate::{
    coreference::{NameForm, Person, resolve_people},
    language::ENGLISH,
    mentions::build_mentions,
    picturedness::EXPLICIT_PICTUREDNESS,
    syntax::Syntax,
    text::{Token, TokenRange, TokenizedText, tokenize},
};

/// Returns one mention for each of `given_names`, with the same text and in the same order. A name that occurs in
/// `caption` gets its spans, cue and picturedness from there. Any other gets the prior picturedness for its rank.
pub fn locate_given_names(given_names: &[String], caption: Option<&str>) -> Vec<Mention> {
    let mut mentions = given_names
        .iter()
        .enumerate()
        .map(|(rank, name)| create_unlocated_mention(name, ENGLISH.picturedness.get_prior(rank)))
        .collect_vec();
    let Some(caption) = caption else { return mentions };

    let text = TokenizedText::from_caption(caption, &ENGLISH);
    let tokenized_names = given_names.iter().map(|name| tokenize(name, &ENGLISH)).collect_vec();
    let syntax = Syntax::new(&text, &find_name_ranges(&tokenized_names, &text));
    let people = resolve_people(&syntax);
    let caption_mentions = build_mentions(&syntax, &people);
    let forms = syntax.phrases.iter().map(|phrase| NameForm::new(&text.tokens[phrase.name.clone()], &ENGLISH));
    let forms = forms.collect_vec();
    for (mention, name_tokens) in mentions.iter_mut().zip(&tokenized_names) {
        let given_form = NameForm::new(name_tokens, &ENGLISH);
        // The second condition rejects a matching surname that the caption resolves to a different full name.
        let is_match = |person: &Person| {
            person.phrase_indices.iter().any(|&index| forms[index].is_short_form_of(&given_form))
                && forms[person.canonical_phrase].is_compatible_with(&given_form)
        };
        if let Some(person_index) = people.iter().position(is_match) {
            *mention = Mention { text: mention.text.clone(), ..caption_mentions[person_index].clone() };
        }
    }
    mentions
}

/// Merges the names that a photo's metadata lists as pictured into `mentions`. A name that matches an existing mention
/// raises its picturedness. Any other is appended.
pub fn merge_metadata_names(mentions: &mut Vec<Mention>, metadata_names: &[String]) {
    let join_keys = |tokens: &[Token]| tokens.iter().map(|token| &token.key).join("");
    let mention_tokens = mentions.iter().map(|mention| tokenize(&mention.text, &ENGLISH)).collect_vec();
    let mention_forms = mention_tokens.iter().map(|tokens| NameForm::new(tokens, &ENGLISH)).collect_vec();
    let mention_keys = mention_tokens.iter().map(|tokens| join_keys(tokens)).collect_vec();

    let unique_names = metadata_names
        .iter()
        .map(|name| (name.trim(), tokenize(name, &ENGLISH)))
        .filter(|(name, _)| !name.is_empty())
        .unique_by(|(_, tokens)| join_keys(tokens))
        .collect_vec();
    let mut is_matched =
        mention_keys.iter().map(|key| unique_names.iter().any(|(_, tokens)| join_keys(tokens) == *key)).collect_vec();
    for (name, tokens) in unique_names {
        let (form, key) = (NameForm::new(&tokens, &ENGLISH), join_keys(&tokens));
        let exact_match = mention_keys.iter().position(|mention_key| *mention_key == key);
        let is_compatible = |other: &NameForm| other.is_compatible_with(&form) || other.is_misspelling_of(&form);
        let compatible = mention_forms.iter().positions(is_compatible);
        let Some(index) = exact_match.or(compatible.filter(|&index| !is_matched[index]).exactly_one().ok()) else {
            mentions.push(create_unlocated_mention(name, EXPLICIT_PICTUREDNESS));
            continue;
        };
        is_matched[index] = true;
        // "Not pictured" overrides the metadata: an editor wrote both, and a wrong link costs more than a missing one.
        if mentions[index].picturedness > 0.0 {
            mentions[index].picturedness = EXPLICIT_PICTUREDNESS;
        }
    }
}

fn create_unlocated_mention(name: &str, picturedness: f32) -> Mention {
    Mention { text: name.into(), spans: Vec::new(), position: None, row: None, picturedness }
}

/// Returns the occurrences of `names` in `text`, in full or by their first or last token. The result also has the
/// probable names of other people, who have their own cues and take up positions in lists.
fn find_name_ranges(names: &[Vec<Token>], text: &TokenizedText) -> Vec<TokenRange> {
    let names = names.iter().filter(|name| !name.is_empty()).sorted_by_key(|name| Reverse(name.len()));
    let names_by_first_key = names.clone().into_group_map_by(|name| &name[0].key);
    let boundary_keys: HashSet<_> = names.flat_map(|name| [&name[0].key, &name[name.len() - 1].key]).collect();
    let match_full_name = |start: usize| {
        let candidates = names_by_first_key.get(&text.tokens.get(start)?.key)?;
        let name = candidates.iter().find(|name| {
            let text_keys = text.tokens[start..].iter().take(name.len()).map(|token| &token.key);
            text_keys.eq(name.iter().map(|token| &token.key))
        })?;
        Some(start..start + name.len())
    };
    let is_first_or_last_name = |index: usize| {
        let token = &text.tokens[index];
        token.is_capitalized() && !token.is_initial() && boundary_keys.contains(&token.key)
    };

    let (mut ranges, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let continues_candidate =
            |&next: &usize| is_name_like(text, start) && is_name_like(text, next) && match_full_name(next).is_none();
        let candidate = start..start + 1 + (start + 1..text.len()).take_while(continues_candidate).count();
        let name = match_full_name(start).or_else(|| {
            (is_first_or_last_name(candidate.end - 1) || is_listed_name(text, &candidate)).then(|| candidate.clone())
        });
        start = name.as_ref().unwrap_or(&candidate).end;
        ranges.extend(name);
    }
    ranges
}

/// Returns whether the token at `index` is capitalised like a name and belongs to no other word class.
fn is_name_like(text: &TokenizedText, index: usize) -> bool {
    let (rules, token) = (text.rules, &text.tokens[index]);
    let other_classes = [&rules.title, &rules.role, &rules.function_word, &rules.calendar_word];
    token.is_capitalized()
        && (!token.is_all_caps() || token.is_initial())
        && !other_classes.iter().any(|pattern| text.matches(index, pattern))
}

/// Returns whether `candidate`, a sequence of name-like tokens, is delimited like a name in a list or before a cue.
fn is_listed_name(text: &TokenizedText, candidate: &TokenRange) -> bool {
    let rules = text.rules;
    let is_left_delimiter = |index: usize| {
        text.tokens[index].is_punctuation()
            || text.matches(index, &rules.conjunction)
            || text.matches(index, &rules.role)
    };
    let has_right_delimiter =
        matches!(text.get_ascii(candidate.end), "," | ";" | "(") || text.matches(candidate.end, &rules.conjunction);
    candidate.len() > 1
        && has_right_delimiter
        && !text.matches(candidate.end - 1, &rules.entity_noun)
        && (candidate.start == 0 || is_left_delimiter(candidate.start - 1))
}
