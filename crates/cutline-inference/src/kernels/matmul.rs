//! The tiled matrix product that all layers and number formats share.
//!
//! Its elements are 32-bit words stored as `f32`: one float, two `i16` or four bytes, as [`Arithmetic`] defines.

use std::ops::Range;

use super::{
    activation::Epilogue,
    packed_matrix::PackedMatrix,
    simd::{Block, InstructionSet, LANES, SimdVector},
};

/// This many input rows stay in the cache during one pass over the weights.
pub(super) const MAX_ROWS_PER_PASS: usize = 144;

/// Defines how words are multiplied and accumulated, and how accumulators become results.
pub(super) trait Arithmetic<V> {
    /// The number of products that one accumulator can hold, or `None` for a whole column. It must divide the depth.
    const CHUNK_WORDS: Option<usize> = None;

    /// Returns the initial value of a chunk's accumulator. Chunks are numbered consecutively, block after block.
    fn init_accumulator(&self, chunk_index: usize) -> V;
    fn add_product(sum: V, left: V, right: V) -> V;
    fn add_chunk_sum(total: V, chunk_sum: V) -> V;
    /// Converts the sums of `ROWS` rows from `first_row` on, in the column block `block_index`, to results.
    fn finalize_rows<const ROWS: usize>(&self, sums: [V; ROWS], first_row: usize, block_index: usize) -> [Block; ROWS];

    /// Hints that an address will be read soon. The address need not be valid.
    #[inline(always)]
    fn prefetch(_: *const u8) {}
}

/// `f32` arithmetic.
impl<V: SimdVector> Arithmetic<V> for Epilogue {
    #[inline(always)]
    fn init_accumulator(&self, block_index: usize) -> V {
        self.load_block(block_index).bias
    }

    #[inline(always)]
    fn add_product(sum: V, left: V, right: V) -> V {
        left.mul_add(right, sum)
    }

    #[inline(always)]
    fn add_chunk_sum(total: V, chunk_sum: V) -> V {
        total.add(chunk_sum)
    }

    #[inline(always)]
    fn finalize_rows<const ROWS: usize>(&self, sums: [V; ROWS], _: usize, block_index: usize) -> [Block; ROWS] {
        let epilogue = self.load_block::<V>(block_index);
        let mut results = [[0.0; LANES]; ROWS];
        for row in 0..ROWS {
            results[row] = epilogue.apply_activation(sums[row]);
        }
        results
    }
}

/// The operands of `output = left × right`.
pub(super) struct Matmul<'a> {
    pub row_count: usize,
    pub left: &'a [f32],
    /// The distance between rows of `left`, in words.
    pub left_stride: usize,
    pub right: &'a PackedMatrix,
    pub output: &'a mut [Block],
    /// The distance between rows of `output`, in blocks.
    pub output_stride: usize,
}

impl<'a> Matmul<'a> {
    /// Describes a product in which the rows of `left` and of `output` are contiguous.
    pub fn new(left: &'a [f32], right: &'a PackedMatrix, output: &'a mut [Block]) -> Self {
        let output_stride = right.words.len() / right.depth;
        Self { row_count: output.len() / output_stride, left, left_stride: right.depth, right, output, output_stride }
    }

    pub fn run_f32(self, instruction_set: InstructionSet, epilogue: &Epilogue) {
        dispatch!(instruction_set, V => self.run::<V, _>(epilogue));
    }

    /// Uses the largest tile whose accumulators fit in the registers together with one row of a panel.
    #[inline(always)]
    pub fn run<V: SimdVector, A: Arithmetic<V>>(self, arithmetic: &A) {
        match self.right.panel_width {
            _ if const { V::REGISTER_COUNT == 4 } => self.run_tiled::<V, 2, 1>(arithmetic),
            // Adding up the chunk sums takes one more register.
            _ if const { V::REGISTER_COUNT == 8 && A::CHUNK_WORDS.is_some() } => self.run_tiled::<V, 5, 1>(arithmetic),
            _ if const { V::REGISTER_COUNT == 8 } => self.run_tiled::<V, 6, 1>(arithmetic),
            1 => self.run_tiled::<V, 8, 1>(arithmetic),
            2 => self.run_tiled::<V, 8, 2>(arithmetic),
            _ => self.run_tiled::<V, 6, 4>(arithmetic),
        }
    }

