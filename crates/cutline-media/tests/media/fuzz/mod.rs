//! Fuzzing and resource limits. `cutline_test_support::fuzz` describes the harness and its environment variables.

mod generators;
pub mod invariants;
mod records;
mod resource_limits;
mod seeds;
