//! The values of the `Compression` field that need special handling.

pub const NONE: usize = 1;
pub const OLD_JPEG: usize = 6;
pub const JPEG: usize = 7;
