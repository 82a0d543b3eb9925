//! Rewrites the parts of an ONNX graph that tract does not support.

use std::{collections::HashSet, mem};

use anyhow::{Context, Result, ensure};
use ndarray::{ArrayD, Axis};
use tract_onnx::{
    data_resolver::MmapDataResolver,
    pb::{GraphProto, NodeProto, OperatorSetIdProto, TensorProto, tensor_proto::DataType},
    prelude::Datum,
    tensor::load_tensor,
};

/// The highest opset version that tract is tested with. It logs a warning for higher ones.
const MAX_TESTED_OPSET_VERSION: i64 = 18;

/// Replaces block-quantised and reshaped weights with plain `f32` initialisers.
pub fn fold_constant_weights(graph: &mut GraphProto, opsets: &mut [OperatorSetIdProto]) -> Result<()> {
    let original_node_count = graph.node.len();
    fold_block_quantized_weights(graph)?;
    if graph.node.len() < original_node_count {
        // The quantiser sets opset 21 only for the `DequantizeLinear` nodes, which have been removed.
        for opset in opsets.iter_mut().filter(|opset| opset.domain.is_empty()) {
            opset.version = opset.version.min(MAX_TESTED_OPSET_VERSION);
        }
    }
    fold_reshaped_weights(graph)
}

/// Quantisers leave the replaced weights in the list of graph inputs, and tract would require values for them.
pub fn remove_unused_inputs(graph: &mut GraphProto) {
    let used_names: HashSet<_> = graph.node.iter().flat_map(|node| &node.input).collect();
    graph.input.retain(|input| used_names.contains(&input.name));
}

/// Decodes `initializer`, casting its elements to `T` if necessary.
pub fn decode_initializer<T: Datum>(initializer: &TensorProto) -> Result<ArrayD<T>> {
    let tensor = load_tensor(&MmapDataResolver, initializer, None)?;
    if tensor.datum_type() == T::datum_type() { tensor } else { tensor.cast_to::<T>()?.into_owned() }.into_plain_array()
}

fn fold_block_quantized_weights(graph: &mut GraphProto) -> Result<()> {
    for node in mem::take(&mut graph.node) {
        match node.get_attr_opt::<usize>("block_size") {
            Ok(Some(block_size @ 1..)) if node.op_type == "DequantizeLinear" => {
                let weights = dequantize_weights(graph, &node, block_size)?;
                graph.initializer.push(weights);
            }
            _ => graph.node.push(node),
        }
    }
    Ok(())
}

/// Computes `(value - zero_point) × scale`, where each `block_size` values along an axis share both parameters.
fn dequantize_weights(graph: &GraphProto, node: &NodeProto, block_size: usize) -> Result<TensorProto> {
    let decode_input = |input_index: usize| -> Result<ArrayD<f32>> {
        decode_initializer(find_initializer(graph, node, input_index).with_context(|| {
            format!("input {input_index} of the block-quantised node {} must be an initialiser", node.name)
        })?)
    };
    let (mut values, scales, zero_points) = (decode_input(0)?, decode_input(1)?, decode_input(2)?);
    let axis = Axis(node.get_attr_opt::<i64>("axis")?.unwrap_or(1).rem_euclid(values.ndim() as i64) as usize);
    let (block_count, scale_count) = (values.len_of(axis).div_ceil(block_size), scales.len_of(axis));
    ensure!(scale_count == block_count, "node {} has {scale_count} scales for {block_count} blocks", node.name);

    let parameters = scales.axis_chunks_iter(axis, 1).zip(zero_points.axis_chunks_iter(axis, 1));
    for (mut block, (scale, zero_point)) in values.axis_chunks_iter_mut(axis, block_size).zip(parameters) {
        block -= &zero_point;
        block *= &scale;
    }
    Ok(TensorProto {
        name: node.output[0].clone(),
        dims: values.shape().iter().map(|&length| length as i64).collect(),
        data_type: DataType::Float as i32,
        float_data: values.into_flat().to_vec(),
        ..TensorProto::default()
    })
}

/// The quantiser stores each convolution's weights as a matrix, followed by a `Reshape` node.
fn fold_reshaped_weights(graph: &mut GraphProto) -> Result<()> {
    for node in mem::take(&mut graph.node) {
        if node.op_type == "Reshape"
            && let (Some(weights), Some(shape)) = (find_initializer(graph, &node, 0), find_initializer(graph, &node, 1))
            && let dims = decode_initializer::<i64>(shape)?.into_iter().collect::<Vec<_>>()
            && dims.iter().all(|&length| length > 0)
        {
            graph.initializer.push(TensorProto { name: node.output[0].clone(), dims, ..weights.clone() });
        } else {
            graph.node.push(node);
        }
    }
    Ok(())
}

fn find_initializer<'a>(graph: &'a GraphProto, node: &NodeProto, input_index: usize) -> Option<&'a TensorProto> {
    graph.initializer.iter().find(|tensor| Some(&tensor.name) == node.input.get(input_index))
}
