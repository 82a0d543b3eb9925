//! The sessions of the web interface. A session acts as the key that created it, while that key is active.

use std::time::Duration;

use super::{
    authenticator::Authenticator,
    keys::{generate_key, hash_key},
    queries,
};
use crate::{db::Database, error::Result, http::Caller};

pub const SESSION_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// Returns the session's token and its caller, or `None` unless `key` is active.
pub async fn create_session(authenticator: &Authenticator, key: &str) -> Result<Option<(String, Caller)>> {
    let key_hash = hash_key(key);
    let Some(caller) = authenticator.authenticate(&key_hash).await? else { return Ok(None) };
    let token = generate_key()?;
    let masked_hash = apply_mask(&key_hash, &token);
    queries::insert_session(&authenticator.database, &hash_key(&token), &masked_hash, SESSION_LIFETIME).await?;
    Ok(Some((token, caller)))
}

/// Returns `None` if the session has expired or its key is not active.
pub async fn authenticate_session(authenticator: &Authenticator, token: &str) -> Result<Option<Caller>> {
    match queries::find_masked_key_hash(&authenticator.database, &hash_key(token)).await? {
        Some(masked_hash) => authenticator.authenticate(&apply_mask(&masked_hash, token)).await,
        None => Ok(None),
    }
}

pub async fn end_session(database: &Database, token: &str) -> Result<()> {
    queries::delete_session(database, &hash_key(token)).await
}

/// XORs `key_hash` with a mask derived from `token`, so a second application restores it. The setting `api_key` may be
/// weak, and its plain hash in the database would allow an offline dictionary attack.
fn apply_mask(key_hash: &[u8], token: &str) -> Vec<u8> {
    key_hash.iter().zip(hash_key(&format!("mask {token}"))).map(|(byte, mask)| byte ^ mask).collect()
}
