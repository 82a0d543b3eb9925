//! The rate limit of each key, within this process.

use std::{
    collections::HashMap,
    num::NonZero,
    sync::{Mutex, PoisonError},
};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter, clock::Clock};

use crate::error::{Error, Result};

#[derive(Default)]
pub struct KeyRateLimiter {
    /// Keyed by key hash. Only authenticated keys are inserted, which bounds its size.
    limiters: Mutex<HashMap<Vec<u8>, DefaultDirectRateLimiter>>,
}

impl KeyRateLimiter {
    /// Counts one request, or returns `Error::RateLimited`. The burst size is `calls_per_minute`, since a page of the
    /// web interface requests all its images at once.
    pub fn check_rate_limit(&self, key_hash: &[u8], calls_per_minute: NonZero<u32>) -> Result<()> {
        let mut limiters = self.limiters.lock().unwrap_or_else(PoisonError::into_inner);
        let limiter =
            limiters.entry(key_hash.into()).or_insert_with(|| RateLimiter::direct(Quota::per_minute(calls_per_minute)));
        limiter.check().map_err(|not_until| Error::RateLimited {
            calls_per_minute,
            retry_seconds: not_until.wait_time_from(limiter.clock().now()).as_secs() + 1,
        })
    }
}
