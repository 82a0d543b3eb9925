//! Creating and revoking API keys. A key has 192 random bits, so it is stored as an unsalted SHA-256 hash.

use anyhow::anyhow;
use sha2::{Digest, Sha256};

use super::queries::{self, KeyRecord};
use crate::{
    db::Database,
    error::{Error, Result},
    http::Scope,
};

/// The name of the key that is stored in a data directory.
pub const FIRST_KEY_NAME: &str = "first";
/// The name of the key in the setting `api_key`.
pub const CONFIGURED_KEY_NAME: &str = "admin";
/// Shorter than a key, so that a key is never stored and logged as a name by mistake.
const MAX_NAME_CHARS: usize = 40;

pub fn generate_key() -> anyhow::Result<String> {
    let mut secret = [0; 24];
    getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot get random bytes for a key: {error}"))?;
    Ok(format!("cutline_{}", hex::encode(secret)))
}

pub fn hash_key(key: &str) -> Vec<u8> {
    Sha256::digest(key).to_vec()
}

/// Returns the new key, which cannot be retrieved later.
pub async fn create_key(
    database: &Database,
    name: &str,
    scope: Scope,
    calls_per_minute: Option<i32>,
) -> Result<String> {
    let name = name.trim();
    check_key_name(name)?;
    let key = generate_key()?;
    if !queries::insert_key(database, name, &hash_key(&key), scope, calls_per_minute).await? {
        return Err(Error::Conflict(format!("there is a key called `{name}`; revoke it, or choose another name")));
    }
    Ok(key)
}

fn check_key_name(name: &str) -> Result<()> {
    if [FIRST_KEY_NAME, CONFIGURED_KEY_NAME].contains(&name) {
        return Err(Error::Invalid(format!(
            "`{FIRST_KEY_NAME}` is reserved for the data directory's key, and `{CONFIGURED_KEY_NAME}` for the setting \
             api_key; choose another name"
        )));
    }
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
        return Err(Error::Invalid(format!("a key's name must have 1 to {MAX_NAME_CHARS} characters, on one line")));
    }
    Ok(())
}

/// Also accepts the key itself, since the name of a leaked key may be unknown. No error quotes `name_or_key`.
pub async fn revoke_key(database: &Database, name_or_key: &str) -> Result<KeyRecord> {
    let name_or_key = name_or_key.trim();
    let name = if name_or_key.chars().count() <= MAX_NAME_CHARS { name_or_key } else { "" };
    queries::revoke_matching_key(database, name, &hash_key(name_or_key)).await?.ok_or_else(|| {
        let message = match name_or_key {
            CONFIGURED_KEY_NAME => "that key is the setting api_key, and is not stored; change the setting and restart",
            _ => "no such key is active; `cutline keys list` lists the keys",
        };
        Error::NotFound(message.into())
    })
}

/// Stores a data directory's `key`, unless the archive has its first key from another data directory. If
/// `owns_database` is set, `key` replaces and revokes the previous first key. Returns whether `key` is active.
pub async fn register_first_key(database: &Database, key: &str, owns_database: bool) -> Result<bool> {
    let key_hash = hash_key(key);
    if queries::try_set_first_key(database, &key_hash, owns_database).await? {
        queries::revoke_superseded_key(database, FIRST_KEY_NAME, &key_hash).await?;
        queries::insert_key(database, FIRST_KEY_NAME, &key_hash, Scope::Admin, None).await?;
    }
    Ok(queries::find_active_key(database, &key_hash).await?.is_some())
}
