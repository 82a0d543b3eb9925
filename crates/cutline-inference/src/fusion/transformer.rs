//! Fusion patterns of transformers. The linear layer also occurs at the end of other networks.

use std::f32::consts::FRAC_1_SQRT_2;

use ndarray::{Array1, Array2, ArrayView, ArrayViewMut};
use tract_onnx::{pb::NodeProto, tract_hir::internal::*};

use super::{
    graph_index::{GraphIndex, get_float_attribute, get_int_attribute, has_op_type, require},
    operator::{Kernel, KernelInput, PatternMatch},
};
use crate::kernels::{
    Activation, AlignedBuffer, Attention, Dense, Epilogue, InstructionSet, LANES, LayerNorm, apply_gelu,
    write_padded_rows,
};

/// Matches a pattern whose last node is `node`.
pub fn match_pattern(graph: &GraphIndex, node: &NodeProto, instruction_set: InstructionSet) -> Option<PatternMatch> {
    match_linear(graph, node, instruction_set)
        .or_else(|| match_layer_norm(graph, node, instruction_set))
        .or_else(|| match_attention(graph, node, instruction_set))
}

/// Returns `shape` with its last dimension, which must be `input_width`, replaced by `output_width`.
fn replace_last_dimension(shape: &[TDim], input_width: usize, output_width: usize) -> TractResult<TVec<TDim>> {
    match shape {
        [leading @ .., width] if *width == input_width.into() => {
            Ok(leading.iter().cloned().chain([output_width.into()]).collect())
        }
        _ => bail!("expected a last dimension of {input_width}, got the shape {shape:?}"),
    }
}

struct Linear {
    instruction_set: InstructionSet,
    dense: Dense,
    has_gelu: bool,
}

/// Matches `Gemm`, or `MatMul` and `Add`, followed by an optional GELU.
fn match_linear(graph: &GraphIndex, last_node: &NodeProto, instruction_set: InstructionSet) -> Option<PatternMatch> {
    let gelu_input = match_gelu(graph, last_node);
    let sum = gelu_input.unwrap_or(last_node);
    let is_gemm = has_op_type(sum, "Gemm");
    let product =
        if is_gemm { sum } else { graph.get_producer(sum, 0, "MatMul").filter(|_| has_op_type(sum, "Add"))? };
    require(get_float_attribute(product, "alpha", 1.0)? == 1.0 && get_float_attribute(product, "beta", 1.0)? == 1.0)?;
    require(get_int_attribute(product, "transA", 0)? == 0)?;

    let initializer: Array2<f32> = graph.get_f32_array(product, 1)?;
    let weights = if get_int_attribute(product, "transB", 0)? == 0 { initializer.t() } else { initializer.view() };
    let (output_count, input_count) = weights.dim();
    require(input_count > 0 && input_count.is_multiple_of(LANES))?;
    let bias =
        if is_gemm { graph.get_bias(sum, output_count)? } else { graph.get_f32_values(sum, 1, &[output_count])? };
    let dense = Dense::new(instruction_set, weights, Epilogue::new(&bias, Activation::Identity));
    Some(PatternMatch::new(Linear { instruction_set, dense, has_gelu: gelu_input.is_some() }, &product.input[..1]))
}

/// Matches `x × (erf(x / √2) + 1) × 0.5`, and returns the `Add` node that produces `x`.
fn match_gelu<'a>(graph: &GraphIndex<'a>, last_node: &NodeProto) -> Option<&'a NodeProto> {
    require(has_op_type(last_node, "Mul"))?;
    let gated = graph.get_producer(last_node, 0, "Mul")?;
    let gate = graph.get_producer(gated, 1, "Add")?;
    let scaled = graph.get_producer(graph.get_producer(gate, 0, "Erf")?, 0, "Mul")?;
    let constants = [scaled, gate, last_node].map(|node| graph.get_f32_scalar(node, 1));
    require(constants == [FRAC_1_SQRT_2, 1.0, 0.5].map(Some))?;
    graph.get_producer(gated, 0, "Add").filter(|_| scaled.input[0] == gated.input[0])
}

impl Kernel for Linear {
    fn name(&self) -> &'static str {
        "Linear"
    }

    fn infer_output_shape(&self, input_shape: &[TDim]) -> TractResult<TVec<TDim>> {
        replace_last_dimension(input_shape, self.dense.input_count, self.dense.output_count)
    }

    fn run(&self, inputs: &[KernelInput], output: &mut [f32]) -> TractResult<()> {
        write_padded_rows(output, self.dense.output_count, |output| {
            self.dense.apply(inputs[0].values.as_chunks().0, output, &mut AlignedBuffer::default());
            if self.has_gelu {
                apply_gelu(self.instruction_set, output);
            }
        });
        Ok(())
    }
}

