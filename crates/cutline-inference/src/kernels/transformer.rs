//! Layer normalisation and self-attention. Each token is one row of whole blocks.

use std::f32::consts::LOG2_E;

use super::{
    activation::{Activation, Epilogue, exp2},
    buffer::AlignedBuffer,
    matmul::Matmul,
    packed_matrix::PackedMatrix,
    simd::{Block, InstructionSet, LANES, SimdVector},
};

pub struct LayerNorm {
    pub instruction_set: InstructionSet,
    pub scale: Vec<f32>,
    pub bias: Vec<f32>,
    pub epsilon: f32,
}

impl LayerNorm {
    /// Normalises each row of `values` in place.
    pub fn apply(&self, values: &mut [Block]) {
        let (scale, bias, width) = (self.scale.as_chunks().0, self.bias.as_chunks().0, self.scale.len() as f32);
        dispatch!(self.instruction_set, V => for row in values.chunks_exact_mut(scale.len()) {
            let (mut sum, mut squared_sum) = (V::zero(), V::zero());
            for block in &*row {
                sum = sum.add(V::load(block));
            }
            let mean = V::splat(sum.reduce_sum() / width);
            for block in &*row {
                let centered = V::load(block).sub(mean);
                squared_sum = centered.mul_add(centered, squared_sum);
            }
            let inverse_std = V::splat((squared_sum.reduce_sum() / width + self.epsilon).sqrt().recip());
            for (block, (scale, bias)) in row.iter_mut().zip(scale.iter().zip(bias)) {
                *block = V::load(block).sub(mean).mul(inverse_std).mul_add(V::load(scale), V::load(bias)).to_block();
            }
        });
    }
}

/// Unmasked multi-head attention: `softmax(queries × keysᵀ × scale) × values` for each head.
pub struct Attention {
    pub instruction_set: InstructionSet,
    pub head_count: usize,
    pub head_size: usize,
    /// Must be positive.
    pub scale: f32,
}

impl Attention {
    pub fn apply(&self, [queries, keys, values]: [&[f32]; 3], output: &mut [Block]) {
        let Self { instruction_set, head_count, head_size, scale } = *self;
        let hidden_size = head_count * head_size;
        let token_count = queries.len() / hidden_size;
        let padded_token_count = token_count.next_multiple_of(LANES);
        let mut head_keys = PackedMatrix::zeroed(instruction_set, head_size, token_count);
        let mut head_values = PackedMatrix::zeroed(instruction_set, token_count, head_size);
        let mut scores = AlignedBuffer::zeroed(token_count * padded_token_count / LANES);
        // A bias of `f32::MIN` removes the padding columns from the softmax.
        let mut padding_bias = vec![0.0; token_count];
        padding_bias.resize(padded_token_count, f32::MIN);
        let mask_padding = Epilogue::new(&padding_bias, Activation::Identity);
        let identity = Epilogue::new(&vec![0.0; head_size], Activation::Identity);

        for head_offset in (0..hidden_size).step_by(head_size) {
            for token in 0..token_count {
                let start = token * hidden_size + head_offset;
                head_keys.set_column(token, &keys[start..start + head_size]);
                head_values.set_row(token, values[start..start + head_size].as_chunks().0);
            }
            Matmul { left_stride: hidden_size, ..Matmul::new(&queries[head_offset..], &head_keys, &mut scores) }
                .run_f32(instruction_set, &mask_padding);
            dispatch!(instruction_set, V => for row in scores.chunks_exact_mut(padded_token_count / LANES) {
                apply_softmax::<V>(row, scale);
            });
            let weighted_sum = Matmul {
                row_count: token_count,
                left: scores.as_flattened(),
                left_stride: padded_token_count,
                right: &head_values,
                output: &mut output[head_offset / LANES..],
                output_stride: hidden_size / LANES,
            };
            weighted_sum.run_f32(instruction_set, &identity);
        }
    }
}

/// Replaces `row` with `softmax(row × scale)`.
#[inline(always)]
fn apply_softmax<V: SimdVector>(row: &mut [Block], scale: f32) {
    let (mut maximum, mut sum) = (V::splat(f32::MIN), V::zero());
    for block in &*row {
        maximum = maximum.max(V::load(block));
    }
    let maximum = V::splat(maximum.reduce_max());
    for block in &mut *row {
        let exponential = exp2(V::load(block).sub(maximum).mul(V::splat(scale * LOG2_E)));
        sum = sum.add(exponential);
        *block = exponential.to_block();
    }
    let inverse_sum = V::splat(sum.reduce_sum().recip());
    for block in row {
        *block = V::load(block).mul(inverse_sum).to_block();
    }
}
