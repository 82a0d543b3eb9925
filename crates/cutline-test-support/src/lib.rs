//! Fixtures and harnesses that the tests of several crates share.
//!
//! Linking this crate installs a global allocator that counts each thread's allocations, for the memory limit of
//! [`fuzz`].

mod allocator;
pub mod containers;
pub mod encodings;
pub mod exiftool;
pub mod fuzz;
pub mod metadata;
pub mod mutate;
pub mod photos;
