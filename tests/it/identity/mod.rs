//! Whom a name means, through editors' changes and learning runs.

mod archive;
mod decisions;
mod model;
mod people;
