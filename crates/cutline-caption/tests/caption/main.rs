//! Tests of the public API, with the real NER model.

mod extraction;
mod fuzz;
mod given_names;
mod labelled_captions;
mod support;
