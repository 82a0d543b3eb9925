//! Finds the phrase that a cue refers to.

use crate::{syntax::Syntax, text::TokenRange};

/// The maximum number of tokens between a label such as "Left:" and the phrase that it refers to.
const MAX_LABEL_GAP_TOKENS: usize = 59;

/// Returns the index of the phrase that `cue` follows. Only modifiers of that phrase can be between them.
pub fn find_preceding_target(syntax: &Syntax, cue: &TokenRange) -> Option<usize> {
    let (text, rules) = (syntax.text, syntax.text.rules);
    let phrase_index = syntax.iter_heads_before(cue.start).next()?;
    let gap = syntax.phrases[phrase_index].name.end..cue.start;
    // In "Ana Voss and her aide, left," the cue refers to the aide.
    let has_other_person = gap.clone().any(|index| {
        text.matches(index, &rules.conjunction)
            && !(text.is_capitalized(index + 1) || text.matches(index - 1, &rules.role))
    });
    // Without punctuation before it, the cue's word may be part of a modifier: "a former Oslo center,".
    let is_delimited =
        gap.is_empty() || text.tokens[cue.start].is_punctuation() || text.get_ascii(cue.start - 1) == ")";
    (is_delimited && syntax.has_only_postmodifiers(gap) && !has_other_person).then_some(phrase_index)
}

/// Returns the index of the phrase that a cue such as "At left is" introduces.
pub fn find_following_target(syntax: &Syntax, cue: &TokenRange) -> Option<usize> {
    let (text, rules) = (syntax.text, syntax.text.rules);
    let phrase_index = syntax.iter_heads_from(cue.end).next()?;
    let gap = cue.end..syntax.phrases[phrase_index].start.max(cue.end);
    // A label such as "Left:" introduces one photo of a pair, and applies until the next label.
    let is_in_label_scope = || {
        text.get_ascii(cue.end - 1) == ":"
            && gap.len() <= MAX_LABEL_GAP_TOKENS
            && text.find_matches(&rules.cue_before, gap.clone()).next().is_none()
            && !rules.unnamed_subject.is_match(text.get_slice_from(cue.end))
    };
    (gap.is_empty() || is_in_label_scope()).then_some(phrase_index)
}
