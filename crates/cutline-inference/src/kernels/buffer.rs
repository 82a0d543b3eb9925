//! Cache-line-aligned storage for blocks.

use std::ops::{Deref, DerefMut};

use super::simd::{Block, LANES};

/// A sequence of blocks, each of which occupies exactly one cache line.
#[derive(Default)]
pub struct AlignedBuffer(Vec<CacheLine>);

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine(Block);

// SAFETY: a `CacheLine` is 64 bytes of `f32` without padding, and every bit pattern is a valid `f32`.
unsafe impl bytemuck::Zeroable for CacheLine {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for CacheLine {}

impl AlignedBuffer {
    pub fn zeroed(block_count: usize) -> Self {
        Self(vec![CacheLine([0.0; LANES]); block_count])
    }

    /// Copies `values`, and pads the last block with zeros.
    pub(super) fn from_values(values: &[f32]) -> Self {
        let mut buffer = Self::zeroed(values.len().div_ceil(LANES));
        buffer.as_flattened_mut()[..values.len()].copy_from_slice(values);
        buffer
    }

    /// Returns `block_count` blocks with unspecified contents, growing the buffer if necessary.
    pub(super) fn reserve_scratch(&mut self, block_count: usize) -> &mut [Block] {
        if self.len() < block_count {
            *self = Self::zeroed(block_count);
        }
        &mut self[..block_count]
    }
}

impl Deref for AlignedBuffer {
    type Target = [Block];

    #[inline(always)]
    fn deref(&self) -> &[Block] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for AlignedBuffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Block] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// Calls `write_rows` with rows padded to whole blocks, and stores them in `output`, whose rows have `width` values.
pub fn write_padded_rows(output: &mut [f32], width: usize, write_rows: impl FnOnce(&mut [Block])) {
    /// This many rows fit in the L1 cache.
    const ROWS_PER_COPY: usize = 128;
    if width.is_multiple_of(LANES) {
        return write_rows(output.as_chunks_mut().0);
    }
    let blocks_per_row = width.div_ceil(LANES);
    let mut padded = AlignedBuffer::zeroed(output.len() / width * blocks_per_row);
    write_rows(&mut padded);
    for (source, target) in padded.chunks(ROWS_PER_COPY * blocks_per_row).zip(output.chunks_mut(ROWS_PER_COPY * width))
    {
        // Column by column, because the rows are too short to amortise a `memcpy` call each.
        for column in 0..width {
            for (source_row, target_row) in source.chunks_exact(blocks_per_row).zip(target.chunks_exact_mut(width)) {
                target_row[column] = source_row.as_flattened()[column];
            }
        }
    }
}
