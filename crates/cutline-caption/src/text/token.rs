//! A word or punctuation mark, with its location in the caption.

use unicode_normalization::UnicodeNormalization;

const SOFT_HYPHEN: char = '\u{AD}';

#[derive(Clone, Debug)]
pub struct Token {
    /// In Unicode NFC, like the NER model's training data.
    pub text: String,
    /// The ASCII transliteration, which patterns are matched against. Never empty.
    pub ascii: String,
    /// The lower-case letters and digits of `ascii`, for comparing names.
    pub key: String,
    /// `[start, end)` in Unicode characters of the caption.
    pub span: [u32; 2],
}

impl Token {
    pub fn new(text: &str, span: [u32; 2]) -> Self {
        let text: String = text.nfc().filter(|&character| character != SOFT_HYPHEN).collect();
        let mut ascii = deunicode::deunicode(&text).replace(char::is_whitespace, "").replace("--", "-");
        if ascii.is_empty() {
            ascii.push('*');
        }
        let key = ascii.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase();
        Self { text, ascii, key, span }
    }

    pub fn is_sentence_terminator(&self) -> bool {
        matches!(self.ascii.as_str(), "." | "!" | "?")
    }

    pub fn is_punctuation(&self) -> bool {
        self.key.is_empty()
    }

    /// Returns whether the token is a word with an upper-case letter in any position, as in "el-Amin" and "deVoss".
    pub fn is_capitalized(&self) -> bool {
        self.text.starts_with(char::is_alphabetic) && self.text.chars().any(char::is_uppercase)
    }

    pub fn is_all_caps(&self) -> bool {
        self.is_capitalized() && !self.text.chars().any(char::is_lowercase)
    }

    pub fn is_initial(&self) -> bool {
        self.is_all_caps() && (self.key.len() == 1 || self.ascii.ends_with('.'))
    }

    /// Returns whether `next` follows this token without a space.
    pub fn is_adjacent_to(&self, next: &Token) -> bool {
        self.span[1] == next.span[0]
    }
}

/// Returns the span that covers `tokens`, which must not be empty.
pub fn get_span(tokens: &[Token]) -> [u32; 2] {
    [tokens[0].span[0], tokens[tokens.len() - 1].span[1]]
}

/// Joins the text of `tokens`, which must not be empty, with one space wherever the caption has a gap.
pub fn join_tokens(tokens: &[Token]) -> String {
    let remainder = tokens
        .array_windows()
        .flat_map(|[token, next]| [if token.is_adjacent_to(next) { "" } else { " " }, &next.text]);
    [tokens[0].text.as_str()].into_iter().chain(remainder).collect()
}

/// Capitalises `word` as a name: "O'Dea", "Voss-Lind", "McVoss".
pub fn to_title_case(word: &str) -> String {
    let mut result = String::new();
    for character in word.chars() {
        if result.ends_with(char::is_alphabetic) && result != "Mc" {
            result.extend(character.to_lowercase());
        } else {
            result.extend(character.to_uppercase());
        }
    }
    result
}
