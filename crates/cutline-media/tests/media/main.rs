//! The integration tests of `cutline-media`, in one binary so that they link once.

mod decoding;
mod fixtures;
mod fuzz;
#[cfg(feature = "heif")]
mod heif;
mod helpers;
mod invalid_files;
mod metadata;
mod people;
mod unterminated_jpeg;
mod xmp_writing;
