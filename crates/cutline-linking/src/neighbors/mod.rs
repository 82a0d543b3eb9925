//! Nearest-neighbour search among faces.

mod hnsw;
mod metric;
mod search;

pub use self::{
    hnsw::{Expansion, HnswIndex, MAX_CONCURRENT_SEARCHES},
    search::{
        MAX_NEIGHBORS, MIN_NEIGHBOR_SIMILARITY, Neighbor, NeighborLists, NeighborSearch, find_neighbors,
        iterate_neighbor_lists,
    },
};
