//! The graph-based methods of Guillaumin et al. Equation numbers are the paper's.

mod densest;
mod edges;
mod naming;
mod search;
#[cfg(test)]
mod tests;

pub use self::{
    densest::SearchMethod,
    edges::{EdgeWeighting, GraphKind},
    naming::Guillaumin,
    search::FaceSearch,
};
