//! What the archive knows about each person: their aliases, their history and exemplars of their face.

mod exemplar;
mod index;
mod people;
mod profile;

pub use self::{
    exemplar::Exemplar,
    index::{ExemplarIndex, IndexBatch},
    people::{AliasOwners, Gallery, SimilarFace},
    profile::PersonProfile,
};
