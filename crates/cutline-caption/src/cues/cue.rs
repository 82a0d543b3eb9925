//! Parses the text of one cue.

use cutline_core::{Position, Row};
use itertools::Itertools;

use crate::text::{TokenRange, TokenizedText};

/// The value of the language's `ordinals[0]`.
const FIRST_ORDINAL: u16 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cue {
    Present(Position, Option<Row>),
    Absent,
}

impl Cue {
    /// Parses a match of `cue_before` or `cue_after`.
    pub fn parse(text: &TokenizedText, range: TokenRange) -> Self {
        let rules = text.rules;
        let row_range = text.find_matches(&rules.row, range.clone()).next();
        // Hyphens become spaces so that "2nd-R" matches both an ordinal and a side.
        let position_text = range
            .filter(|index| row_range.as_ref().is_none_or(|row_range| !row_range.contains(index)))
            .map(|index| text.get_ascii(index).replace('-', " "))
            .join(" ");
        let ordinal_index = rules.ordinals.iter().position(|pattern| pattern.is_match(&position_text));
        let sides = [&rules.left, &rules.center, &rules.right].map(|pattern| pattern.is_match(&position_text));
        let position = match (sides, ordinal_index.map(|index| index as u16 + FIRST_ORDINAL)) {
            ([true, false, false], None) => Position::Left,
            ([true, _, false], Some(ordinal)) => Position::FromLeft(ordinal),
            ([false, false, true], None) => Position::Right,
            ([false, _, true], Some(ordinal)) => Position::FromRight(ordinal),
            ([false, true, false], _) => Position::Center,
            _ => Position::Other,
        };
        Self::Present(position, row_range.and_then(|row_range| parse_row(text, row_range)))
    }

    /// Returns this cue, with the position or row that it lacks taken from `previous`. For example, "seated" keeps an
    /// earlier "left".
    pub fn merge_with(self, previous: Option<Self>) -> Self {
        match (previous, self) {
            (Some(Self::Present(position, previous_row)), Self::Present(Position::Other, row)) => {
                Self::Present(position, row.or(previous_row))
            }
            (Some(Self::Present(_, row)), Self::Present(position, None)) => Self::Present(position, row),
            _ => self,
        }
    }
}

pub fn parse_row(text: &TokenizedText, range: TokenRange) -> Option<Row> {
    let slice = text.get_slice(range);
    text.rules.rows.iter().find(|rule| rule.pattern.is_match(slice)).map(|rule| Row(rule.sort_key))
}
