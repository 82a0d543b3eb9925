//! Statistics derived from links. Full and incremental learning runs both compute them with these functions.

mod clusters;
mod history;
mod pairs;

pub use self::{
    clusters::{ClusterSummary, summarize_clusters},
    history::{History, HistoryBuilder, MentionRecord, compute_history},
    pairs::{Pair, WeightedLink, estimate_pairs, update_pairs},
};
