//! The delays after a failed delivery, as `docs/events.md` specifies them.
//!
//! The failure counts are stored in the database, so a delay is a function of a count.

use std::time::Duration;

use chrono::{DateTime, Utc};

const ONE_DAY: Duration = Duration::from_hours(24);
/// The largest fraction by which jitter shortens a delay.
const MAX_JITTER: f64 = 0.2;

/// Pauses all deliveries to a webhook, by its consecutive failures.
pub const ENDPOINT_BACKOFF: Backoff = Backoff { initial_seconds: 1, factor: 2, max_delay: Duration::from_mins(5) };
/// Delays one event, by its failed attempts.
pub const EVENT_BACKOFF: Backoff = Backoff { initial_seconds: 5, factor: 5, max_delay: ONE_DAY };

pub struct Backoff {
    initial_seconds: u64,
    factor: u64,
    max_delay: Duration,
}

impl Backoff {
    /// `failure_count` excludes the failure that has just occurred.
    pub fn compute_delay(&self, failure_count: i32) -> Duration {
        let seconds = self.initial_seconds.saturating_mul(self.factor.saturating_pow(failure_count.unsigned_abs()));
        Duration::from_secs(seconds).min(self.max_delay).mul_f64(1.0 - MAX_JITTER * fastrand::f64())
    }
}

/// Parses a `Retry-After` value, which is a number of seconds or a date. The result is at most one day.
pub fn parse_retry_after(value: &str) -> Option<Duration> {
    let delay = match value.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => (DateTime::parse_from_rfc2822(value).ok()?.to_utc() - Utc::now()).to_std().ok()?,
    };
    Some(delay.min(ONE_DAY))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delay_grows_exponentially_up_to_maximum() {
        for (failure_count, seconds) in [(0, 5.0), (1, 25.0), (4, 3125.0), (7, 86_400.0), (i32::MAX, 86_400.0)] {
            let delay = EVENT_BACKOFF.compute_delay(failure_count);
            assert!((0.79 * seconds..=seconds).contains(&delay.as_secs_f64()), "{failure_count}");
        }
    }

    #[test]
    fn retry_after_accepts_seconds() {
        assert_eq!(parse_retry_after("120"), Some(Duration::from_secs(120)));
    }

    #[test]
    fn retry_after_date_is_capped_at_one_day() {
        assert_eq!(parse_retry_after("Fri, 31 Dec 9999 23:59:59 GMT"), Some(ONE_DAY));
    }

    #[test]
    fn retry_after_ignores_past_dates_and_invalid_values() {
        assert_eq!(parse_retry_after("Fri, 31 Dec 1999 23:59:59 GMT"), None);
        assert_eq!(parse_retry_after("soon"), None);
    }
}
