//! Moving an archive to another embedding model. Faces keep their rows, and therefore their decisions.
//!
//! The new embeddings are computed beside a running service, in a step that can be interrupted and resumed. The switch
//! to them is one transaction, during which no service may run.

mod queries;
mod reanalyze;

pub use queries::{delete_next_embeddings, list_unfinished_reanalyses};
pub use reanalyze::{Reanalysis, ReanalysisOptions, SwitchSummary};
