//! Runs consecutive convolutions in bands of a few rows, so that intermediate results stay in the cache.

use std::{cell::Cell, ops::Range};

use itertools::{Itertools, izip};

use super::{
    buffer::{AlignedBuffer, write_padded_rows},
    convolution::compute_max_pool_row,
    layer::Layer,
    simd::{Block, InstructionSet, LANES},
};

/// A band is the fewest whole rows that have this many pixels, which is enough to fill the tiles of a matrix product.
const MIN_BAND_PIXELS: usize = 96;

thread_local! {
    /// The ring buffers and scratch space of this thread's last run. Zeroing new ones would slow small runs noticeably.
    static REUSED_BUFFERS: Cell<(AlignedBuffer, AlignedBuffer)> = Cell::default();
}

pub struct ConvChain {
    pub instruction_set: InstructionSet,
    pub layers: Vec<Layer>,
}

impl ConvChain {
    /// Runs the layers on one image, and writes the result to `output`, channels-last and without padding.
    ///
    /// `image` is planar if the first layer is a stem, and otherwise channels-last in whole blocks.
    pub fn apply(&self, image: &[f32], height: usize, width: usize, output: &mut [f32]) {
        let input_shape = ImageShape { height, width, channel_count: image.len() / (height * width) };
        let (mut shapes, mut output_shape) = (Vec::new(), input_shape);
        for layer in &self.layers {
            output_shape = output_shape.apply_layer(layer);
            shapes.push(output_shape);
        }
        let ring_lengths =
            shapes.iter().zip(&self.layers[1..]).map(|(shape, next)| shape.compute_ring_length(next)).collect_vec();
        let max_row_length =
            shapes.iter().map(|shape| shape.blocks_per_row()).fold(input_shape.blocks_per_row(), usize::max);

        let (mut ring_storage, scratch) = REUSED_BUFFERS.take();
        let mut executor = Executor {
            instruction_set: self.instruction_set,
            input: RowView { values: image, shape: input_shape },
            zero_row: AlignedBuffer::zeroed(max_row_length),
            scratch,
        };
        write_padded_rows(output, output_shape.channel_count, |output| {
            let mut unassigned = ring_storage.reserve_scratch(ring_lengths.iter().sum());
            let rings = ring_lengths.iter().filter_map(|&length| unassigned.split_off_mut(..length)).chain([output]);
            let mut stages = izip!(&self.layers, shapes, rings)
                .map(|(layer, shape, ring)| Stage { layer, shape, ring, computed_row_count: 0 })
                .collect_vec();
            executor.compute_rows(&mut stages, output_shape.height);
        });
        REUSED_BUFFERS.set((ring_storage, executor.scratch));
    }
}

#[derive(Clone, Copy)]
struct ImageShape {
    height: usize,
    width: usize,
    channel_count: usize,
}

impl ImageShape {
    /// Returns the shape of the output of `layer` for an input of this shape.
    fn apply_layer(self, layer: &Layer) -> Self {
        Self {
            height: layer.window().compute_output_length(self.height),
            width: layer.window().compute_output_length(self.width),
            channel_count: layer.channel_counts().map_or(self.channel_count, |(_, output_count)| output_count),
        }
    }

    fn blocks_per_row(self) -> usize {
        self.width * self.channel_count.div_ceil(LANES)
    }

    fn rows_per_band(self) -> usize {
        MIN_BAND_PIXELS.div_ceil(self.width).min(self.height)
    }

    /// Returns the length in blocks of a ring buffer for the rows that `next_layer` reads at once.
    ///
    /// The length is a whole number of bands, so that no band wraps around.
    fn compute_ring_length(self, next_layer: &Layer) -> usize {
        let row_count = match next_layer {
            Layer::Pointwise(_) => self.rows_per_band(),
            _ => {
                let rows_read = next_layer.window().count_input_rows(self.apply_layer(next_layer).rows_per_band());
                // The first row that is read can be anywhere in a band.
                (rows_read + self.rows_per_band() - 1).min(self.height)
            }
        };
        row_count.next_multiple_of(self.rows_per_band()) * self.blocks_per_row()
    }
}

/// The state of one layer during a run.
struct Stage<'a> {
    layer: &'a Layer,
    /// The shape of the layer's output.
    shape: ImageShape,
    /// A ring buffer with the most recent output rows. For the last layer, it is the entire output.
    ring: &'a mut [Block],
    computed_row_count: usize,
}

/// Read access to an entire image, or to a ring buffer with its most recent rows.
#[derive(Clone, Copy)]
struct RowView<'a> {
    values: &'a [f32],
    shape: ImageShape,
}

impl<'a> RowView<'a> {
    fn get_rows(self, rows: Range<usize>) -> &'a [Block] {
        let (blocks, row_length) = (self.values.as_chunks().0, self.shape.blocks_per_row());
        &blocks[rows.start * row_length % blocks.len()..][..rows.len() * row_length]
    }
}

struct Executor<'a> {
    instruction_set: InstructionSet,
    input: RowView<'a>,
    /// The padding above and below an image.
    zero_row: AlignedBuffer,
    scratch: AlignedBuffer,
}

impl<'a> Executor<'a> {
    /// Computes the rows before `end_row` of the last of `stages`, and recursively the rows that those depend on.
    fn compute_rows<'s>(&mut self, stages: &'s mut [Stage], end_row: usize) -> RowView<'s>
    where
        'a: 's,
    {
        let Some((stage, earlier_stages)) = stages.split_last_mut() else { return self.input };
        let (layer, shape, window) = (stage.layer, stage.shape, stage.layer.window());
        while stage.computed_row_count < end_row.min(shape.height) {
            let rows = stage.computed_row_count..shape.height.min(stage.computed_row_count + shape.rows_per_band());
            let input = self.compute_rows(earlier_stages, window.count_input_rows(rows.end) - window.padding);
            let start = rows.start * shape.blocks_per_row() % stage.ring.len();
            stage.computed_row_count = rows.end;
            let output = &mut stage.ring[start..][..rows.len() * shape.blocks_per_row()];
            self.compute_band(layer, input, rows, output);
        }
        RowView { values: stage.ring.as_flattened(), shape }
    }

    fn compute_band(&mut self, layer: &Layer, input: RowView, rows: Range<usize>, output: &mut [Block]) {
        let ImageShape { height, width, channel_count } = input.shape;
        let zero_row = &self.zero_row[..input.shape.blocks_per_row()];
        let get_input_row = |y: usize| if y < height { input.get_rows(y..y + 1) } else { zero_row };
        let output_rows = rows.clone().zip(output.chunks_exact_mut(output.len() / rows.len()));
        match layer {
            Layer::Pointwise(dense) => dense.apply(input.get_rows(rows), output, &mut self.scratch),
            Layer::Stem(stem) => output_rows.for_each(|(y, output_row)| {
                stem.compute_row(self.instruction_set, input.values, width, y, output_row);
            }),
            Layer::Depthwise(depthwise) => output_rows.for_each(|(y, output_row)| {
                let center = y * depthwise.stride;
                let input_rows = [center.wrapping_sub(1), center, center + 1].map(get_input_row);
                depthwise.compute_row(self.instruction_set, input_rows, output_row);
            }),
            Layer::MaxPool => output_rows.for_each(|(y, output_row)| {
                let input_rows = [2 * y, 2 * y + 1].map(get_input_row);
                compute_max_pool_row(self.instruction_set, input_rows, channel_count.div_ceil(LANES), output_row);
            }),
        }
    }
}
