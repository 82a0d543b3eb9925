//! Range checks for options.

use std::{fmt::Display, ops::RangeInclusive};

/// The highest similarity that an option accepts.
pub const MAX_SIMILARITY: f32 = 0.99;

/// Returns `value`, or a message for the user if it is outside `range`.
pub fn check_range<T: PartialOrd + Display>(option: &str, value: T, range: RangeInclusive<T>) -> Result<T, String> {
    if range.contains(&value) {
        Ok(value)
    } else {
        Err(format!("`{option}` is {value}; give one from {} to {}", range.start(), range.end()))
    }
}
