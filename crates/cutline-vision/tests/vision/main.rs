//! Tests of the public API, with the real face models.

mod detection;
mod embedding;
mod support;
