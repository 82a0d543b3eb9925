//! Runs the NER model (DistilBERT) to tag the tokens that are part of a person's name.
//!
//! A *token* is a word or punctuation mark of the caption. The model's own input units are called *subwords* here.

use std::{ops::Range, path::Path};

use anyhow::{Context, Result, anyhow};
use cutline_inference::{BuiltinModel, Input, MAX_TOKEN_COUNT, Model, manifest::NER_TOKENIZER};
use itertools::Itertools;
use ndarray::{ArrayView1, Ix2};
use tokenizers::{EncodeOptions, Tokenizer};

use crate::text::{TokenizedText, to_title_case};

// The indices of the labels O, B-PER and I-PER. The other labels are for organisations, locations and other entities.
const OUTSIDE_LABEL: usize = 0;
const BEGIN_PERSON_LABEL: usize = 1;
const INSIDE_PERSON_LABEL: usize = 2;

/// The maximum length of one model input, excluding `[CLS]` and `[SEP]`.
const MAX_WINDOW_SUBWORDS: usize = MAX_TOKEN_COUNT - 2;
/// The context on each side of the subwords that a window tags, so that the model never sees only part of a name.
const WINDOW_CONTEXT_SUBWORDS: usize = 48;
/// Later subwords are not tagged. Prose of 32,000 characters has about 7,000, so only noise exceeds this.
const MAX_CAPTION_SUBWORDS: usize = 10_000;
/// A token's tag is that of its first subword, which the later ones affect little.
const MAX_SUBWORDS_PER_TOKEN: usize = 6;
/// The minimum length, in bytes, of a subword that counts as the stem of an inflected word.
const MIN_STEM_LENGTH: usize = 4;

/// The model's prediction for one token.
#[derive(Clone, Copy, Debug, Default)]
pub struct NerTag {
    /// The probability that the token is part of a person's name.
    pub person: f32,
    /// The probability that the token is the first of a person's name.
    pub person_start: f32,
    /// The probability that the token is part of another entity's name.
    pub other_entity: f32,
    /// Whether the token is capitalised here but is more frequent in lower case.
    pub is_common_word: bool,
}

impl NerTag {
    fn set_probabilities(&mut self, logits: ArrayView1<f32>) {
        let exponentials = logits.mapv(f32::exp);
        let probabilities = &exponentials / exponentials.sum();
        self.person_start = probabilities[BEGIN_PERSON_LABEL];
        self.person = self.person_start + probabilities[INSIDE_PERSON_LABEL];
        self.other_entity = 1.0 - self.person - probabilities[OUTSIDE_LABEL];
    }
}

pub struct NerTagger {
    tokenizer: Tokenizer,
    model: Model,
    cls_id: u32,
    sep_id: u32,
}

impl NerTagger {
    pub fn load(models_dir: &Path) -> Result<Self> {
        let tokenizer =
            tokenizers::from_bytes(NER_TOKENIZER.read_verified(models_dir)?).map_err(|error| anyhow!(error))?;
        let get_special_id =
            |name| tokenizer.token_to_id(name).with_context(|| format!("the tokenizer's vocabulary has no {name}"));
        Ok(Self {
            cls_id: get_special_id("[CLS]")?,
            sep_id: get_special_id("[SEP]")?,
            model: Model::load(BuiltinModel::NameTagger, models_dir)?,
            tokenizer,
        })
    }

    /// Returns one tag for each token of `text`. Tokens that the model skips have probabilities of 0.
    pub fn tag_tokens(&self, text: &TokenizedText) -> Result<Vec<NerTag>> {
        let common_word_mask =
            text.tokens.iter().map(|token| token.is_capitalized() && self.is_common_word(&token.text));
        let mut tags =
            common_word_mask.map(|is_common_word| NerTag { is_common_word, ..NerTag::default() }).collect_vec();

        // The tokenizer returns no offsets, so each token is encoded separately. `token_indices` is `Some` for the
        // first subword of each token.
        let (mut subword_ids, mut token_indices) = (Vec::new(), Vec::new());
        for token_index in self.select_input_tokens(text) {
            let token = &text.tokens[token_index];
            let ids = self.encode_word(if token.is_punctuation() { &token.ascii } else { &token.text })?;
            for (offset, id) in ids.into_iter().take(MAX_SUBWORDS_PER_TOKEN).enumerate() {
                subword_ids.push(id);
                token_indices.push((offset == 0).then_some(token_index));
            }
        }

        let windows = split_into_windows(subword_ids.len().min(MAX_CAPTION_SUBWORDS));
        let build_input =
            |window: &Window| [&[self.cls_id], &subword_ids[window.input.clone()], &[self.sep_id]].concat();
        let inputs = windows.iter().map(build_input).collect_vec();
        let batch_outputs = self.model.run_batch(inputs.iter().map(|input| Input::Tokens(input)))?;
        for (window, outputs) in windows.into_iter().zip(batch_outputs) {
            let logits = outputs[0].view()?.into_dimensionality::<Ix2>()?;
            for subword_index in window.tagged {
                if let Some(token_index) = token_indices[subword_index] {
                    // Row 0 is for `[CLS]`.
                    tags[token_index].set_probabilities(logits.row(1 + subword_index - window.input.start));
                }
            }
        }
        Ok(tags)
    }

