//! Converts floats to 16-bit or 8-bit integers, in a permuted order that is the same for inputs and weights.
//!
//! A few outlier channels would leave the other channels only a few of the 8-bit levels. A randomised Hadamard
//! rotation therefore spreads each channel over many first. Rotating both operands preserves their dot product.

use bytemuck::cast;

use super::{
    buffer::AlignedBuffer,
    simd::{Block, I8_CHUNK_WORDS, InstructionSet, IntegerVector, LANES, SimdVector},
};

const HADAMARD_BLOCKS: usize = 8;
/// The rotation multiplies each value by a sign, then applies the Hadamard transform to groups of this many values.
pub const HADAMARD_SIZE: usize = HADAMARD_BLOCKS * LANES;
/// Added to 8-bit inputs, because the multiply instructions need one unsigned operand.
pub const INPUT_ZERO_POINT: u8 = 128;
/// The lower bound of a maximum magnitude, which keeps the scale of an all-zero row invertible.
const MIN_MAGNITUDE: f32 = 1e-12;
/// The largest L2 norm of the 32 quantised values that share a 16-bit accumulator. Rounding adds at most √8, so the
/// dot product of two such vectors is below 181² and fits an `i16`.
const MAX_CHUNK_NORM: f32 = 178.0;

/// Returns fixed pseudo-random signs, so that all-positive inputs do not concentrate in one Hadamard coefficient.
pub fn generate_signs(count: usize) -> AlignedBuffer {
    let mut rng = fastrand::Rng::with_seed(0);
    AlignedBuffer::from_values(&(0..count).map(|_| if rng.bool() { 1.0 } else { -1.0 }).collect::<Vec<_>>())
}

/// Returns the largest absolute value in `values`, which must have an even number of blocks.
pub fn find_max_magnitude(instruction_set: InstructionSet, values: &[Block]) -> f32 {
    dispatch_x86!(instruction_set, V => {
        let mut maxima = [V::splat(MIN_MAGNITUDE); 2];
        for [even, odd] in values.as_chunks().0 {
            maxima = [maxima[0].max(V::load(even).abs()), maxima[1].max(V::load(odd).abs())];
        }
        maxima[0].max(maxima[1]).reduce_max()
    })
}

/// Writes `values / scale` to `words` as `i16`.
pub fn quantize_i16(instruction_set: InstructionSet, values: &[Block], scale: f32, words: &mut [Block]) {
    dispatch_x86!(instruction_set, V => for (word_block, pair) in words.iter_mut().zip(values.as_chunks().0) {
        *word_block = scale_to_i16::<V>(pair, scale.recip()).to_block();
    });
}

/// Rotates `row` into the scratch space `rotated`, and writes it to `words` as bytes from -127 to 127, plus
/// [`INPUT_ZERO_POINT`] unless `IS_WEIGHTS`. Returns the quantisation scale.
pub fn quantize_i8<const IS_WEIGHTS: bool>(
    instruction_set: InstructionSet,
    row: &[Block],
    signs: &[Block],
    rotated: &mut [Block],
    words: &mut [Block],
) -> f32 {
    dispatch_x86!(instruction_set, V => {
        rotate_row::<V>(row, signs, rotated);
        let scale = compute_i8_scale::<V, IS_WEIGHTS>(rotated);
        let offsets = V::splat(cast([if IS_WEIGHTS { 0 } else { INPUT_ZERO_POINT }; 4]));
        for (word_block, [low, high]) in words.iter_mut().zip(rotated.as_chunks().0.as_chunks().0) {
            let (low, high) = (scale_to_i16::<V>(low, scale.recip()), scale_to_i16::<V>(high, scale.recip()));
            *word_block = low.pack_i8(high, offsets).to_block();
        }
        scale
    })
}

#[inline(always)]
fn scale_to_i16<V: IntegerVector>([low, high]: &[Block; 2], factor: f32) -> V {
    V::load(low).mul(V::splat(factor)).pack_i16(V::load(high).mul(V::splat(factor)))
}

/// Returns the smallest scale at which no AVX2 accumulator can overflow. AVX-512 uses it too, for identical results.
#[inline(always)]
fn compute_i8_scale<V: IntegerVector, const IS_WEIGHTS: bool>(values: &[Block]) -> f32 {
    let (mut max_magnitude, mut max_squared_norm) = (V::splat(MIN_MAGNITUDE), V::zero());
    for chunk in values.as_chunks::<{ 4 * I8_CHUNK_WORDS / LANES }>().0 {
        let (mut magnitude, mut squared_norm) = (V::zero(), V::zero());
        for block in chunk {
            let x = V::load(block);
            (magnitude, squared_norm) = (magnitude.max(x.abs()), x.mul_add(x, squared_norm));
            if IS_WEIGHTS {
                // Two adjacent weights can both be multiplied by 255, and the sum of those products must not saturate.
                magnitude = magnitude.max(x.add(x.swap_lanes(1)).abs());
            }
        }
        // Distance 2 is omitted, because those lanes go to different halves of a word.
        for distance in [8, 4, 1] {
            squared_norm = squared_norm.add(squared_norm.swap_lanes(distance));
        }
        (max_magnitude, max_squared_norm) = (max_magnitude.max(magnitude), max_squared_norm.max(squared_norm));
    }
    (max_magnitude.reduce_max() / f32::from(i8::MAX)).max(max_squared_norm.reduce_max().sqrt() / MAX_CHUNK_NORM)
}

/// Applies the rotation. The groups' blocks are interleaved in `rotated`, so that a group with a large norm is spread
/// over several chunks.
#[inline(always)]
fn rotate_row<V: IntegerVector>(row: &[Block], signs: &[Block], rotated: &mut [Block]) {
    let groups = row.as_chunks::<HADAMARD_BLOCKS>().0.iter().zip(signs.as_chunks::<HADAMARD_BLOCKS>().0);
    let group_count = groups.len();
    for (group_index, (values, signs)) in groups.enumerate() {
        let mut group = [V::zero(); HADAMARD_BLOCKS];
        for block in 0..HADAMARD_BLOCKS {
            let x = V::load(&values[block]).mul(V::load(&signs[block]));
            let x = apply_butterfly::<V, 2>(apply_butterfly::<V, 1>(x));
            group[block] = apply_butterfly::<V, 8>(apply_butterfly::<V, 4>(x));
        }
        // The remaining butterfly stages combine values in different blocks.
        for stage in 0..HADAMARD_BLOCKS.ilog2() {
            for low in 0..HADAMARD_BLOCKS {
                let high = low | 1 << stage;
                if high != low {
                    (group[low], group[high]) = (group[low].add(group[high]), group[low].sub(group[high]));
                }
            }
        }
        for (block, value) in group.into_iter().enumerate() {
            rotated[block * group_count + group_index] = value.to_block();
        }
    }
}

/// Applies the stage of the Hadamard transform that combines lanes `DISTANCE` apart within one block.
#[inline(always)]
fn apply_butterfly<V: IntegerVector, const DISTANCE: usize>(x: V) -> V {
    let signs = const {
        let (mut signs, mut lane) = ([0.0; LANES], 0);
        while lane < LANES {
            signs[lane] = if lane & DISTANCE == 0 { 1.0 } else { -1.0 };
            lane += 1;
        }
        signs
    };
    x.mul_add(V::load(&signs), x.swap_lanes(DISTANCE))
}
