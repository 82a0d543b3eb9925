//! Bounds the memory that photo files occupy while they are uploaded, queued for a thread, or downloaded.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{
    config::Limits,
    error::{Error, Result},
};

const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(30);
/// A semaphore grants at most `u32::MAX` permits at once, so one permit stands for a kibibyte.
const BYTES_PER_PERMIT: usize = 1024;

#[derive(Clone)]
pub struct MemoryBudget {
    total_permits: usize,
    available: Arc<Semaphore>,
    wait_queue: Arc<Semaphore>,
}

/// A part of a budget. It is released when it and all buffers [attached](Self::attach) to it are dropped.
pub struct MemoryReservation(Arc<OwnedSemaphorePermit>);

impl MemoryBudget {
    /// Fits `worker_count + 2` files of the maximum size, so that the next file is ready when a worker is.
    pub fn new(worker_count: usize, limits: &Limits) -> Self {
        let permits_per_file = limits.max_form_bytes().div_ceil(BYTES_PER_PERMIT);
        let total_permits = ((worker_count + 2) * permits_per_file).min(u32::MAX as usize);
        let wait_queue = Arc::new(Semaphore::new(limits.max_waiting));
        Self { total_permits, available: Arc::new(Semaphore::new(total_permits)), wait_queue }
    }

    /// Reserves `byte_count` bytes. Returns `Error::Busy` if `max_waiting` requests are queued or `ACQUIRE_TIMEOUT`
    /// elapses.
    pub async fn reserve(&self, byte_count: usize) -> Result<MemoryReservation> {
        let permit_count = byte_count.div_ceil(BYTES_PER_PERMIT).min(self.total_permits) as u32;
        if let Ok(permit) = self.available.clone().try_acquire_many_owned(permit_count) {
            return Ok(MemoryReservation(permit.into()));
        }
        let _queue_permit = self.wait_queue.try_acquire().map_err(|_| Error::Busy)?;
        match tokio::time::timeout(ACQUIRE_TIMEOUT, self.available.clone().acquire_many_owned(permit_count)).await {
            Ok(Ok(permit)) => Ok(MemoryReservation(permit.into())),
            _ => Err(Error::Busy),
        }
    }
}

impl MemoryReservation {
    /// Releases the excess of a reservation that was made before the file's length was known.
    pub fn shrink_to(&mut self, byte_count: usize) {
        if let Some(permit) = Arc::get_mut(&mut self.0) {
            drop(permit.split(permit.num_permits().saturating_sub(byte_count.div_ceil(BYTES_PER_PERMIT))));
        }
    }

    /// Keeps the reservation for the lifetime of `buffer`, which may outlive a cancelled request.
    pub fn attach(&self, buffer: impl Into<Bytes>) -> Bytes {
        Bytes::from_owner(ReservedBuffer { buffer: buffer.into(), _permit: self.0.clone() })
    }
}

struct ReservedBuffer {
    buffer: Bytes,
    _permit: Arc<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for ReservedBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.buffer
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn create_budget() -> MemoryBudget {
        MemoryBudget::new(1, &Limits { max_waiting: 1, ..Limits::DEFAULT })
    }

    #[tokio::test]
    async fn reservation_is_released_when_its_buffer_is_dropped() {
        let budget = create_budget();
        let buffer = budget.reserve(1).await.unwrap().attach("photo");
        assert!(budget.reserve(usize::MAX).now_or_never().is_none());
        drop(buffer);
        assert!(budget.reserve(usize::MAX).now_or_never().unwrap().is_ok());
    }

    #[tokio::test]
    async fn shrinking_releases_the_excess() {
        let budget = create_budget();
        let mut reservation = budget.reserve(usize::MAX).await.unwrap();
        reservation.shrink_to(5);
        assert!(budget.reserve(1 << 20).now_or_never().unwrap().is_ok());
    }

    #[tokio::test]
    async fn reserve_fails_when_queue_is_full() {
        let budget = create_budget();
        let reservation = budget.reserve(usize::MAX).await.unwrap();
        let mut queued = Box::pin(budget.reserve(1));
        assert!((&mut queued).now_or_never().is_none());
        assert!(matches!(budget.reserve(1).await, Err(Error::Busy)));
        drop(reservation);
        assert!(queued.await.is_ok());
    }
}
