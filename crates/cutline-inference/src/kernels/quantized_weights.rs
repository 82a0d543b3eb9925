//! Matrix products in 16-bit and 8-bit integers, which are up to two and four times as fast as in `f32`.
//!
//! Weights have one scale for each output. Inputs are quantised dynamically, so no calibration is needed.

use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

use bytemuck::{cast, cast_slice};
use ndarray::ArrayView2;

use super::{
    activation::Epilogue,
    buffer::AlignedBuffer,
    matmul::{Arithmetic, MAX_ROWS_PER_PASS, Matmul},
    packed_matrix::PackedMatrix,
    quantize::{HADAMARD_SIZE, INPUT_ZERO_POINT, find_max_magnitude, generate_signs, quantize_i8, quantize_i16},
    simd::{Block, InstructionSet, IntegerVector, LANES},
};

/// The largest magnitude of a 16-bit input. The accumulator's remaining bits, out of 31, are for the weights.
const MAX_I16_INPUT: f32 = 16_383.0;
/// With more inputs, each 16-bit weight would have too few bits.
const MAX_I16_INPUT_COUNT: usize = 128;
/// Only a large layer averages out the rounding error of 8 bits.
const MIN_I8_OUTPUT_COUNT: usize = 128;
/// With more inputs, the 32-bit accumulators could overflow.
const MAX_I8_INPUT_COUNT: usize = 65_536;

pub(super) struct QuantizedWeights {
    instruction_set: InstructionSet,
    precision: Precision,
    matrix: PackedMatrix,
    /// The quantisation scale of each output's weights.
    scales: AlignedBuffer,
    /// Initial accumulator values that cancel [`INPUT_ZERO_POINT`], for each output block and chunk. Empty for `I16`.
    zero_point_corrections: AlignedBuffer,
}

enum Precision {
    I16,
    I8 { rotation_signs: AlignedBuffer },
}

impl QuantizedWeights {
    /// Quantises `weights` (outputs × inputs). Returns `None` if the layer should stay in `f32`.
    pub fn new(instruction_set: InstructionSet, weights: ArrayView2<f32>) -> Option<Self> {
        match weights.dim() {
            _ if !instruction_set.is_quantized() => None,
            (MIN_I8_OUTPUT_COUNT.., input_count @ ..=MAX_I8_INPUT_COUNT)
                if input_count.is_multiple_of(HADAMARD_SIZE) =>
            {
                Some(Self::new_i8(instruction_set, weights))
            }
            (_, input_count @ ..=MAX_I16_INPUT_COUNT) if input_count.is_multiple_of(2 * LANES) => {
                Some(Self::new_i16(instruction_set, weights))
            }
            _ => None,
        }
    }

    fn new_i16(instruction_set: InstructionSet, weights: ArrayView2<f32>) -> Self {
        let (output_count, input_count) = weights.dim();
        // The bound on the L1 norm of one output's quantised weights, less a margin for their rounding.
        let max_l1_norm = i32::MAX as f32 / MAX_I16_INPUT - input_count as f32;
        let mut scales = vec![0.0; output_count];
        let matrix = PackedMatrix::from_weights(instruction_set, weights, input_count / 2, |output, values, words| {
            let l1_norm: f32 = values.as_flattened().iter().map(|weight| weight.abs()).sum();
            let max_magnitude = find_max_magnitude(instruction_set, values);
            scales[output] = (l1_norm / max_l1_norm).max(max_magnitude / f32::from(i16::MAX));
            quantize_i16(instruction_set, values, scales[output], words);
        });
        Self {
            instruction_set,
            precision: Precision::I16,
            matrix,
            scales: AlignedBuffer::from_values(&scales),
            zero_point_corrections: AlignedBuffer::default(),
        }
    }

    fn new_i8(instruction_set: InstructionSet, weights: ArrayView2<f32>) -> Self {
        let (output_count, input_count) = weights.dim();
        let depth = input_count / 4;
        let chunk_words = dispatch_x86!(instruction_set, V => V::CHUNK_WORDS).unwrap_or(depth);
        let rotation_signs = generate_signs(input_count);
        let mut rotated = AlignedBuffer::zeroed(input_count / LANES);
        let mut scales = vec![0.0; output_count];
        let mut corrections = AlignedBuffer::zeroed(output_count.div_ceil(LANES) * depth / chunk_words);
        let matrix = PackedMatrix::from_weights(instruction_set, weights, depth, |output, values, words| {
            // Applying the unnormalised rotation to both operands multiplies their product by `HADAMARD_SIZE`.
            let scale = quantize_i8::<true>(instruction_set, values, &rotation_signs, &mut rotated, words);
            scales[output] = scale / HADAMARD_SIZE as f32;
            let chunks = cast_slice::<_, [i8; 4]>(words).chunks_exact(chunk_words);
            for (correction, chunk) in corrections[output / LANES * (depth / chunk_words)..].iter_mut().zip(chunks) {
                let [low, high] = [0, 2].map(|byte| {
                    let sum: i32 = chunk.iter().map(|word| i32::from(word[byte]) + i32::from(word[byte + 1])).sum();
                    -sum * i32::from(INPUT_ZERO_POINT)
                });
                correction[output % LANES] =
                    if chunk_words < depth { cast([low as i16, high as i16]) } else { cast(low + high) };
            }
        });
        Self {
            instruction_set,
            precision: Precision::I8 { rotation_signs },
            matrix,
            scales: AlignedBuffer::from_values(&scales),
            zero_point_corrections: corrections,
        }
    }

