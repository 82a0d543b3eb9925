//! Rewrites a graph so that each matched pattern becomes one node.

use std::collections::HashSet;

use anyhow::Result;
use tract_onnx::{
    pb::{AttributeProto, GraphProto, NodeProto, attribute_proto::AttributeType},
    prelude::InferenceModel,
    tract_hir::internal::expand,
};

use super::{
    convolution,
    graph_index::GraphIndex,
    operator::{FusedOperator, PatternMatch},
    transformer,
};
use crate::kernels::InstructionSet;

const NCHW_TO_NHWC: [i64; 4] = [0, 2, 3, 1];
const NHWC_TO_NCHW: [i64; 4] = [0, 3, 1, 2];
/// The `op_type` of a placeholder node. tract does not know it, and [`FusedOperators::install`] replaces it.
const PLACEHOLDER_OP_TYPE: &str = "Fused";

/// The name of each placeholder node, with its operator.
#[derive(Default)]
pub struct FusedOperators(Vec<(String, FusedOperator)>);

impl FusedOperators {
    /// Returns the kernel name of each operator.
    pub fn kernel_names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|(_, operator)| operator.kernel_name())
    }

    /// Whether `node` is a placeholder for one of the operators.
    pub fn contains_node(&self, node: &NodeProto) -> bool {
        self.0.iter().any(|(node_name, _)| *node_name == node.name)
    }

    /// Replaces the placeholder nodes in `model`, which tract has parsed from the rewritten graph.
    pub fn install(self, model: &mut InferenceModel) -> Result<()> {
        for (node_name, operator) in self.0 {
            model.node_by_name_mut(node_name)?.op = expand(operator);
        }
        Ok(())
    }
}

/// Replaces each pattern in `graph` with a placeholder node, and removes the nodes and initialisers that become unused.
pub fn fuse_graph(graph: &mut GraphProto, opset_version: i64, instruction_set: InstructionSet) -> FusedOperators {
    // The subgraph of an `If` or `Loop` can read any value of the outer graph without listing it as an input.
    if graph.node.iter().flat_map(|node| &node.attribute).any(|attribute| attribute.g.is_some()) {
        return FusedOperators::default();
    }
    let index = GraphIndex::new(graph, opset_version);
    // Matching starts at the outputs, so the longest pattern takes precedence and its inner nodes never become live.
    let mut live_values: HashSet<String> = graph.output.iter().map(|output| output.name.clone()).collect();
    let mut live_nodes = Vec::new();
    for node in graph.node.iter().rev() {
        if node.output.iter().any(|output| live_values.contains(output)) {
            let pattern = convolution::match_pattern(&index, node, instruction_set)
                .or_else(|| transformer::match_pattern(&index, node, instruction_set));
            live_values.extend(pattern.as_ref().map_or(&node.input, |pattern| &pattern.inputs).iter().cloned());
            live_nodes.push((node, pattern));
        }
    }

    let (mut nodes, mut operators) = (Vec::new(), FusedOperators::default());
    for (node, pattern) in live_nodes.into_iter().rev() {
        match pattern {
            Some(pattern) => operators.0.push(append_placeholder(pattern, &node.output[0], &mut nodes)),
            None => nodes.push(node.clone()),
        }
    }
    graph.node = nodes;
    graph.initializer.retain(|tensor| live_values.contains(&tensor.name));
    operators
}

/// Appends the placeholder for `pattern` to `nodes`, and returns its name and operator.
///
/// Transposes are added wherever the operator's layout differs from ONNX's. tract removes those that have no consumer.
fn append_placeholder(pattern: PatternMatch, output: &str, nodes: &mut Vec<NodeProto>) -> (String, FusedOperator) {
    let PatternMatch { operator, mut inputs, is_input_channels_last, is_output_channels_last } = pattern;
    let to_channels_last_name = |name: &str| format!("{name}/channels_last");
    if is_input_channels_last {
        for input in &mut inputs {
            let transposed = to_channels_last_name(input);
            if !nodes.iter().any(|node| node.output.contains(&transposed)) {
                nodes.push(build_transpose(input, &transposed, NCHW_TO_NHWC));
            }
            *input = transposed;
        }
    }
    let operator_output = if is_output_channels_last { to_channels_last_name(output) } else { output.into() };
    let placeholder = build_node(PLACEHOLDER_OP_TYPE, inputs, &operator_output);
    let node_name = placeholder.name.clone();
    nodes.push(placeholder);
    nodes.extend(is_output_channels_last.then(|| build_transpose(&operator_output, output, NHWC_TO_NCHW)));
    (node_name, operator)
}

fn build_transpose(input: &str, output: &str, axes: [i64; 4]) -> NodeProto {
    let permutation = AttributeProto {
        name: "perm".into(),
        r#type: AttributeType::Ints as i32,
        ints: axes.into(),
        ..Default::default()
    };
    NodeProto { attribute: vec![permutation], ..build_node("Transpose", vec![input.into()], output) }
}

fn build_node(op_type: &str, inputs: Vec<String>, output: &str) -> NodeProto {
    NodeProto {
        name: format!("{output}/{op_type}"),
        op_type: op_type.into(),
        input: inputs,
        output: vec![output.into()],
        ..Default::default()
    }
}
