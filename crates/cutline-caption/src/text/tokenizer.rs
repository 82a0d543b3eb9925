//! Splits a caption, which may contain HTML, into tokens.

use std::sync::LazyLock;

use regex::Regex;

use super::token::Token;
use crate::language::LanguageRules;

/// Matches an HTML tag, a character reference or any single character.
static MARKUP_REGEX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)</?[a-zA-Z][^<>]{0,300}>|&(?:amp;)*#?[a-zA-Z0-9]{1,10};|.").expect("the regex is valid")
});

/// Matches a blank line, initials, "a.m." or "p.m.", a word with its inner hyphens and apostrophes and a trailing full
/// stop, or any other visible character.
static WORD_REGEX: LazyLock<Regex> = LazyLock::new(|| {
    let letters = r"[\p{L}\p{M}\p{N}\u{AD}]+";
    let pattern = format!(r"\n\s*\n|(?:\p{{Lu}}\.){{2,}}|[ap]\.m\.|{letters}(?:[-‐‑'’]{letters})*\.?|[^\s\p{{C}}]");
    Regex::new(&pattern).expect("the regex is valid")
});

const HYPHENS: [char; 3] = ['-', '‐', '‑'];
const APOSTROPHES: [char; 2] = ['\'', '’'];
/// The HTML elements that end a sentence.
const BLOCK_TAGS: [&str; 7] = ["p", "br", "div", "li", "td", "figcaption", "cite"];

/// Returns the tokens of `caption`. A blank line becomes a full stop, and repeated punctuation becomes one token.
pub fn tokenize(caption: &str, rules: &LanguageRules) -> Vec<Token> {
    let (text, spans_by_byte) = strip_markup(caption);
    let mut tokens: Vec<Token> = Vec::new();
    for word in WORD_REGEX.find_iter(&text) {
        let mut offset = word.start();
        for part in split_word(word.as_str(), rules) {
            let span = [spans_by_byte[offset][0], spans_by_byte[offset + part.len() - 1][1]];
            let token = Token::new(if part.starts_with('\n') { "." } else { part }, span);
            offset += part.len();
            match tokens.last() {
                Some(previous) if token.is_punctuation() && previous.ascii == token.ascii => continue,
                Some(previous) if is_sentence_final_abbreviation(previous, &token, rules) => {
                    let empty_span = [previous.span[1]; 2];
                    tokens.push(Token::new(".", empty_span));
                }
                _ => {}
            }
            tokens.push(token);
        }
    }
    tokens
}

/// Removes tags and decodes character references. Returns the text and, for each of its bytes, the source span in
/// `caption`.
fn strip_markup(caption: &str) -> (String, Vec<[u32; 2]>) {
    let (mut text, mut spans_by_byte, mut start) = (String::new(), Vec::new(), 0);
    for fragment in MARKUP_REGEX.find_iter(caption).map(|matched| matched.as_str()) {
        if fragment.len() > 1 && fragment.starts_with('<') {
            let tag_name = fragment.split(|character: char| !character.is_alphanumeric()).find(|name| !name.is_empty());
            if tag_name.is_some_and(|name| BLOCK_TAGS.contains(&name.to_lowercase().as_str())) {
                text.push_str("\n\n");
            }
        } else {
            // Feeds often escape their text twice.
            text.push_str(&html_escape::decode_html_entities(&html_escape::decode_html_entities(fragment)));
        }
        let end = start + fragment.chars().count() as u32;
        spans_by_byte.resize(text.len(), [start, end]);
        start = end;
    }
    (text, spans_by_byte)
}

/// Splits off the full stop, the possessive suffix and the affixes of `word`, as in "anti-Voss" and "Oslo-born".
fn split_word<'a>(word: &'a str, rules: &LanguageRules) -> Vec<&'a str> {
    let (stem, full_stop) = split_full_stop(word, rules);
    let possessive_start =
        stem.rfind(APOSTROPHES).filter(|&offset| rules.possessive.is_match(&deunicode::deunicode(&stem[offset..])));
    let (stem, possessive) = stem.split_at(possessive_start.unwrap_or(stem.len()));

    let (mut parts, mut start) = (Vec::new(), 0);
    let mut components = stem.split(HYPHENS);
    let mut follows_affix = components.next().is_some_and(|component| rules.affix.is_match(component));
    for ((offset, hyphen), component) in stem.match_indices(HYPHENS).zip(components) {
        let is_affix = rules.affix.is_match(component);
        if follows_affix || is_affix {
            parts.extend([&stem[start..offset], hyphen]);
            start = offset + hyphen.len();
        }
        follows_affix = is_affix;
    }
    parts.extend([&stem[start..], possessive, full_stop]);
    parts.retain(|part| !part.is_empty());
    parts
}

/// Splits `word` before its trailing full stop, unless it is an initial or an abbreviation.
fn split_full_stop<'a>(word: &'a str, rules: &LanguageRules) -> (&'a str, &'a str) {
    let Some(stem) = word.strip_suffix('.') else { return (word, "") };
    let is_initial = stem.chars().count() == 1 && stem.starts_with(char::is_uppercase);
    let is_abbreviation = || stem.rsplit(HYPHENS).next().is_some_and(|last| rules.abbreviation.is_match(last));
    if is_initial || stem.contains('.') || is_abbreviation() { (word, "") } else { (stem, ".") }
}

/// Returns whether `token` is an abbreviation whose full stop also ends the sentence: "in Washington, D.C. He said".
fn is_sentence_final_abbreviation(token: &Token, next: &Token, rules: &LanguageRules) -> bool {
    let next_starts_sentence =
        next.is_capitalized() && !next.is_all_caps() && rules.function_word.is_match(&next.ascii);
    !token.is_punctuation() && token.ascii.ends_with('.') && next_starts_sentence && !rules.title.is_match(&token.ascii)
}
