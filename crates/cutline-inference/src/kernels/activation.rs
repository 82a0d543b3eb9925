//! Element-wise functions.

use super::{
    buffer::AlignedBuffer,
    simd::{Block, InstructionSet, SimdVector},
};

pub enum Activation {
    Identity,
    Relu,
    /// Holds each channel's slope for negative inputs.
    PRelu(Vec<f32>),
}

/// The final step of a layer: a bias for each channel, followed by the activation.
pub struct Epilogue {
    bias: AlignedBuffer,
    slopes: AlignedBuffer,
    activation: Activation,
}

/// The [`Epilogue`] of one block of channels, in registers.
#[derive(Clone, Copy)]
pub(super) struct BlockEpilogue<V> {
    pub bias: V,
    lower_bound: V,
    slope: Option<V>,
}

impl Epilogue {
    pub fn new(bias: &[f32], activation: Activation) -> Self {
        let slopes = if let Activation::PRelu(slopes) = &activation { &slopes[..] } else { &[] };
        Self { bias: AlignedBuffer::from_values(bias), slopes: AlignedBuffer::from_values(slopes), activation }
    }

    #[inline(always)]
    pub(super) fn load_block<V: SimdVector>(&self, block_index: usize) -> BlockEpilogue<V> {
        let (lower_bound, slope) = match self.activation {
            Activation::Identity => (f32::NEG_INFINITY, None),
            Activation::Relu => (0.0, None),
            Activation::PRelu(_) => (0.0, Some(V::load(&self.slopes[block_index]))),
        };
        BlockEpilogue { bias: V::load(&self.bias[block_index]), lower_bound: V::splat(lower_bound), slope }
    }
}

impl<V: SimdVector> BlockEpilogue<V> {
    /// Applies the activation to `sum`, which must already include the bias.
    #[inline(always)]
    pub fn apply_activation(self, sum: V) -> Block {
        let clamped = self.lower_bound.max(sum);
        match self.slope {
            Some(slope) => sum.sub(clamped).mul_add(slope, clamped).to_block(),
            None => clamped.to_block(),
        }
    }
}

/// Replaces each value `x` with `x Φ(x)`, where Φ is the standard normal CDF. The absolute error is at most 1e-5.
pub fn apply_gelu(instruction_set: InstructionSet, values: &mut [Block]) {
    /// A least-squares fit to log₂ Φ(-x) for `x` up to `MAX_MAGNITUDE`, weighted by the effect on the result.
    const LOG_TAIL_COEFFICIENTS: [f32; 6] =
        [-1.00005, -1.1507239, -0.46010053, -0.0517501, 0.0070607443, -0.0004707663];
    const MAX_MAGNITUDE: f32 = 6.0;
    dispatch!(instruction_set, V => for block in values {
        let x = V::load(block);
        let magnitude = x.abs().min(V::splat(MAX_MAGNITUDE));
        let tail_probability = exp2(evaluate_polynomial(magnitude, LOG_TAIL_COEFFICIENTS));
        *block = V::zero().max(x).sub(magnitude.mul(tail_probability)).to_block();
    });
}

/// Returns 2 to the power of `x`, for `x` up to 127.
#[inline(always)]
pub(super) fn exp2<V: SimdVector>(x: V) -> V {
    /// Adding 1.5 × 2²³ rounds to an integer in the lowest mantissa bits; 127 is the exponent bias.
    const ROUNDING_OFFSET: f32 = 12_582_912.0 + 127.0;
    /// (ln 2)ⁿ / n!
    const TAYLOR_COEFFICIENTS: [f32; 6] =
        [1.0, std::f32::consts::LN_2, 0.240_226_5, 0.055_504_11, 0.009_618_129, 0.001_333_356];
    /// Keeps the result, and later products of it, out of the slow subnormal range.
    const MIN_EXPONENT: f32 = -64.0;
    let x = x.max(V::splat(MIN_EXPONENT));
    let rounded = x.add(V::splat(ROUNDING_OFFSET));
    let fraction = x.sub(rounded.sub(V::splat(ROUNDING_OFFSET)));
    evaluate_polynomial(fraction, TAYLOR_COEFFICIENTS).mul(rounded.shift_into_exponent())
}

/// Uses Horner's method. `coefficients` starts with the constant term.
#[inline(always)]
fn evaluate_polynomial<V: SimdVector, const N: usize>(x: V, coefficients: [f32; N]) -> V {
    let mut value = V::splat(coefficients[N - 1]);
    for power in (0..N - 1).rev() {
        value = value.mul_add(x, V::splat(coefficients[power]));
    }
    value
}
