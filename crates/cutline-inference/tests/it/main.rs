//! Integration tests of `cutline-inference`. They need the files that `scripts/test-setup` downloads.

mod builtin_models;
mod comparison;
mod download;
mod mock_hub;
mod synthetic_graphs;
