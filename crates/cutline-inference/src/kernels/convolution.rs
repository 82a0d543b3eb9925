//! Sliding-window layers. Each call computes one output row.

use itertools::Itertools;
use ndarray::{ArrayView4, Axis};

use super::{
    activation::Epilogue,
    buffer::AlignedBuffer,
    simd::{Block, InstructionSet, LANES, SimdVector},
};

/// The parameters of a 3 × 3 convolution with one pixel of zero padding.
struct Filter {
    /// For each block of output channels, one block for each weight of a channel.
    taps: AlignedBuffer,
    epilogue: Epilogue,
}

impl Filter {
    /// `weights` has the shape outputs × inputs × 3 × 3.
    fn new(weights: ArrayView4<f32>, epilogue: Epilogue) -> Self {
        let output_channels = weights.dim().0;
        let tap_count = weights.len() / output_channels;
        let mut taps = AlignedBuffer::zeroed(output_channels.div_ceil(LANES) * tap_count);
        for (channel, channel_weights) in weights.axis_iter(Axis(0)).enumerate() {
            for (tap, &weight) in taps[channel / LANES * tap_count..].iter_mut().zip(&channel_weights) {
                tap[channel % LANES] = weight;
            }
        }
        Self { taps, epilogue }
    }
}

/// The first 3 × 3 convolution of a network. Its input is planar and has few channels.
pub struct StemConv {
    pub input_channels: usize,
    pub output_channels: usize,
    /// 1 or 2.
    pub stride: usize,
    filter: Filter,
}

impl StemConv {
    pub fn new(weights: ArrayView4<f32>, stride: usize, epilogue: Epilogue) -> Self {
        let (output_channels, input_channels, ..) = weights.dim();
        Self { input_channels, output_channels, stride, filter: Filter::new(weights, epilogue) }
    }

    /// Computes output row `y` from `planes`, whose rows have `width` pixels.
    pub(super) fn compute_row(
        &self,
        instruction_set: InstructionSet,
        planes: &[f32],
        width: usize,
        y: usize,
        output: &mut [Block],
    ) {
        // Three rows of each plane. A row in the padding is an empty slice.
        let input_rows = planes.chunks_exact(planes.len() / self.input_channels).cartesian_product(0..3);
        let input_rows = input_rows
            .map(|(plane, dy)| {
                let input_y = (y * self.stride + dy).checked_sub(1);
                input_y.and_then(|input_y| plane.chunks_exact(width).nth(input_y)).unwrap_or_default()
            })
            .collect_vec();
        dispatch!(instruction_set, V => match self.stride {
            1 if V::REGISTER_COUNT < 32 => self.convolve_row::<V, 4, 1, 6>(&input_rows, output),
            _ if V::REGISTER_COUNT < 32 => self.convolve_row::<V, 4, 2, 9>(&input_rows, output),
            1 => self.convolve_row::<V, 8, 1, 10>(&input_rows, output),
            _ => self.convolve_row::<V, 8, 2, 17>(&input_rows, output),
        });
    }

    /// Accumulates `TILE` output pixels together, to hide the latency of the additions. A tile reads `INPUT_WIDTH`
    /// pixels of each input row.
    #[inline(always)]
    fn convolve_row<V: SimdVector, const TILE: usize, const STRIDE: usize, const INPUT_WIDTH: usize>(
        &self,
        input_rows: &[&[f32]],
        output: &mut [Block],
    ) {
        let blocks_per_pixel = self.output_channels.div_ceil(LANES);
        for (block, block_taps) in self.filter.taps.as_chunks::<3>().0.chunks_exact(input_rows.len()).enumerate() {
            let epilogue = self.filter.epilogue.load_block::<V>(block);
            for (tile_index, tile) in output.chunks_mut(TILE * blocks_per_pixel).enumerate() {
                let first_x = (tile_index * TILE * STRIDE).wrapping_sub(1);
                let mut sums = [epilogue.bias; TILE];
                for (row, taps) in input_rows.iter().zip(block_taps) {
                    match row.get(first_x..).and_then(<[f32]>::first_chunk::<INPUT_WIDTH>) {
                        Some(pixels) => accumulate_row::<V, TILE, STRIDE>(pixels, taps, &mut sums),
                        None => {
                            let pixels = copy_with_padding::<INPUT_WIDTH>(row, first_x);
                            accumulate_row::<V, TILE, STRIDE>(&pixels, taps, &mut sums);
                        }
                    }
                }
                for (x, sum) in sums.into_iter().enumerate() {
                    if let Some(output_block) = tile.get_mut(x * blocks_per_pixel + block) {
                        *output_block = epilogue.apply_activation(sum);
                    }
                }
            }
        }
    }
}

/// Adds the products of one input row and its three `taps` to the `sums` of a tile.
#[inline(always)]
fn accumulate_row<V: SimdVector, const TILE: usize, const STRIDE: usize>(
    pixels: &[f32],
    taps: &[Block; 3],
    sums: &mut [V; TILE],
) {
    for (x, sum) in sums.iter_mut().enumerate() {
        for (dx, tap) in taps.iter().enumerate() {
            *sum = V::splat(pixels[x * STRIDE + dx]).mul_add(V::load(tap), *sum);
        }
    }
}

