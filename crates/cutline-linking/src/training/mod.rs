//! Learning without labels: full runs over the whole archive, and incremental runs over a few stories.

mod em;
mod full;
mod incremental;
mod model;
mod outcome;
#[cfg(test)]
mod tests;

pub use self::{
    em::EmState,
    full::train_model,
    incremental::{assign_clusters, find_similar_stories, link_story, relink_story},
    model::{LearnedPerson, Model, ProvisionalModel},
    outcome::run_method,
};
