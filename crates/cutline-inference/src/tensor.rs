//! The tensor type of the public API.

use anyhow::Result;
use ndarray::ArrayViewD;
use tract_onnx::prelude as tract;

/// A dense, row-major tensor. Passing it to or from a model does not copy its elements.
///
/// The constructors create `f32` tensors. The accessors fail for a model output of another element type.
#[derive(Clone, Debug)]
pub struct Tensor(pub(crate) tract::Tensor);

impl Tensor {
    pub fn zeros(shape: &[usize]) -> Result<Self> {
        tract::Tensor::zero::<f32>(shape).map(Self)
    }

    /// Copies `values`, whose length must be the product of `shape`.
    pub fn from_slice(shape: &[usize], values: &[f32]) -> Result<Self> {
        tract::Tensor::from_shape(shape, values).map(Self)
    }

    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    pub fn as_slice(&self) -> Result<&[f32]> {
        self.0.try_as_plain_ram()?.as_slice()
    }

    pub fn as_mut_slice(&mut self) -> Result<&mut [f32]> {
        Ok(self.0.to_plain_array_view_mut()?.into_slice().expect("a dense tensor is contiguous"))
    }

    pub fn view(&self) -> Result<ArrayViewD<'_, f32>> {
        self.0.to_plain_array_view()
    }
}
