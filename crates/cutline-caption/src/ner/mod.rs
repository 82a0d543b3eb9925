//! Named-entity recognition (NER): from tokens to the ranges that are people's names.

mod name_finder;
mod person_filter;
mod tagger;
mod truecasing;

pub use name_finder::find_names;
pub use tagger::NerTagger;
pub use truecasing::restore_case;
