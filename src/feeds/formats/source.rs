//! The name of a feed, and the ids of its items.

use serde::Deserialize;
use sha2::{Digest, Sha256};

const MAX_SOURCE_CHARS: usize = 40;
/// With the longest source name, this keeps a story id within the default `max_id_chars`.
const MAX_PROVIDER_ID_CHARS: usize = 200;

/// The client's name for a feed, which is the namespace of its items' ids.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Source(String);

impl TryFrom<String> for Source {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_allowed = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
        if name.chars().all(is_allowed) && (1..=MAX_SOURCE_CHARS).contains(&name.len()) {
            Ok(Self(name))
        } else {
            Err(format!("a source's name is 1 to {MAX_SOURCE_CHARS} of A-Z, a-z, 0-9, `-`, `_` and `.`"))
        }
    }
}

impl Source {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns `feed:SOURCE:PROVIDER_ID`.
    pub(super) fn format_item_id(&self, provider_id: &str) -> String {
        format!("feed:{}:{}", self.0, shorten_id(provider_id.trim()))
    }
}

/// Replaces the end of an overlong id with a digest of the whole id.
fn shorten_id(id: &str) -> String {
    if id.chars().count() <= MAX_PROVIDER_ID_CHARS {
        return id.into();
    }
    let digest = hex::encode(&Sha256::digest(id)[..16]);
    id.chars().take(MAX_PROVIDER_ID_CHARS - digest.len()).chain(digest.chars()).collect()
}