/// Matches `LayerNormalization`, optionally preceded by the `Add` of a residual connection.
fn match_layer_norm(graph: &GraphIndex, node: &NodeProto, instruction_set: InstructionSet) -> Option<PatternMatch> {
    require(has_op_type(node, "LayerNormalization") && get_int_attribute(node, "axis", -1)? == -1)?;
    let scale: Array1<f32> = graph.get_f32_array(node, 1)?;
    require(scale.len().is_multiple_of(LANES))?;
    let (bias, epsilon) = (graph.get_bias(node, scale.len())?, get_float_attribute(node, "epsilon", 1e-5)?);
    // A residual connection adds to the output of the previous normalisation, and preserves its shape.
    let residual_add =
        graph.get_producer(node, 0, "Add").filter(|add| graph.get_producer(add, 0, "LayerNormalization").is_some());
    let inputs = residual_add.map_or(&node.input[..1], |add| &add.input);
    Some(PatternMatch::new(LayerNorm { instruction_set, scale: scale.to_vec(), bias, epsilon }, inputs))
}

impl Kernel for LayerNorm {
    fn name(&self) -> &'static str {
        "LayerNorm"
    }

    fn infer_output_shape(&self, input_shape: &[TDim]) -> TractResult<TVec<TDim>> {
        replace_last_dimension(input_shape, self.scale.len(), self.scale.len())
    }

    fn run(&self, inputs: &[KernelInput], output: &mut [f32]) -> TractResult<()> {
        output.copy_from_slice(inputs[0].values);
        if let Some(addend) = inputs.get(1) {
            let mut sum = ArrayViewMut::from_shape(inputs[0].shape, &mut *output)?;
            let addend = ArrayView::from_shape(addend.shape, addend.values)?;
            sum += &addend.broadcast(inputs[0].shape).with_context(|| {
                format!("cannot broadcast the residual shape {:?} to {:?}", addend.shape(), inputs[0].shape)
            })?;
        }
        self.apply(output.as_chunks_mut().0);
        Ok(())
    }
}

/// Matches attention, from the `Reshape` nodes that split tokens × hidden size into heads to the one that merges them.
fn match_attention(graph: &GraphIndex, merge: &NodeProto, instruction_set: InstructionSet) -> Option<PatternMatch> {
    let get_transposed_producer = |node: &NodeProto, input_index: usize, axes: [i64; 3], op_type: &str| {
        let transpose = graph.get_producer(node, input_index, "Transpose")?;
        require(transpose.get_attr_vec::<i64>("perm").ok()? == axes)?;
        graph.get_producer(transpose, 0, op_type)
    };
    require(has_op_type(merge, "Reshape"))?;
    let weighted_sum = get_transposed_producer(merge, 0, [1, 0, 2], "MatMul")?;
    let softmax = graph.get_producer(weighted_sum, 0, "Softmax")?;
    let scaled_scores = graph.get_producer(softmax, 0, "Mul")?;
    let scores = graph.get_producer(scaled_scores, 0, "MatMul")?;
    // Queries, keys and values.
    let splits = [
        get_transposed_producer(scores, 0, [1, 0, 2], "Reshape")?,
        get_transposed_producer(scores, 1, [1, 2, 0], "Reshape")?,
        get_transposed_producer(weighted_sum, 1, [1, 0, 2], "Reshape")?,
    ];
    let split_shape = graph.get_i64_values(splits[0], 1)?;
    let [0, head_count @ (1..), head_size @ (1..)] = split_shape[..] else { return None };
    require(splits.iter().all(|split| graph.get_i64_values(split, 1).as_ref() == Some(&split_shape)))?;
    require(graph.get_i64_values(merge, 1)? == [0, head_count * head_size])?;
    require(matches!(get_int_attribute(softmax, "axis", graph.default_softmax_axis)?, -1 | 2))?;

    let (head_count, head_size) = (head_count as usize, head_size as usize);
    let scale = graph.get_f32_scalar(scaled_scores, 1)?;
    require(head_size.is_multiple_of(LANES) && scale > 0.0)?;
    let inputs = splits.map(|split| split.input[0].clone());
    Some(PatternMatch::new(Attention { instruction_set, head_count, head_size, scale }, &inputs))
}

impl Kernel for Attention {
    fn name(&self) -> &'static str {
        "Attention"
    }

    fn infer_output_shape(&self, input_shape: &[TDim]) -> TractResult<TVec<TDim>> {
        let token_count = input_shape.first().context("attention needs an input with a token axis, got a scalar")?;
        Ok(tvec![token_count.clone(), (self.head_count * self.head_size).into()])
    }

    fn run(&self, inputs: &[KernelInput], output: &mut [f32]) -> TractResult<()> {
        ensure!(
            inputs.iter().all(|input| input.values.len() == output.len()),
            "queries, keys and values must each have {} elements",
            output.len()
        );
        self.apply([0, 1, 2].map(|index| inputs[index].values), output.as_chunks_mut().0);
        Ok(())
    }
}
