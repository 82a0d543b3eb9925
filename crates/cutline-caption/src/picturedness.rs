//! Estimates from the text the probability that a named person is in the photo.

use crate::{cues::Cue, syntax::Syntax, text::TokenRange};

/// The picturedness of a person who has a position cue or is listed in the photo's metadata.
pub const EXPLICIT_PICTUREDNESS: f32 = 0.97;

/// A sentence of up to this length before the lead sentence is a headline, and does not describe the photo.
const MAX_HEADLINE_TOKENS: usize = 7;

/// Returns the picturedness of each phrase of `syntax`. `cues` has the cue of each phrase.
pub fn estimate_picturedness(syntax: &Syntax, cues: &[Option<Cue>]) -> Vec<f32> {
    let (text, rules) = (syntax.text, syntax.text.rules);
    let params = &rules.picturedness;
    let first_name_start = syntax.phrases.first().map_or(0, |phrase| phrase.name.start);
    let lead_sentence = text.iter_sentences().find(|sentence| sentence.contains(&first_name_start)).unwrap_or_default();
    let describes_photo =
        |sentence: TokenRange| sentence.len() > MAX_HEADLINE_TOKENS && text.get_ascii(sentence.start) != "\"";
    let is_lead_background =
        text.iter_sentences().take_while(|sentence| sentence.end <= lead_sentence.start).any(describes_photo);

    let mut probabilities: Vec<f32> = Vec::new();
    for (index, phrase) in syntax.phrases.iter().enumerate() {
        let (before, after) = syntax.build_context(index);
        let rule = rules.picturedness_rules.iter().find(|rule| rule.context.is_match(&before, &after));
        let rank = syntax.iter_heads_before(phrase.name.start).len();
        let base_probability = rule.map_or(params.get_prior(rank), |rule| rule.probability);
        let factor = match lead_sentence.contains(&phrase.name.start) {
            true if is_lead_background => params.lead_background_factor,
            true => 1.0,
            false => params.background_factor,
        };
        let background_override = rule.and_then(|rule| rule.background_probability).filter(|_| factor < 1.0);
        let probability = background_override.unwrap_or(base_probability * factor);
        // A name that follows a comma without a conjunction, and has its own verb, starts a new clause. It inherits
        // only a higher probability.
        let inherits_from = |&previous: &usize| {
            syntax.has_conjunction(syntax.get_gap(previous, index))
                || !text.is_verb(phrase.name.end)
                || probabilities[previous] > probability
        };
        probabilities.push(match (cues[index], syntax.find_list_predecessor(index).filter(inherits_from)) {
            (Some(Cue::Absent), _) => 0.0,
            (Some(Cue::Present(..)), _) => EXPLICIT_PICTUREDNESS,
            (None, Some(previous)) if cues[previous] != Some(Cue::Absent) => {
                probabilities[previous].min(params.max_listed)
            }
            (None, _) if phrase.is_dependent && rule.is_none() => probability.min(params.max_dependent),
            (None, _) => probability.max(params.min),
        });
    }
    probabilities
}
