//! Tokenisation, and pattern matching over tokens.

mod token;
mod tokenized_text;
mod tokenizer;

pub use token::{Token, get_span, join_tokens, to_title_case};
pub use tokenized_text::{MAX_CONTEXT_TOKENS, TokenRange, TokenizedText};
pub use tokenizer::tokenize;
