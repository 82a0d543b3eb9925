//! The fully connected layer, which also implements 1 × 1 convolutions.

use ndarray::ArrayView2;

#[cfg(target_arch = "x86_64")]
use super::quantized_weights::QuantizedWeights;
use super::{
    activation::Epilogue,
    buffer::AlignedBuffer,
    matmul::{MAX_ROWS_PER_PASS, Matmul},
    packed_matrix::PackedMatrix,
    simd::{Block, InstructionSet, LANES},
};

pub struct Dense {
    pub input_count: usize,
    pub output_count: usize,
    instruction_set: InstructionSet,
    weights: Weights,
    epilogue: Epilogue,
}

enum Weights {
    Float(PackedMatrix),
    #[cfg(target_arch = "x86_64")]
    Quantized(QuantizedWeights),
}

impl Weights {
    fn new(instruction_set: InstructionSet, weights: ArrayView2<f32>) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(quantized) = QuantizedWeights::new(instruction_set, weights) {
            return Self::Quantized(quantized);
        }
        Self::Float(PackedMatrix::from_weights(instruction_set, weights, weights.ncols(), |_, values, words| {
            words.copy_from_slice(values)
        }))
    }
}

impl Dense {
    /// Stores `weights` (outputs × inputs) in the narrowest type that is accurate enough for their shape.
    ///
    /// Panics unless the input count is a multiple of [`LANES`].
    pub fn new(instruction_set: InstructionSet, weights: ArrayView2<f32>, epilogue: Epilogue) -> Self {
        let (output_count, input_count) = weights.dim();
        assert!(input_count.is_multiple_of(LANES));
        let weights = Weights::new(instruction_set, weights);
        Self { input_count, output_count, instruction_set, weights, epilogue }
    }

    /// Writes one row of `output`, padded to whole blocks, for each row of `input`.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only quantisation needs `scratch`"))]
    pub fn apply(&self, input: &[Block], output: &mut [Block], scratch: &mut AlignedBuffer) {
        let input_passes = input.chunks(MAX_ROWS_PER_PASS * (self.input_count / LANES));
        let output_passes = output.chunks_mut(MAX_ROWS_PER_PASS * self.output_count.div_ceil(LANES));
        for (input, output) in input_passes.zip(output_passes) {
            match &self.weights {
                Weights::Float(weights) => {
                    Matmul::new(input.as_flattened(), weights, output).run_f32(self.instruction_set, &self.epilogue)
                }
                #[cfg(target_arch = "x86_64")]
                Weights::Quantized(weights) => weights.apply(input, &self.epilogue, output, scratch),
            }
        }
    }
}
