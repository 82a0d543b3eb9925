//! Extracts mentions of people from news captions.
//!
//! [`CaptionParser`] runs these steps in order:
//!
//! 1. `text` tokenises the caption and removes its credits.
//! 2. `ner` restores letter case, runs the named-entity recognition (NER) model and finds whole names, apart
//!    from the `bylines`.
//! 3. `syntax` finds the noun phrase around each name.
//! 4. `coreference` groups names and pronouns by person.
//! 5. `cues` parses position cues such as "left" and "not pictured".
//! 6. `picturedness` estimates the probability that each person is in the photo.
//!
//! [`locate_given_names`] replaces step 2 with a search for names that the caller already has, and needs no model.
//! The language-specific patterns are in `languages/`.

mod bylines;
mod coreference;
mod cues;
mod gazetteer;
mod given_names;
mod language;
mod mentions;
mod ner;
mod parser;
mod picturedness;
mod syntax;
mod text;

pub use gazetteer::Gazetteer;
pub use given_names::{locate_given_names, merge_metadata_names};
pub use mentions::{count_pictured, truncate_by_picturedness};
pub use parser::CaptionParser;
