//! Limits the concurrent transactions that store a story or delete its photo.

use std::sync::Arc;

use tokio::sync::{Semaphore, SemaphorePermit};

/// Half of the connection pool, so that queries get a connection even while all writers wait for a lock.
const MAX_CONCURRENT_WRITES: usize = 12;

#[derive(Clone)]
pub struct WritePermits(Arc<Semaphore>);

impl Default for WritePermits {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_CONCURRENT_WRITES)))
    }
}

impl WritePermits {
    pub(super) async fn acquire(&self) -> SemaphorePermit<'_> {
        self.0.acquire().await.expect("the semaphore is never closed")
    }
}
