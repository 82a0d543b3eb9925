//! A global allocator that counts the bytes that each thread allocates, whether or not they become resident.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

thread_local! {
    /// The current and the peak number of allocated bytes.
    static ALLOCATED_BYTES: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

/// Returns the result of `operation` and the peak number of bytes that it allocated on this thread.
pub fn measure_peak_bytes<T>(operation: impl FnOnce() -> T) -> (T, usize) {
    ALLOCATED_BYTES.set((0, 0));
    (operation(), ALLOCATED_BYTES.get().1 as usize)
}

fn record_change(delta_bytes: isize) {
    let (current, peak) = ALLOCATED_BYTES.get();
    let current = current.saturating_add(delta_bytes);
    ALLOCATED_BYTES.set((current, peak.max(current)));
}

struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

// SAFETY: every call is forwarded unchanged to the system allocator, and `record_change` does not allocate.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record_change(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record_change(layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        record_change(new_size as isize - layout.size() as isize);
        unsafe { System.realloc(pointer, layout, new_size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        record_change(-(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn peak_includes_freed_allocations() {
        assert_eq!(measure_peak_bytes(|| std::hint::black_box(vec![0_u8; 5000]).len()), (5000, 5000));
    }
}