    /// Quantises `input`, which has at most [`MAX_ROWS_PER_PASS`] rows, and multiplies it by the weights.
    pub fn apply(&self, input: &[Block], epilogue: &Epilogue, output: &mut [Block], scratch: &mut AlignedBuffer) {
        match &self.precision {
            Precision::I16 => {
                let words = scratch.reserve_scratch(input.len() / 2);
                let scale = find_max_magnitude(self.instruction_set, input) / MAX_I16_INPUT;
                quantize_i16(self.instruction_set, input, scale, words);
                self.multiply::<false>(words, &[scale], epilogue, output);
            }
            Precision::I8 { rotation_signs } => {
                let blocks_per_row = rotation_signs.len();
                let scratch = scratch.reserve_scratch(blocks_per_row + input.len() / 4);
                let (rotated, words) = scratch.split_at_mut(blocks_per_row);
                let mut scales = [0.0; MAX_ROWS_PER_PASS];
                let rows = input.chunks_exact(blocks_per_row).zip(words.chunks_exact_mut(blocks_per_row / 4));
                for ((row, row_words), scale) in rows.zip(&mut scales) {
                    *scale = quantize_i8::<false>(self.instruction_set, row, rotation_signs, rotated, row_words);
                }
                self.multiply::<true>(words, &scales, epilogue, output);
            }
        }
    }

    fn multiply<const IS_I8: bool>(
        &self,
        input_words: &[Block],
        input_scales: &[f32],
        epilogue: &Epilogue,
        output: &mut [Block],
    ) {
        let matmul = Matmul::new(input_words.as_flattened(), &self.matrix, output);
        dispatch_x86!(self.instruction_set, V => {
            matmul.run::<V, _>(&IntegerArithmetic::<IS_I8> { weights: self, input_scales, epilogue })
        });
    }
}

struct IntegerArithmetic<'a, const IS_I8: bool> {
    weights: &'a QuantizedWeights,
    /// One scale for each row of 8-bit input, or one for all rows of 16-bit input.
    input_scales: &'a [f32],
    epilogue: &'a Epilogue,
}

impl<V: IntegerVector, const IS_I8: bool> Arithmetic<V> for IntegerArithmetic<'_, IS_I8> {
    const CHUNK_WORDS: Option<usize> = if IS_I8 { V::CHUNK_WORDS } else { None };

    #[inline(always)]
    fn init_accumulator(&self, chunk_index: usize) -> V {
        if IS_I8 { V::load(&self.weights.zero_point_corrections[chunk_index]) } else { V::zero() }
    }

    #[inline(always)]
    fn add_product(sum: V, left: V, right: V) -> V {
        if IS_I8 { sum.add_i8_products(left, right) } else { sum.add_i16_products(left, right) }
    }

    #[inline(always)]
    fn add_chunk_sum(total: V, chunk_sum: V) -> V {
        total.add_chunk_sum(chunk_sum)
    }

    #[inline(always)]
    fn finalize_rows<const ROWS: usize>(
        &self,
        mut sums: [V; ROWS],
        first_row: usize,
        block_index: usize,
    ) -> [Block; ROWS] {
        let weight_scales = V::load(&self.weights.scales[block_index]);
        let bias = self.epilogue.load_block::<V>(block_index).bias;
        let input_scales = if IS_I8 { &self.input_scales[first_row..][..ROWS] } else { &[self.input_scales[0]; ROWS] };
        for (sum, &input_scale) in sums.iter_mut().zip(input_scales) {
            *sum = sum.to_f32().mul_add(weight_scales.mul(V::splat(input_scale)), bias);
        }
        self.epilogue.finalize_rows(sums, first_row, block_index)
    }

    #[inline(always)]
    fn prefetch(address: *const u8) {
        if IS_I8 {
            // SAFETY: a prefetch is a hint, and never faults.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
        }
    }
}