    /// Returns the indices of the tokens to run the model on. Its cost grows with the input's length, so dates and
    /// sentences that cannot contain a name are skipped.
    fn select_input_tokens(&self, text: &TokenizedText) -> Vec<usize> {
        let date_mask = text.build_match_mask(&text.rules.date);
        let can_be_name = |index: usize| {
            let token = &text.tokens[index];
            // A surname such as "Rice" is a common word too, but the vocabulary also has it capitalised.
            let is_normally_lowercase = || {
                text.matches(index, &text.rules.function_word)
                    || text.matches(index, &text.rules.unnamed_subject)
                    || (self.is_common_word(&token.text) && self.tokenizer.token_to_id(&token.text).is_none())
            };
            token.is_capitalized() && !date_mask[index] && !(text.is_sentence_start(index) && is_normally_lowercase())
        };
        let sentences = text.iter_sentences().filter(|sentence| sentence.clone().any(can_be_name));
        sentences.flatten().filter(|&index| !date_mask[index]).collect()
    }

    /// Returns whether `word` is more frequent in lower case than in title case. The vocabulary's ids are in descending
    /// order of frequency, and rarer forms take more subwords.
    pub fn is_common_word(&self, word: &str) -> bool {
        let [lowercase_ids, title_case_ids] =
            [word.to_lowercase(), to_title_case(word)].map(|form| self.encode_word(&form).unwrap_or_default());
        match (&lowercase_ids[..], &title_case_ids[..]) {
            ([lowercase_id], [title_case_id]) => lowercase_id < title_case_id,
            ([_], _) => true,
            // An inflected form, such as "greets".
            ([stem_id, _], _) => {
                lowercase_ids.len() < title_case_ids.len()
                    && self.tokenizer.id_to_token(*stem_id).is_some_and(|stem| stem.len() >= MIN_STEM_LENGTH)
            }
            _ => false,
        }
    }

    /// Returns the subword ids of `word`.
    fn encode_word(&self, word: &str) -> Result<Vec<u32>> {
        let mut subwords = Vec::new();
        self.tokenizer
            .encode_into(word, &EncodeOptions::no_specials(), &mut subwords)
            .map_err(|error| anyhow!(error))?;
        Ok(subwords.iter().map(|subword| subword.id()).collect())
    }
}

/// The subword indices of one model input.
struct Window {
    input: Range<usize>,
    /// The part of `input` whose predictions are used. The rest is context.
    tagged: Range<usize>,
}

fn split_into_windows(subword_count: usize) -> Vec<Window> {
    let context_length = if subword_count <= MAX_WINDOW_SUBWORDS { 0 } else { WINDOW_CONTEXT_SUBWORDS };
    let stride = MAX_WINDOW_SUBWORDS - 2 * context_length;
    let create_window = |start: usize| {
        let end = subword_count.min(start + stride);
        Window {
            input: start.saturating_sub(context_length)..subword_count.min(end + context_length),
            tagged: start..end,
        }
    };
    (0..subword_count).step_by(stride).map(create_window).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_tag_each_subword_once() {
        for subword_count in 0..2000 {
            assert!(
                split_into_windows(subword_count).into_iter().flat_map(|window| window.tagged).eq(0..subword_count)
            );
        }
    }

    #[test]
    fn windows_fit_the_model_and_contain_their_tagged_range() {
        for Window { input, tagged } in (0..2000).flat_map(split_into_windows) {
            assert!(input.len() <= MAX_WINDOW_SUBWORDS && input.start <= tagged.start && tagged.end <= input.end);
        }
    }
}
