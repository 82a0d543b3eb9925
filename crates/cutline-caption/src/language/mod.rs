//! The language-specific patterns and probabilities, compiled from the files in `languages/`.

mod pattern;
mod rules;

pub use pattern::Pattern;
pub use rules::{ENGLISH, LanguageRules};
