//! The test harness. Tests are synchronous functions, and use threads for concurrency.

mod app;
pub mod browser;
mod client;
mod database;
mod directories;
mod environment;
mod json;
pub mod process;
mod runtime;
pub mod seaweed;

pub use app::TestApp;
pub use client::{Client, Response, build_form, build_story_form};
pub use database::TestDatabase;
pub use environment::{CommandOutput, ServerProcess, TestEnvironment};
pub use json::{get_faces_from_left, get_names_from_left, pluck_field};
pub use runtime::{block_on, wait_until};
