//! Resolves a key to a caller. No key is cached, so a revocation applies to all processes immediately.

use std::{num::NonZero, sync::Arc};

use super::{
    keys::{CONFIGURED_KEY_NAME, FIRST_KEY_NAME, hash_key},
    queries,
    rate_limiter::KeyRateLimiter,
};
use crate::{
    db::Database,
    error::Result,
    http::{Caller, Scope},
};

/// Clones share one rate limiter.
#[derive(Clone)]
pub struct Authenticator {
    pub(super) database: Database,
    configured_key_hash: Option<Arc<[u8]>>,
    default_calls_per_minute: NonZero<u32>,
    rate_limiter: Arc<KeyRateLimiter>,
}

impl Authenticator {
    /// `admin_key` is the setting `api_key`. If it is set, the data directory's key is rejected.
    pub fn new(database: Database, admin_key: Option<&str>, default_calls_per_minute: NonZero<u32>) -> Self {
        let configured_key_hash = admin_key.map(|key| hash_key(key).into());
        Self { database, configured_key_hash, default_calls_per_minute, rate_limiter: Arc::default() }
    }

    /// Returns `None` unless the key is active. Counts the request against the key's rate limit.
    pub(super) async fn authenticate(&self, key_hash: &[u8]) -> Result<Option<Caller>> {
        let Some((caller, calls_per_minute)) = self.find_caller(key_hash).await? else { return Ok(None) };
        tracing::Span::current().record("key_name", caller.key_name.as_str());
        self.rate_limiter.check_rate_limit(key_hash, calls_per_minute.unwrap_or(self.default_calls_per_minute))?;
        Ok(Some(caller))
    }

    /// Also returns the key's own rate limit, if it has one.
    async fn find_caller(&self, key_hash: &[u8]) -> Result<Option<(Caller, Option<NonZero<u32>>)>> {
        if self.configured_key_hash.as_deref() == Some(key_hash) {
            return Ok(Some((Caller { key_name: CONFIGURED_KEY_NAME.into(), scope: Scope::Admin }, None)));
        }
        let key = queries::find_active_key(&self.database, key_hash).await?;
        Ok(key.filter(|key| key.name != FIRST_KEY_NAME || self.configured_key_hash.is_none()).map(|key| {
            let calls_per_minute = key.calls_per_minute.and_then(|limit| NonZero::new(limit.unsigned_abs()));
            (Caller { key_name: key.name, scope: key.scope }, calls_per_minute)
        }))
    }
}
