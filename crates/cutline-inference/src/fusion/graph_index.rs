//! Graph queries for pattern matching. `None` always means that the pattern does not match.

use std::collections::HashMap;

use itertools::Itertools;
use ndarray::{Array, Dimension, IxDyn};
use tract_onnx::pb::{GraphProto, NodeProto, TensorProto, tensor_proto::DataType};

use crate::preprocess::decode_initializer;

/// Look-up tables of a graph, by value name.
pub struct GraphIndex<'a> {
    producers: HashMap<&'a String, &'a NodeProto>,
    initializers: HashMap<&'a String, &'a TensorProto>,
    use_counts: HashMap<&'a String, usize>,
    /// The axis of a `Softmax` without an `axis` attribute, which depends on the opset version.
    pub default_softmax_axis: i64,
}

impl<'a> GraphIndex<'a> {
    pub fn new(graph: &'a GraphProto, opset_version: i64) -> Self {
        let outputs = graph.output.iter().map(|output| &output.name);
        Self {
            producers: graph.node.iter().filter_map(|node| Some((node.output.first()?, node))).collect(),
            initializers: graph.initializer.iter().map(|tensor| (&tensor.name, tensor)).collect(),
            use_counts: graph.node.iter().flat_map(|node| &node.input).chain(outputs).counts(),
            default_softmax_axis: if opset_version < 13 { 1 } else { -1 },
        }
    }

    /// Returns the producer of an input of `node`, if it is an `op_type` node.
    pub fn get_producer(&self, node: &NodeProto, input_index: usize, op_type: &str) -> Option<&'a NodeProto> {
        self.producers.get(node.input.get(input_index)?).copied().filter(|producer| has_op_type(producer, op_type))
    }

    /// Returns the producer of the first input of `node`, if that value has no other consumer.
    pub fn get_exclusive_producer(&self, node: &NodeProto) -> Option<&'a NodeProto> {
        let name = node.input.first()?;
        self.producers.get(name).copied().filter(|_| self.use_counts[name] == 1)
    }

    /// Returns an input of `node` that is an `f32` initialiser.
    pub fn get_f32_array<D: Dimension>(&self, node: &NodeProto, input_index: usize) -> Option<Array<f32, D>> {
        let tensor = self.initializers.get(node.input.get(input_index)?)?;
        require(tensor.data_type == DataType::Float as i32)?;
        decode_initializer(tensor).ok()?.into_dimensionality().ok()
    }

    /// Returns the values of an `f32` initialiser that has exactly `shape`.
    pub fn get_f32_values(&self, node: &NodeProto, input_index: usize, shape: &[usize]) -> Option<Vec<f32>> {
        let array = self.get_f32_array::<IxDyn>(node, input_index).filter(|array| array.shape() == shape)?;
        Some(array.into_iter().collect())
    }

    pub fn get_f32_scalar(&self, node: &NodeProto, input_index: usize) -> Option<f32> {
        Some(self.get_f32_values(node, input_index, &[])?[0])
    }

    pub fn get_i64_values(&self, node: &NodeProto, input_index: usize) -> Option<Vec<i64>> {
        Some(decode_initializer(self.initializers.get(node.input.get(input_index)?)?).ok()?.into_iter().collect())
    }

    /// Returns the optional third input of a `Conv`, `Gemm` or `LayerNormalization`, or zeros if it is absent.
    pub fn get_bias(&self, node: &NodeProto, length: usize) -> Option<Vec<f32>> {
        if node.input.len() > 2 { self.get_f32_values(node, 2, &[length]) } else { Some(vec![0.0; length]) }
    }
}

/// Whether `node` is the standard operator `op_type`, with at least one input and exactly one output.
pub fn has_op_type(node: &NodeProto, op_type: &str) -> bool {
    node.op_type == op_type && node.domain.is_empty() && node.output.len() == 1 && !node.input.is_empty()
}

pub fn get_int_attribute(node: &NodeProto, name: &str, default: i64) -> Option<i64> {
    Some(node.get_attr_opt(name).ok()?.unwrap_or(default))
}

pub fn get_float_attribute(node: &NodeProto, name: &str, default: f32) -> Option<f32> {
    Some(node.get_attr_opt(name).ok()?.unwrap_or(default))
}

pub fn get_string_attribute<'a>(node: &'a NodeProto, name: &str, default: &'a str) -> Option<&'a str> {
    Some(node.get_attr_opt(name).ok()?.unwrap_or(default))
}

/// Returns the common value of a list attribute such as `strides` or `pads`, if all its elements are equal.
pub fn get_uniform_attribute(node: &NodeProto, name: &str, default: usize) -> Option<usize> {
    node.get_attr_opt_vec(name).ok()?.map_or(Some(default), |values| values.into_iter().all_equal_value().ok())
}

/// With `?`, rejects the pattern unless `condition` holds.
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
