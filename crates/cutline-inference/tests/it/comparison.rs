//! Helpers that compare the fused kernels with tract's reference operators.

use cutline_inference::{Engine, Input, InstructionSet, Model, Tensor};
use itertools::Itertools;
use ndarray::{Array, ArrayD, Dimension};

/// Calls `assert_close(instruction_set, reference, fused)` for each output and each supported instruction set.
pub fn compare_engines<T>(compute_outputs: impl Fn(Engine) -> Vec<T>, assert_close: impl Fn(InstructionSet, &T, &T)) {
    let reference_outputs = compute_outputs(Engine::Reference);
    for instruction_set in InstructionSet::detect_all() {
        for (reference, fused) in reference_outputs.iter().zip_eq(&compute_outputs(Engine::Fused(instruction_set))) {
            assert_close(instruction_set, reference, fused);
        }
    }
}

/// Returns all outputs of all items of `batch`.
pub fn collect_outputs<'a>(model: &Model, batch: impl IntoIterator<Item = Input<'a>>) -> Vec<ArrayD<f32>> {
    model.run_batch(batch).unwrap().iter().flatten().map(|output| output.view().unwrap().to_owned()).collect()
}

pub fn to_input<D: Dimension>(array: &Array<f32, D>) -> Input<'static> {
    Input::Image(Tensor::from_slice(array.shape(), &array.iter().copied().collect_vec()).unwrap())
}

/// Returns the L2 norm of the difference, divided by that of `reference`.
pub fn compute_relative_error(reference: &ArrayD<f32>, fused: &ArrayD<f32>) -> f32 {
    assert_eq!(reference.shape(), fused.shape());
    ((reference - fused).pow2().sum() / reference.pow2().sum()).sqrt()
}
