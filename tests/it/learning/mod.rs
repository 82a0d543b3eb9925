//! Learning runs and their results.

mod concurrency;
mod methods;
mod pair_support;
mod runs;
