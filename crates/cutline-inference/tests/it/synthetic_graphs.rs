//! Edge cases of the fused kernels, on generated graphs with random weights.

use cutline_inference::{Engine, InputShape, InstructionSet, Model};
use itertools::Itertools;
use ndarray::{Array2, Array4};
use prost::Message;
use tract_onnx::pb::{attribute_proto::AttributeType, tensor_proto::DataType, tensor_shape_proto::*, *};

use crate::comparison::{collect_outputs, compare_engines, compute_relative_error, to_input};

const IMAGE_BATCH_SHAPE: [i64; 4] = [2, 3, 8, 8];

/// A graph in which each node consumes the output of the previous one.
struct SequentialGraph {
    graph: GraphProto,
    rng: fastrand::Rng,
}

impl SequentialGraph {
    fn new(input_shape: &[i64]) -> Self {
        let dimensions = input_shape
            .iter()
            .map(|&length| Dimension { value: Some(dimension::Value::DimValue(length)), ..Default::default() });
        let shape = Some(TensorShapeProto { dim: dimensions.collect() });
        let tensor = type_proto::Value::TensorType(type_proto::Tensor { elem_type: DataType::Float as i32, shape });
        let r#type = Some(TypeProto { value: Some(tensor), ..Default::default() });
        let input = vec![ValueInfoProto { name: "0".into(), r#type, ..Default::default() }];
        Self { graph: GraphProto { input, ..Default::default() }, rng: fastrand::Rng::with_seed(1) }
    }

    fn add_node(mut self, op_type: &str, weight_shapes: &[&[i64]], attribute: Vec<AttributeProto>) -> Self {
        let node_index = self.graph.node.len();
        let mut input = vec![node_index.to_string()];
        for shape in weight_shapes {
            let name = format!("{node_index}.{}", input.len());
            input.push(name.clone());
            self.graph.initializer.push(TensorProto {
                name,
                dims: shape.to_vec(),
                data_type: DataType::Float as i32,
                float_data: (0..shape.iter().product()).map(|_| self.rng.f32() - 0.5).collect(),
                ..Default::default()
            });
        }
        let output = vec![(node_index + 1).to_string()];
        self.graph.node.push(NodeProto { op_type: op_type.into(), input, output, attribute, ..Default::default() });
        self
    }

    fn add_conv(self, input_channels: i64, output_channels: i64, size: i64, stride: i64, group_count: i64) -> Self {
        let group = AttributeProto {
            name: "group".into(),
            r#type: AttributeType::Int as i32,
            i: group_count,
            ..Default::default()
        };
        let attributes =
            vec![group, build_ints_attribute("strides", &[stride; 2]), build_ints_attribute("pads", &[size / 2; 4])];
        let weight_shape = [output_channels, input_channels / group_count, size, size];
        self.add_node("Conv", &[&weight_shape, &[output_channels]], attributes)
    }

    fn add_max_pool(self) -> Self {
        let attributes = vec![build_ints_attribute("kernel_shape", &[2, 2]), build_ints_attribute("strides", &[2, 2])];
        self.add_node("MaxPool", &[], attributes)
    }

    fn encode_onnx(&self) -> Vec<u8> {
        let output = vec![ValueInfoProto { name: self.graph.node.len().to_string(), ..Default::default() }];
        let opset_import = vec![OperatorSetIdProto { domain: String::new(), version: 13 }];
        let graph = Some(GraphProto { output, ..self.graph.clone() });
        ModelProto { opset_import, graph, ..Default::default() }.encode_to_vec()
    }

    fn assert_matches_reference(mut self) {
        let images = [(7, 9), (61, 23), (18, 203), (150, 70)]
            .map(|(height, width)| Array4::from_shape_simple_fn((2, 3, height, width), || self.rng.f32()));
        let compute_outputs = |engine| {
            let model = Model::from_onnx(&self.encode_onnx(), InputShape::AnyImageSize, engine).unwrap();
            collect_outputs(&model, images.iter().map(to_input))
        };
        compare_engines(compute_outputs, |instruction_set, reference, fused| {
            let tolerance = if instruction_set.is_quantized() { 1e-3 } else { 1e-5 };
            let error = compute_relative_error(reference, fused);
            assert!(error < tolerance, "{instruction_set:?}, {:?}: {error}", reference.shape());
        });
    }
}

fn build_ints_attribute(name: &str, values: &[i64]) -> AttributeProto {
    AttributeProto { name: name.into(), r#type: AttributeType::Ints as i32, ints: values.into(), ..Default::default() }
}

#[test]
fn convolutions_support_odd_sizes_and_channel_counts() {
    SequentialGraph::new(&IMAGE_BATCH_SHAPE)
        .add_conv(3, 48, 3, 2, 1)
        .add_node("PRelu", &[&[48, 1, 1]], vec![])
        .add_conv(48, 32, 1, 1, 1)
        .add_conv(32, 32, 3, 2, 32)
        .add_conv(32, 21, 1, 1, 1)
        .add_max_pool()
        .add_conv(21, 21, 3, 1, 21)
        .assert_matches_reference();
}

#[test]
fn unmatched_nodes_run_on_tract_between_fused_operators() {
    SequentialGraph::new(&IMAGE_BATCH_SHAPE)
        .add_conv(3, 16, 3, 1, 1)
        .add_conv(16, 32, 5, 1, 1)
        .add_node("Relu", &[], vec![])
        .add_max_pool()
        .add_conv(32, 32, 3, 1, 32)
        .add_node("Abs", &[], vec![])
        .add_conv(32, 16, 1, 1, 2)
        .add_conv(16, 5, 1, 1, 1)
        .assert_matches_reference();
}

#[test]
fn truncated_onnx_file_is_rejected() {
    let bytes = SequentialGraph::new(&IMAGE_BATCH_SHAPE).add_conv(3, 16, 3, 1, 1).encode_onnx();
    let error = Model::from_onnx(&bytes[..bytes.len() / 2], InputShape::Declared, Engine::default()).err().unwrap();
    assert!(error.to_string().contains("truncated"), "{error}");
}

/// An accumulator is largest when the input is a multiple of that output's weights.
#[test]
fn quantized_accumulators_do_not_overflow() {
    for (input_count, tolerance) in [(32, 0.003), (96, 0.003), (128, 0.03), (768, 0.03)] {
        let output_count = if input_count < 128 { 48 } else { 149 };
        let mut graph = SequentialGraph::new(&[output_count, input_count]).add_node(
            "Gemm",
            &[&[input_count, output_count]],
            vec![],
        );
        let values = &mut graph.graph.initializer[0].float_data;
        let mut weights =
            Array2::from_shape_vec((input_count as usize, output_count as usize), values.clone()).unwrap();
        weights.column_mut(0).fill(0.5);
        // The rotation converts a single outlier to many values of equal magnitude.
        weights.diag_mut().iter_mut().skip(1).step_by(2).for_each(|weight| *weight = 20.0);
        *values = weights.iter().copied().collect();

        for factor in [1.0f32, -300.0] {
            let input = to_input(&(&weights.t() * factor));
            let compute_outputs = |engine| {
                let model = Model::from_onnx(&graph.encode_onnx(), InputShape::Declared, engine).unwrap();
                collect_outputs(&model, [input.clone()])
            };
            compare_engines(compute_outputs, |instruction_set, reference, fused| {
                for (reference_row, fused_row) in reference.outer_iter().zip(fused.outer_iter()) {
                    let error = compute_relative_error(&reference_row.to_owned(), &fused_row.to_owned());
                    assert!(error < tolerance, "{instruction_set:?}, {input_count} inputs: {error}");
                }
            });
            let quantized = InstructionSet::detect_all().filter(|instruction_set| instruction_set.is_quantized());
            assert!(quantized.map(Engine::Fused).map(compute_outputs).all_equal(), "{input_count} inputs");
        }
    }
}
