//! The versions of feed items, and their order.

use std::cmp::Ordering;

use chrono::{DateTime, NaiveDate, NaiveDateTime, SubsecRound, Utc};

use super::vocabulary::is_withdrawn_status;
use crate::error::{Error, Result};

/// One version of a picture or an article.
#[derive(Clone, Debug, Default, PartialEq, sqlx::FromRow)]
pub struct ItemVersion {
    /// For a picture, this is also the id of its story.
    pub id: String,
    pub number: Option<i64>,
    #[sqlx(rename = "created")]
    pub created_at: Option<DateTime<Utc>>,
    /// Cancelled or withheld.
    #[sqlx(rename = "withdrawn")]
    pub is_withdrawn: bool,
}

/// The version of a picture, and of the article that contained it.
#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub picture: ItemVersion,
    pub article: Option<ItemVersion>,
}

impl ItemVersion {
    /// Parses the fields of a document. A `number` that is not an integer has no order, and is ignored.
    pub(super) fn parse(
        id: String,
        number: Option<&str>,
        created_at: Option<&str>,
        status: Option<&str>,
    ) -> Result<Self> {
        Ok(Self {
            id,
            number: number.and_then(|number| number.trim().parse().ok()),
            created_at: created_at.map(str::trim).filter(|text| !text.is_empty()).map(parse_timestamp).transpose()?,
            is_withdrawn: status.is_some_and(is_withdrawn_status),
        })
    }

    /// Compares by number, then by time. On a tie, `self` supersedes `stored` unless only `stored` is a withdrawal.
    pub fn supersedes(&self, stored: &Self) -> bool {
        compare_if_both_present(self.number, stored.number)
            .then(compare_if_both_present(self.created_at, stored.created_at))
            .then(self.is_withdrawn.cmp(&stored.is_withdrawn))
            .is_ge()
    }
}

fn compare_if_both_present<T: Ord>(left: Option<T>, right: Option<T>) -> Ordering {
    left.zip(right).map_or(Ordering::Equal, |(left, right)| left.cmp(&right))
}

/// Truncates to microseconds, the precision of Postgres. A timestamp without a zone is in UTC.
fn parse_timestamp(text: &str) -> Result<DateTime<Utc>> {
    let parse_date = |_| text.parse::<NaiveDate>().map(NaiveDateTime::from);
    let parse_naive =
        |_| text.replace(' ', "T").parse::<NaiveDateTime>().or_else(parse_date).map(|time| time.and_utc());
    let timestamp = text.parse::<DateTime<Utc>>().or_else(parse_naive).map_err(|_| {
        Error::Invalid(format!("the version's timestamp {text:?} is invalid; use the form 2030-01-31T12:00:00Z"))
    })?;
    Ok(timestamp.trunc_subsecs(6))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_version(number: Option<i64>, created_seconds: Option<i64>) -> ItemVersion {
        let created_at = created_seconds.and_then(DateTime::from_timestamp_secs);
        ItemVersion { number, created_at, ..ItemVersion::default() }
    }

    fn create_withdrawal(number: Option<i64>, created_seconds: Option<i64>) -> ItemVersion {
        ItemVersion { is_withdrawn: true, ..create_version(number, created_seconds) }
    }

    #[track_caller]
    fn assert_order(newer: ItemVersion, older: ItemVersion) {
        assert!(newer.supersedes(&older));
        assert!(!older.supersedes(&newer));
        assert!(newer.supersedes(&newer), "a redelivery is not stale");
    }

    #[test]
    fn number_takes_precedence_over_time() {
        assert_order(create_version(Some(10), Some(1)), create_withdrawal(Some(9), Some(2)));
    }

    #[test]
    fn time_decides_when_numbers_are_equal_or_missing() {
        assert_order(create_version(Some(1), Some(2)), create_withdrawal(Some(1), Some(1)));
        assert_order(create_version(None, Some(2)), create_version(Some(5), Some(1)));
    }

    #[test]
    fn withdrawal_wins_a_tie() {
        assert_order(create_withdrawal(Some(1), Some(1)), create_version(Some(1), Some(1)));
        assert_order(create_withdrawal(None, None), create_version(Some(7), Some(7)));
    }
}
