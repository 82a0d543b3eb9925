//! Bipartite matching of one story's mentions and faces: from scores to marginals and to the best assignment.
//!
//! An *alignment* links each mention to one face or to null, and each face to at most one mention.

mod constraints;
mod exact;
mod sampled;
mod scores;
#[cfg(test)]
mod tests;

pub use self::{
    constraints::apply_constraints,
    scores::{Assignment, FORBIDDEN, LinkGains, Posterior},
};
