//! Builds and truncates lists of [`Mention`]s.

use cutline_core::Mention;
use itertools::Itertools;

use crate::{
    coreference::{Person, resolve_pronouns},
    cues::{Cue, assign_cues},
    picturedness::estimate_picturedness,
    syntax::Syntax,
    text::{get_span, join_tokens},
};

const MIN_PROBABLE_PICTUREDNESS: f32 = 0.5;

/// Returns one mention for each of `people`, with their first cue and the highest picturedness of their phrases.
pub fn build_mentions(syntax: &Syntax, people: &[Person]) -> Vec<Mention> {
    let tokens = &syntax.text.tokens;
    let cues = assign_cues(syntax);
    let probabilities = estimate_picturedness(syntax, &cues);
    let get_name_tokens = |phrase_index: usize| &tokens[syntax.phrases[phrase_index].name.clone()];
    let build_mention = |(person, pronoun_indices): (&Person, Vec<usize>)| {
        let name_spans = person.phrase_indices.iter().map(|&index| get_span(get_name_tokens(index)));
        let pronoun_spans = pronoun_indices.into_iter().map(|index| tokens[index].span);
        let max_probability = person.phrase_indices.iter().map(|&index| probabilities[index]).fold(0.0, f32::max);
        let (position, row, picturedness) = match person.phrase_indices.iter().find_map(|&index| cues[index]) {
            Some(Cue::Present(position, row)) => (Some(position), row, max_probability),
            Some(Cue::Absent) => (None, None, 0.0),
            None => (None, None, max_probability),
        };
        Mention {
            text: join_tokens(get_name_tokens(person.canonical_phrase)),
            spans: name_spans.chain(pronoun_spans).sorted().collect(),
            position,
            row,
            picturedness,
        }
    };
    people.iter().zip(resolve_pronouns(syntax, people)).map(build_mention).collect()
}

/// Keeps the `max_count` mentions with the highest picturedness, in their original order. Earlier mentions win ties.
pub fn truncate_by_picturedness(mentions: &mut Vec<Mention>, max_count: usize) {
    let ranked = mentions.drain(..).enumerate().sorted_by(|(_, a), (_, b)| b.picturedness.total_cmp(&a.picturedness));
    mentions.extend(ranked.take(max_count).sorted_by_key(|(index, _)| *index).map(|(_, mention)| mention));
}

/// Returns the number of `mentions` whose people are probably in the photo.
pub fn count_pictured(mentions: &[Mention]) -> usize {
    mentions.iter().filter(|mention| mention.picturedness > MIN_PROBABLE_PICTUREDNESS).count()
}
