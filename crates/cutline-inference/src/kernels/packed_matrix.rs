//! The memory layout of the right operand of a matrix product.

use ndarray::ArrayView2;

use super::{
    buffer::AlignedBuffer,
    simd::{Block, InstructionSet, LANES, SimdVector},
};

/// A matrix of 32-bit words, split into panels of columns. Each panel is stored in the order in which it is read.
pub(super) struct PackedMatrix {
    pub words: AlignedBuffer,
    /// The number of words in a column.
    pub depth: usize,
    /// The width of a panel in blocks: 1, 2 or 4.
    pub panel_width: usize,
}

impl PackedMatrix {
    pub fn zeroed(instruction_set: InstructionSet, depth: usize, column_count: usize) -> Self {
        let blocks_per_row = column_count.div_ceil(LANES);
        let register_count = dispatch!(instruction_set, V => V::REGISTER_COUNT);
        let panel_width = if register_count == 32 { 1 << blocks_per_row.trailing_zeros().min(2) } else { 1 };
        Self { words: AlignedBuffer::zeroed(depth * blocks_per_row), depth, panel_width }
    }

    /// Builds one column from each row of `weights` (outputs × inputs).
    ///
    /// `encode_column(output_index, values, words)` must write `depth` words.
    pub fn from_weights(
        instruction_set: InstructionSet,
        weights: ArrayView2<f32>,
        depth: usize,
        mut encode_column: impl FnMut(usize, &[Block], &mut [Block]),
    ) -> Self {
        let mut matrix = Self::zeroed(instruction_set, depth, weights.nrows());
        let mut values = AlignedBuffer::zeroed(weights.ncols() / LANES);
        let mut words = AlignedBuffer::zeroed(depth.div_ceil(LANES));
        for (output_index, row) in weights.rows().into_iter().enumerate() {
            row.assign_to(values.as_flattened_mut());
            encode_column(output_index, &values, &mut words);
            matrix.set_column(output_index, words.as_flattened());
        }
        matrix
    }

    pub fn set_column(&mut self, column: usize, words: &[f32]) {
        let (panel_index, block_index) = (column / LANES / self.panel_width, column / LANES % self.panel_width);
        let panel_rows = self.words[panel_index * self.depth * self.panel_width..].chunks_exact_mut(self.panel_width);
        for (panel_row, &word) in panel_rows.zip(&words[..self.depth]) {
            panel_row[block_index][column % LANES] = word;
        }
    }

    pub fn set_row(&mut self, row: usize, blocks: &[Block]) {
        for (panel_index, panel_row) in blocks.chunks_exact(self.panel_width).enumerate() {
            let start = (panel_index * self.depth + row) * self.panel_width;
            self.words[start..][..self.panel_width].copy_from_slice(panel_row);
        }
    }
}
