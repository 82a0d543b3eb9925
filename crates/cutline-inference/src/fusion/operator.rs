//! Adapts a kernel to tract's operator traits.

use std::fmt;

use tract_onnx::tract_hir::internal::*;

use crate::kernels::Block;

/// A function from `f32` tensors to one `f32` tensor.
pub trait Kernel: Send + Sync + 'static {
    fn name(&self) -> &'static str;

    /// Computes the output shape from the shape of the first input.
    fn infer_output_shape(&self, input_shape: &[TDim]) -> TractResult<TVec<TDim>>;

    /// Writes `output`, which has the inferred shape and is not empty.
    fn run(&self, inputs: &[KernelInput], output: &mut [f32]) -> TractResult<()>;
}

pub struct KernelInput<'a> {
    pub shape: &'a [usize],
    pub values: &'a [f32],
}

/// A subgraph that one operator can replace. Its output is that of the node at which it was matched.
pub struct PatternMatch {
    pub operator: FusedOperator,
    pub inputs: Vec<String>,
    /// Whether the operator reads NHWC images. ONNX uses NCHW.
    pub is_input_channels_last: bool,
    /// Whether the operator writes NHWC images.
    pub is_output_channels_last: bool,
}

impl PatternMatch {
    /// Creates a match whose operator uses ONNX's layout.
    pub fn new(kernel: impl Kernel, inputs: &[String]) -> Self {
        Self {
            operator: FusedOperator(Arc::new(kernel)),
            inputs: inputs.into(),
            is_input_channels_last: false,
            is_output_channels_last: false,
        }
    }
}

/// A tract operator. Clones share the kernel's weights.
#[derive(Clone)]
pub struct FusedOperator(Arc<dyn Kernel>);

impl FusedOperator {
    pub fn kernel_name(&self) -> &'static str {
        self.0.name()
    }
}

impl Expansion for FusedOperator {
    fn name(&self) -> StaticName {
        Op::name(self)
    }

    fn rules<'r, 'p: 'r, 's: 'r>(
        &'s self,
        solver: &mut Solver<'r>,
        inputs: &'p [TensorProxy],
        outputs: &'p [TensorProxy],
    ) -> InferenceResult {
        solver.equals(&outputs[0].datum_type, f32::datum_type())?;
        solver.given(&inputs[0].shape, move |solver, shape| {
            solver.equals(&outputs[0].shape, self.0.infer_output_shape(&shape)?)
        })
    }

    fn wire(&self, name: &str, model: &mut TypedModel, inputs: &[OutletId]) -> TractResult<TVec<OutletId>> {
        model.wire_node(name, self.clone(), inputs)
    }
}

impl fmt::Debug for FusedOperator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.kernel_name())
    }
}

impl PartialEq for FusedOperator {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for FusedOperator {}

impl Op for FusedOperator {
    fn name(&self) -> StaticName {
        self.kernel_name().into()
    }

    op_as_typed_op!();
}

impl EvalOp for FusedOperator {
    op_out_of_plan!();

    fn eval(&self, _: &EvalContext, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let inputs: TVec<KernelInput> = inputs
            .iter()
            .map(|input| Ok(KernelInput { shape: input.shape(), values: input.try_as_plain_ram()?.as_slice()? }))
            .collect::<TractResult<_>>()?;
        let input_shape: TVec<TDim> = inputs[0].shape.iter().map(TDim::from).collect();
        let output_shape: TVec<usize> =
            self.0.infer_output_shape(&input_shape)?.iter().map(TDim::to_usize).collect::<Result<_, _>>()?;
        let mut output = Tensor::zero_aligned::<f32>(&output_shape, size_of::<Block>())?;
        if output.len() > 0 {
            self.0.run(&inputs, output.try_as_plain_ram_mut()?.as_slice_mut()?)?;
        }
        Ok(tvec!(output.into()))
    }
}

impl TypedOp for FusedOperator {
    fn output_facts(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TypedFact>> {
        Ok(tvec!(f32::fact(self.0.infer_output_shape(&inputs[0].shape)?)))
    }

    as_op!();
}
