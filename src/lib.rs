//! Cutline links the names in news captions to the faces in their photos.
//!
//! Each module imports only modules that are declared below it; `docs/architecture.md` describes them.

pub mod cli;

pub mod app;

// Features, each with its routes, API types, queries and use cases.
pub mod backup;

pub mod status;

pub mod reanalysis;

pub mod feeds;

pub mod learning;

pub mod search;

pub mod review;

pub mod privacy;

pub mod people;

pub mod stories;

pub mod events;

pub mod auth;

// Shared by the features.
pub mod links;

pub mod edits;

pub mod analysis;

pub mod gallery;

pub mod photos;

// Infrastructure.
pub mod http;

pub mod runtime;

pub mod db;

pub mod config;

pub mod error;
