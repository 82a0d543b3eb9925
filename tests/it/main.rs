//! The service's integration tests, in one binary so that they link once. A module for each feature or command.

mod auth;
mod backup;
mod cli;
mod concurrent_edits;
mod duplicates;
mod events;
mod faults;
mod feeds;
mod http;
mod identity;
mod learning;
mod monitoring;
mod name_search;
mod people;
mod privacy;
mod reanalysis;
mod review;
mod review_queue;
mod roles;
mod search;
mod shoots;
mod stories;
mod support;
mod web_interface;