/// Copies `WIDTH` pixels from `first_x` on, with zeros outside `row`. `first_x` may be a wrapped -1.
#[cold]
fn copy_with_padding<const WIDTH: usize>(row: &[f32], first_x: usize) -> [f32; WIDTH] {
    std::array::from_fn(|x| *row.get(first_x.wrapping_add(x)).unwrap_or(&0.0))
}

/// A 3 × 3 depthwise convolution.
pub struct DepthwiseConv {
    pub channel_count: usize,
    /// 1 or 2.
    pub stride: usize,
    filter: Filter,
}

impl DepthwiseConv {
    pub fn new(weights: ArrayView4<f32>, stride: usize, epilogue: Epilogue) -> Self {
        Self { channel_count: weights.dim().0, stride, filter: Filter::new(weights, epilogue) }
    }

    /// `input_rows` are the top, middle and bottom rows of the window.
    pub(super) fn compute_row(&self, instruction_set: InstructionSet, input_rows: [&[Block]; 3], output: &mut [Block]) {
        dispatch!(instruction_set, V => match self.stride {
            1 => self.convolve_row::<V, 1>(input_rows, output),
            _ => self.convolve_row::<V, 2>(input_rows, output),
        });
    }

    /// Processes one block of channels at a time, so that its weights stay in registers. Each input column is loaded
    /// once, and added to every output pixel whose window contains it.
    #[inline(always)]
    fn convolve_row<V: SimdVector, const STRIDE: usize>(&self, rows: [&[Block]; 3], output: &mut [Block]) {
        let blocks_per_pixel = self.channel_count.div_ceil(LANES);
        let row_length = rows[0].len();
        let rows = [rows[0], &rows[1][..row_length], &rows[2][..row_length]];
        for (block, &taps) in self.filter.taps.as_chunks::<9>().0.iter().enumerate() {
            let epilogue = self.filter.epilogue.load_block::<V>(block);
            let first_column = load_column::<V>(rows, block);
            // `current_sum` lacks only the right column of its window. `next_sum` has only the left column of its own.
            let mut current_sum = accumulate_column(first_column, &taps, 1, epilogue.bias);
            let mut next_sum = accumulate_column(first_column, &taps, 0, epilogue.bias);
            let (mut output_index, mut input_index) = (block, block + blocks_per_pixel);
            while input_index < row_length {
                let column =
                    [V::load(&rows[0][input_index]), V::load(&rows[1][input_index]), V::load(&rows[2][input_index])];
                output[output_index] = epilogue.apply_activation(accumulate_column(column, &taps, 2, current_sum));
                let left_sum = accumulate_column(column, &taps, 0, epilogue.bias);
                (current_sum, next_sum) = match STRIDE {
                    1 => (accumulate_column(column, &taps, 1, next_sum), left_sum),
                    _ => {
                        let middle_column = load_column(rows, input_index + blocks_per_pixel);
                        (accumulate_column(middle_column, &taps, 1, left_sum), next_sum)
                    }
                };
                output_index += blocks_per_pixel;
                input_index += STRIDE * blocks_per_pixel;
            }
            if let Some(last_block) = output.get_mut(output_index) {
                *last_block = epilogue.apply_activation(current_sum);
            }
        }
    }
}

/// Adds the products of `column` and column `dx` of the 3 × 3 `taps` to `sum`.
#[inline(always)]
fn accumulate_column<V: SimdVector>(column: [V; 3], taps: &[Block; 9], dx: usize, mut sum: V) -> V {
    for (dy, value) in column.into_iter().enumerate() {
        sum = value.mul_add(V::load(&taps[3 * dy + dx]), sum);
    }
    sum
}

/// Loads block `index` of each row, or zeros if `index` is out of range.
#[inline(always)]
fn load_column<V: SimdVector>([top, middle, bottom]: [&[Block]; 3], index: usize) -> [V; 3] {
    if index < top.len() {
        [V::load(&top[index]), V::load(&middle[index]), V::load(&bottom[index])]
    } else {
        [V::zero(); 3]
    }
}

/// Computes one row of 2 × 2 max pooling from two input rows.
pub(super) fn compute_max_pool_row(
    instruction_set: InstructionSet,
    [top, bottom]: [&[Block]; 2],
    blocks_per_pixel: usize,
    output: &mut [Block],
) {
    let windows = top.chunks_exact(2 * blocks_per_pixel).zip(bottom.chunks_exact(2 * blocks_per_pixel));
    let pixels = output.chunks_exact_mut(blocks_per_pixel);
    dispatch!(instruction_set, V => for ((top, bottom), pixel) in windows.zip(pixels) {
        for (block, output_block) in pixel.iter_mut().enumerate() {
            let left = V::load(&top[block]).max(V::load(&bottom[block]));
            let right = V::load(&top[blocks_per_pixel + block]).max(V::load(&bottom[blocks_per_pixel + block]));
            *output_block = left.max(right).to_block();
        }
    });
}
