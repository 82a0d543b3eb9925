//! Learning runs, and queries of the tables that they learn.
//!
//! A *full* run learns from the whole archive. An *incremental* run relinks only the stories around recent changes.

mod alignment;
mod dto;
mod execute;
mod full_run;
mod incremental_run;
mod pairs;
mod pending_changes;
mod people_counts;
mod publish_links;
mod publish_model;
mod queries;
mod report;
mod routes;
mod schedule;
mod staging;
mod state;

pub use execute::execute_run;
pub use full_run::run_full_in;
pub use queries::{RunId, RunTrigger};
pub use report::Report;
pub use routes::create_routes;
pub use schedule::{CHECKS_PER_INTERVAL, LearnJob, request_run, start_run_if_due};
pub use state::LearningState;
