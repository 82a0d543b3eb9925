//! Finds all cues in a caption and assigns them to phrases.

use std::iter;

use cutline_core::Position;
use itertools::Itertools;

use super::{
    attachment::{find_following_target, find_preceding_target},
    cue::Cue,
    lists::assign_list_positions,
};
use crate::{syntax::Syntax, text::TokenRange};

/// Returns the cue of each phrase of `syntax`. A cue on the name overrides its position in a list, and an absence cue
/// overrides both.
pub fn assign_cues(syntax: &Syntax) -> Vec<Option<Cue>> {
    let mut cues = vec![None; syntax.phrases.len()];
    assign_list_positions(syntax, &mut cues);
    assign_position_cues(syntax, &mut cues);
    assign_absence_cues(syntax, &mut cues);
    assign_implied_order(syntax, &mut cues);
    cues
}

fn assign_position_cues(syntax: &Syntax, cues: &mut [Option<Cue>]) {
    let (text, rules) = (syntax.text, syntax.text.rules);
    let marker_mask = text.build_match_mask(&rules.list_marker);
    let is_outside_list_marker =
        |range: &TokenRange| range.clone().any(|index| !marker_mask[index] && !text.tokens[index].is_punctuation());

    for range in text.find_matches(&rules.cue_before, 0..text.len()).filter(is_outside_list_marker) {
        if let Some(phrase_index) = find_following_target(syntax, &range) {
            cues[phrase_index] = Some(Cue::parse(text, range));
        }
    }
    let trailing_cues = text.find_matches(&rules.cue_after, 0..text.len()).filter(is_outside_list_marker).collect_vec();
    for range in &trailing_cues {
        if let Some(phrase_index) = find_preceding_target(syntax, range)
            && !is_party_affiliation(syntax, phrase_index, range, trailing_cues.len())
        {
            cues[phrase_index] = Some(Cue::parse(text, range.clone()).merge_with(cues[phrase_index]));
        }
    }
}

/// Returns whether `cue` is "(R)" for the Republican party. After a US office it is, if the caption has one phrase and
/// `cue_count` is 1.
fn is_party_affiliation(syntax: &Syntax, phrase_index: usize, cue: &TokenRange, cue_count: usize) -> bool {
    let (text, rules) = (syntax.text, syntax.text.rules);
    let (before, after) = (text.get_slice_before(cue.end), text.get_slice_from(cue.end));
    let follows_office = || rules.party_or_cue.is_match(text.get_slice(syntax.phrases[phrase_index].start..cue.end));
    rules.party_contexts.iter().any(|context| context.is_match(before, after))
        || (cue_count == 1 && syntax.phrases.len() == 1 && follows_office())
}

fn assign_absence_cues(syntax: &Syntax, cues: &mut [Option<Cue>]) {
    let (text, rules) = (syntax.text, syntax.text.rules);
    // "Not pictured:" applies to the whole list that follows it.
    for range in text.find_matches(&rules.absent_before, 0..text.len()) {
        let first_member = find_following_target(syntax, &range);
        for phrase_index in iter::successors(first_member, |&index| find_list_successor(syntax, index)) {
            // An earlier cue has marked the rest of this list.
            if cues[phrase_index].replace(Cue::Absent) == Some(Cue::Absent) {
                break;
            }
        }
    }
    for range in text.find_matches(&rules.absent_after, 0..text.len()) {
        if let Some(phrase_index) = find_preceding_target(syntax, &range) {
            cues[phrase_index] = Some(Cue::Absent);
        }
    }
}

/// A list whose first name is "left" continues to the right: "Ana Voss, left, Bo Lind and Mia Holm". A single further
/// name gets no position, because other people can stand between the two.
fn assign_implied_order(syntax: &Syntax, cues: &mut [Option<Cue>]) {
    for first_index in 0..cues.len() {
        let Some(Cue::Present(Position::Left, row)) = cues[first_index] else { continue };
        let members = iter::successors(Some(first_index), |&index| find_list_successor(syntax, index));
        let followers = members.skip(1).take_while(|&index| cues[index].is_none()).collect_vec();
        if followers.len() > 1 {
            for (phrase_index, ordinal) in followers.into_iter().zip(2..) {
                cues[phrase_index] = Some(Cue::Present(Position::Order(ordinal), row));
            }
        }
    }
}

fn find_list_successor(syntax: &Syntax, phrase_index: usize) -> Option<usize> {
    let next_head = syntax.iter_heads_from(syntax.phrases[phrase_index].name.end).next();
    next_head.filter(|&index| syntax.find_list_predecessor(index) == Some(phrase_index))
}