    /// Computes the product in tiles of up to `ROWS` rows by `WIDTH` blocks.
    #[inline(always)]
    fn run_tiled<V: SimdVector, const ROWS: usize, const WIDTH: usize>(mut self, arithmetic: &impl Arithmetic<V>) {
        assert_eq!(self.right.panel_width, WIDTH);
        let panels = self.right.words.as_chunks::<WIDTH>().0.chunks_exact(self.right.depth);
        // Large weight matrices do not fit in the cache, so each tile prefetches its share of the next panel.
        let stride_bytes = size_of::<[Block; WIDTH]>().div_ceil((self.row_count / ROWS).max(1));
        for (panel_index, panel) in panels.enumerate() {
            let cursor = &mut PrefetchCursor { address: panel.as_ptr_range().end.cast(), stride_bytes };
            let first_block = panel_index * WIDTH;
            let mut row = 0;
            while row < self.row_count {
                row += match self.row_count - row {
                    1 => self.compute_tile::<V, _, 1, WIDTH>(arithmetic, panel, row, first_block, cursor),
                    remaining @ (4 | 5) if remaining < ROWS => {
                        self.compute_tile::<V, _, 4, WIDTH>(arithmetic, panel, row, first_block, cursor)
                    }
                    remaining if remaining < ROWS => {
                        self.compute_tile::<V, _, 2, WIDTH>(arithmetic, panel, row, first_block, cursor)
                    }
                    _ => self.compute_tile::<V, _, ROWS, WIDTH>(arithmetic, panel, row, first_block, cursor),
                };
            }
        }
    }

    /// Writes one tile of `output`, and returns its row count.
    #[inline(always)]
    fn compute_tile<V: SimdVector, A: Arithmetic<V>, const ROWS: usize, const WIDTH: usize>(
        &mut self,
        arithmetic: &A,
        panel: &[[Block; WIDTH]],
        first_row: usize,
        first_block: usize,
        cursor: &mut PrefetchCursor,
    ) -> usize {
        let mut left: [&[f32]; ROWS] = [&[]; ROWS];
        for (row, words) in left.iter_mut().enumerate() {
            *words = &self.left[(first_row + row) * self.left_stride..][..panel.len()];
        }
        let sums = match A::CHUNK_WORDS {
            None => accumulate_chunk(arithmetic, left, panel, 0..panel.len(), (first_block, 1), cursor),
            Some(chunk_words) => {
                let (mut totals, chunk_count) = ([[V::zero(); ROWS]; WIDTH], panel.len() / chunk_words);
                for chunk in 0..chunk_count {
                    let word_range = chunk * chunk_words..panel.len().min((chunk + 1) * chunk_words);
                    let numbering = (first_block * chunk_count + chunk, chunk_count);
                    let chunk_sums = accumulate_chunk(arithmetic, left, panel, word_range, numbering, cursor);
                    for block in 0..WIDTH {
                        for row in 0..ROWS {
                            totals[block][row] = A::add_chunk_sum(totals[block][row], chunk_sums[block][row]);
                        }
                    }
                }
                totals
            }
        };
        let mut results = [[[0.0; LANES]; ROWS]; WIDTH];
        for block in 0..WIDTH {
            results[block] = arithmetic.finalize_rows(sums[block], first_row, first_block + block);
        }
        for row in 0..ROWS {
            let output_row = &mut self.output[(first_row + row) * self.output_stride + first_block..][..WIDTH];
            for (output_block, block_results) in output_row.iter_mut().zip(&results) {
                *output_block = block_results[row];
            }
        }
        ROWS
    }
}

/// Sums a tile's products over `word_range`, which is the chunk `first_chunk_index` in the tile's first block.
#[inline(always)]
fn accumulate_chunk<V: SimdVector, A: Arithmetic<V>, const ROWS: usize, const WIDTH: usize>(
    arithmetic: &A,
    left: [&[f32]; ROWS],
    panel: &[[Block; WIDTH]],
    word_range: Range<usize>,
    (first_chunk_index, chunks_per_block): (usize, usize),
    cursor: &mut PrefetchCursor,
) -> [[V; ROWS]; WIDTH] {
    let mut sums = [[V::zero(); ROWS]; WIDTH];
    for (block, block_sums) in sums.iter_mut().enumerate() {
        *block_sums = [arithmetic.init_accumulator(first_chunk_index + block * chunks_per_block); ROWS];
    }
    for word_index in word_range {
        A::prefetch(cursor.address);
        cursor.address = cursor.address.wrapping_add(cursor.stride_bytes);
        for row in 0..ROWS {
            let word = V::splat(left[row][word_index]);
            for block in 0..WIDTH {
                sums[block][row] = A::add_product(sums[block][row], word, V::load(&panel[word_index][block]));
            }
        }
    }
    sums
}

struct PrefetchCursor {
    address: *const u8,
    /// How far `address` advances for each row of a panel that a tile reads.
    stride_bytes: usize,
}
