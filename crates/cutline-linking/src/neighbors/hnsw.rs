//! Approximate nearest-neighbour search, with USearch's HNSW index.

use std::{
    slice,
    sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use rayon::prelude::*;
use usearch::{Index, IndexOptions, MetricKind, ScalarKind};

use super::metric::compute_cosine_distance;

/// The maximum number of threads, besides rayon's, that search one index at once. USearch reserves memory for each.
pub const MAX_CONCURRENT_SEARCHES: usize = 64;

/// The number of edges of a node (HNSW's M).
const CONNECTIVITY: usize = 16;

/// The lengths of the candidate lists (HNSW's ef). Longer lists raise recall and take more time.
#[derive(Clone, Copy)]
pub struct Expansion {
    pub add: usize,
    pub search: usize,
}

/// Stores 8 bits of each component, so callers compute exact similarities from their own embeddings.
/// Only reserving capacity and removing a key block other threads.
pub struct HnswIndex(RwLock<Index>);

impl HnswIndex {
    pub fn new(dimensions: usize, expansion: Expansion) -> Self {
        let options = IndexOptions {
            dimensions,
            metric: MetricKind::Cos,
            quantization: ScalarKind::I8,
            connectivity: CONNECTIVITY,
            expansion_add: expansion.add,
            expansion_search: expansion.search,
            multi: false,
        };
        let mut index = Index::new(&options).expect("USearch supports the cosine metric for i8");
        index.change_metric::<i8>(Box::new(move |a, b| {
            // SAFETY: USearch passes two vectors of the index's scalar type and dimensions.
            let (a, b) = unsafe { (slice::from_raw_parts(a, dimensions), slice::from_raw_parts(b, dimensions)) };
            compute_cosine_distance(a, b)
        }));
        Self(RwLock::new(index))
    }

    fn read(&self) -> RwLockReadGuard<'_, Index> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Index> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds `entries` in parallel. Their keys must be new, and calls must not overlap.
    pub fn add(&self, entries: &[(u64, impl AsRef<[f32]> + Sync)]) {
        self.reserve(entries.len());
        let index = &*self.read();
        entries.par_iter().for_each(|(key, embedding)| {
            index.add(*key, embedding.as_ref()).expect("the key is new and capacity is reserved");
        });
    }

    fn reserve(&self, additional_count: usize) {
        let index = self.write();
        let required_capacity = index.size() + additional_count;
        if required_capacity > index.capacity() {
            let thread_count = MAX_CONCURRENT_SEARCHES + rayon::current_num_threads();
            let capacity = required_capacity.max(index.capacity() * 3 / 2);
            index.reserve_capacity_and_threads(capacity, thread_count).expect("memory is available for the index");
        }
    }

    pub fn remove(&self, key: u64) {
        self.write().remove(key).expect("memory is available for the free list");
    }

    pub fn contains(&self, key: u64) -> bool {
        self.read().contains(key)
    }

    /// Returns the keys of up to `count` entries near `embedding`.
    pub fn search(&self, embedding: &[f32], count: usize) -> Vec<u64> {
        self.read().search(embedding, count).expect("at most MAX_CONCURRENT_SEARCHES run at once").keys
    }
}
