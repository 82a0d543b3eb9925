//! Behaviour that all endpoints share.

mod invalid_input;
mod openapi;
