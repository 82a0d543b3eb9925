//! The pipeline from a caption to its mentions.

use std::path::Path;

use anyhow::Result;
use cutline_core::Mention;

use crate::{
    bylines::build_byline_matcher,
    coreference::{Person, resolve_people},
    gazetteer::Gazetteer,
    language::ENGLISH,
    mentions::build_mentions,
    ner::{NerTagger, find_names, restore_case},
    syntax::Syntax,
    text::{TokenizedText, join_tokens},
};

const WARM_UP_CAPTION: &str = "Ana Voss greets Bo Lind.";

/// Finds the people that a caption names. One parser can be shared between threads.
pub struct CaptionParser {
    tagger: NerTagger,
}

impl CaptionParser {
    /// Loads the NER model from `models_dir`, and parses one caption so that the first real call is not slow.
    pub fn load(models_dir: &Path) -> Result<Self> {
        let parser = Self { tagger: NerTagger::load(models_dir)? };
        parser.extract_mentions(WARM_UP_CAPTION, &[], &|_| false)?;
        Ok(parser)
    }

    /// Returns one mention for each person in `caption`, in order of first occurrence. Names in `gazetteer` are found
    /// even where the NER model misses them. The photographers in `bylines` are not mentions.
    pub fn extract_mentions(&self, caption: &str, bylines: &[String], gazetteer: &Gazetteer) -> Result<Vec<Mention>> {
        let text = restore_case(TokenizedText::from_caption(caption, &ENGLISH), &self.tagger, gazetteer);
        let tags = self.tagger.tag_tokens(&text)?;
        let is_byline = build_byline_matcher(&text, bylines);
        let (names, confidences): (Vec<_>, Vec<_>) = (find_names(&text, tags, gazetteer).into_iter())
            .filter(|name| !is_byline(&name.tokens))
            .map(|name| (name.tokens, name.confidence))
            .unzip();
        let syntax = Syntax::new(&text, &names);
        let mut people = resolve_people(&syntax);
        people.retain(|person| !is_fictional_character(&syntax, person, gazetteer));
        let mut mentions = build_mentions(&syntax, &people);
        // A name that may be a place or an acronym is less likely to be pictured. A cue shows that it is a person's.
        for (mention, person) in mentions.iter_mut().zip(&people).filter(|(mention, _)| mention.position.is_none()) {
            let confidence = person.phrase_indices.iter().map(|&index| confidences[index]).fold(0.0, f32::max);
            mention.picturedness =
                (mention.picturedness * confidence).max(text.rules.picturedness.min.min(mention.picturedness));
        }
        Ok(mentions)
    }
}

/// Returns whether `person` is a character that an actor plays. A name that has a title or is in `gazetteer` belongs
/// to a real person, even if an actor plays them.
fn is_fictional_character(syntax: &Syntax, person: &Person, gazetteer: &Gazetteer) -> bool {
    let (text, phrase) = (syntax.text, &syntax.phrases[person.canonical_phrase]);
    let has_premodifier = phrase.start != phrase.name.start;
    let has_character_context = || {
        let (before, after) = syntax.build_context(person.canonical_phrase);
        text.rules.character_contexts.iter().any(|context| context.is_match(&before, &after))
    };
    !has_premodifier && has_character_context() && !gazetteer(&join_tokens(&text.tokens[phrase.name.clone()]))
}
