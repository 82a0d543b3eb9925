//! The metrics and the log of the real binary.

mod external_database;
mod logging;
mod metrics;
