//! Regular expressions that match whole tokens.

use std::{iter, ops::Range};

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

/// A case-insensitive regular expression that matches whole tokens. Its input is ASCII tokens joined by single spaces.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(expression: String) -> Result<Self, regex::Error> {
        let delimited = format!("(?:^| ){expression}(?: |$)");
        RegexBuilder::new(&delimited).unicode(false).case_insensitive(true).build().map(Self)
    }
}

impl Pattern {
    pub fn is_match(&self, input: &str) -> bool {
        self.0.is_match(input.as_bytes())
    }

    /// Returns the byte range of each match, including the spaces that delimit it.
    pub fn find_iter(&self, input: &str) -> impl Iterator<Item = Range<usize>> {
        let find_from = |start| self.0.find_at(input.as_bytes(), start).map(|matched| matched.range());
        // Each search starts one byte before the previous match ends, because adjacent matches share a space.
        iter::successors(find_from(0), move |previous| find_from((previous.end - 1).max(previous.start + 1)))
    }
}

/// Patterns for the text before and after a name. An omitted side matches any text.
#[derive(Deserialize)]
pub struct ContextPattern {
    before: Option<Pattern>,
    after: Option<Pattern>,
}

impl ContextPattern {
    pub fn is_match(&self, before: &str, after: &str) -> bool {
        let matches_side = |side: &Option<Pattern>, input| side.as_ref().is_none_or(|pattern| pattern.is_match(input));
        matches_side(&self.after, after) && matches_side(&self.before, before)
    }
}
