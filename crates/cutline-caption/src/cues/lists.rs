//! Numbers the names in lists that have a marker such as "From left:" or "Back row:".

use cutline_core::Position;
use itertools::Itertools;

use super::{
    attachment::find_preceding_target,
    cue::{Cue, parse_row},
};
use crate::{
    syntax::Syntax,
    text::{TokenRange, TokenizedText},
};

/// How many markers, including a list's own, are searched backwards for a direction.
const MAX_DIRECTION_LOOKBACK_MARKERS: usize = 8;

/// Sets the element of `cues` for each phrase in a marked list.
pub fn assign_list_positions(syntax: &Syntax, cues: &mut [Option<Cue>]) {
    let (text, rules) = (syntax.text, syntax.text.rules);
    let markers = text.find_matches(&rules.list_marker, 0..text.len()).collect_vec();
    for (marker_index, marker) in markers.iter().enumerate() {
        let is_unordered = rules.unordered_direction.is_match(text.get_slice(marker.clone()));
        let is_right_to_left = is_right_to_left(text, &markers[..=marker_index]);
        let row = parse_row(text, marker.clone()).filter(|_| !is_unordered);

        // A marker can follow its list, or the first name of it: "Ana Voss, from left, Bo Lind and Mia Orr".
        let is_row_label = row.is_some() && text.get_ascii(marker.end - 1) == ":";
        let mut members = if is_row_label { Vec::new() } else { find_members_before(syntax, marker, cues) };
        if members.len() <= 1 {
            let list_end = markers.get(marker_index + 1).map_or(text.len(), |next| next.start);
            append_members_in(syntax, marker.end..list_end, &mut members);
        }

        let (mut ordinal, mut previous_end) = (0_u16, marker.end);
        for phrase_index in members {
            let name = &syntax.phrases[phrase_index].name;
            ordinal = ordinal.saturating_add(1 + count_unnamed_people(text, previous_end.min(name.start)..name.start));
            previous_end = name.end;
            let position = match ordinal {
                _ if is_unordered => Position::Other,
                1 if is_right_to_left => Position::Right,
                _ if is_right_to_left => Position::FromRight(ordinal),
                _ => Position::Order(ordinal),
            };
            cues[phrase_index] = Some(Cue::Present(position, row));
            // A person who is not pictured takes no position.
            if has_absence_cue_at(text, name.end) {
                ordinal -= 1;
            }
        }
    }
}

/// Returns the direction of the last of `markers` that has one: "Back row:" has the direction of the row before it.
fn is_right_to_left(text: &TokenizedText, markers: &[TokenRange]) -> bool {
    let rules = text.rules;
    let recent_markers = markers.iter().rev().take(MAX_DIRECTION_LOOKBACK_MARKERS);
    recent_markers
        .map(|marker| text.get_slice(marker.clone()))
        .find(|marker| rules.left.is_match(marker) || rules.right.is_match(marker))
        .is_some_and(|marker| rules.right_to_left.is_match(marker))
}

/// Returns the phrase indices of the list that ends before `marker`, back to the first phrase that already has a cue.
fn find_members_before(syntax: &Syntax, marker: &TokenRange, cues: &[Option<Cue>]) -> Vec<usize> {
    let mut members = Vec::new();
    let mut candidate = find_preceding_target(syntax, marker);
    while let Some(phrase_index) = candidate.filter(|&index| cues[index].is_none()) {
        members.push(phrase_index);
        candidate = syntax.find_list_predecessor(phrase_index);
    }
    members.reverse();
    members
}

/// Appends to `members` the phrases that continue the list from the start of `range`.
fn append_members_in(syntax: &Syntax, range: TokenRange, members: &mut Vec<usize>) {
    let sentence_end = syntax.text.get_range_from(range.start).end;
    let get_name_start = |phrase_index: usize| syntax.phrases[phrase_index].name.start;
    for phrase_index in syntax.iter_heads_from(range.start).take_while(|&index| get_name_start(index) < range.end) {
        // The first two members need only be in the marker's sentence: "From left, Ana Voss talks with Bo Lind".
        let is_member = (members.len() < 2 && get_name_start(phrase_index) < sentence_end)
            || members.last().is_some_and(|&last| {
                syntax.find_list_predecessor(phrase_index) == Some(last)
                    || follows_semicolon(syntax, last, phrase_index)
            });
        if !is_member {
            break;
        }
        members.push(phrase_index);
    }
}

/// Semicolons separate the members of a list whose modifiers are too long to parse.
fn follows_semicolon(syntax: &Syntax, previous_index: usize, phrase_index: usize) -> bool {
    let (text, gap) = (syntax.text, syntax.get_gap(previous_index, phrase_index));
    let is_in_sentence = text.get_range_from(gap.start).end > gap.end;
    let semicolon_index = gap.clone().filter(|&index| text.get_ascii(index) == ";").exactly_one().ok();
    is_in_sentence && semicolon_index.is_some_and(|index| !(index..gap.end).any(|index| text.is_verb(index)))
}

/// Counts the people in `range` who take a position but have no name: "two unidentified men".
fn count_unnamed_people(text: &TokenizedText, range: TokenRange) -> u16 {
    let patterns = text.rules.unnamed_person_counters.iter();
    patterns.map(|pattern| text.find_matches(pattern, range.clone()).count() as u16).sum()
}

fn has_absence_cue_at(text: &TokenizedText, index: usize) -> bool {
    let first_cue = text.find_matches(&text.rules.absent_after, text.get_range_from(index)).next();
    first_cue.is_some_and(|cue| cue.start == index)
}
