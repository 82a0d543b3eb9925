//! A bounded pool of threads for decoding and inference, which must not block tokio's threads.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use anyhow::anyhow;
use tokio::sync::{Semaphore, SemaphorePermit, oneshot};

use super::metrics::StageTimer;
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct ThreadPool {
    threads: Arc<rayon::ThreadPool>,
    permits: Arc<Semaphore>,
}

impl ThreadPool {
    pub fn new(name: &'static str, thread_count: usize, max_waiting: usize) -> anyhow::Result<Self> {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count);
        let threads = builder.thread_name(move |index| format!("{name}-{index}")).build()?;
        Ok(Self { threads: Arc::new(threads), permits: Arc::new(Semaphore::new(thread_count + max_waiting)) })
    }

    /// Admits a request. Returns `Error::Busy` if `thread_count + max_waiting` requests hold a permit.
    pub fn try_acquire_permit(&self) -> Result<SemaphorePermit<'_>> {
        self.permits.try_acquire().map_err(|_| Error::Busy)
    }

    /// Runs `task` in first-in, first-out order. A panic becomes `Error::Internal`.
    pub async fn run<T: Send + 'static>(&self, task: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        let (span, wait_timer) = (tracing::Span::current(), StageTimer::start("wait"));
        self.threads.spawn_fifo(move || {
            drop(wait_timer);
            let _span_guard = span.enter();
            if !sender.is_closed() {
                let _ = sender.send(catch_unwind(AssertUnwindSafe(task)));
            }
        });
        receiver.await.ok().and_then(|result| result.ok()).ok_or_else(|| anyhow!("the analysis panicked"))?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn panic_fails_only_its_own_task() {
        let pool = ThreadPool::new("test", 1, 0).unwrap();
        let (panicked, next) = tokio::join!(pool.run::<()>(|| panic!("injected")), pool.run(|| Ok(7)));
        assert_eq!(panicked.unwrap_err().to_string(), "the analysis panicked");
        assert_eq!(next.unwrap(), 7);
    }
}
