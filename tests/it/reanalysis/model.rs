//! A custom embedding model, derived from SFace so that its output can be predicted.
//!
//! Like ArcFace's files, it takes BGR values from −1 to 1 in batches of any size. All its 512-dimensional embeddings have
//! a large common component, so its cosines for different people are as high as SFace's for one person.

use cutline_inference::manifest::SFACE;
use cutline_test_support::photos::get_models_directory;
use prost::Message;
use tract_onnx::pb::{
    AttributeProto, ModelProto, NodeProto, TensorProto, attribute_proto::AttributeType, tensor_proto::DataType,
    tensor_shape_proto::dimension, type_proto,
};

pub const DIMENSIONS: usize = 512;
/// The norm of the common component. SFace's cosine c becomes (c + 1) / 2.
const COMMON_NORM: f32 = 1.0;

pub const SETTINGS: &str = "embedder = 'wide.onnx'\nembedder_channels = 'bgr'
embedder_strangers = 0.54\nembedder_threshold = 0.7\nembedder_same = 0.82\n";

/// A row of a normalised Hadamard matrix, whose rows are orthonormal.
fn get_basis_vector(row: usize) -> impl Iterator<Item = f32> {
    let sign = move |column: usize| if (row & column).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
    (0..DIMENSIONS).map(move |column| sign(column) / (DIMENSIONS as f32).sqrt())
}

/// The model's unit embedding of the face whose SFace embedding is `sface`.
pub fn predict_embedding(sface: &[f32]) -> Vec<f32> {
    let mut sum = vec![0.0; DIMENSIONS];
    for (row, weight) in sface.iter().chain(&[COMMON_NORM]).enumerate() {
        sum.iter_mut().zip(get_basis_vector(row)).for_each(|(sum, x)| *sum += weight * x / COMMON_NORM.hypot(1.0));
    }
    sum
}

pub fn build_onnx_file() -> Vec<u8> {
    let mut model = ModelProto::decode(SFACE.read_verified(&get_models_directory()).unwrap().as_slice()).unwrap();
    let graph = model.graph.as_mut().unwrap();
    let input = std::mem::replace(&mut graph.input[0].name, "faces".into());
    let output = std::mem::replace(&mut graph.output[0].name, "embeddings".into());
    let type_proto::Value::TensorType(faces) = graph.input[0].r#type.as_mut().unwrap().value.as_mut().unwrap();
    faces.shape.as_mut().unwrap().dim[0].value = Some(dimension::Value::DimParam("None".into()));

    let build_tensor = |name: &str, dims: &[i64], float_data| TensorProto {
        name: name.into(),
        dims: dims.into(),
        data_type: DataType::Float as i32,
        float_data,
        ..TensorProto::default()
    };
    graph.initializer.extend([
        TensorProto {
            data_type: DataType::Int64 as i32,
            int64_data: vec![2, 1, 0],
            ..build_tensor("order", &[3], vec![])
        },
        build_tensor("half", &[], vec![127.5]),
        build_tensor("axes", &[128, DIMENSIONS as i64], (0..128).flat_map(get_basis_vector).collect()),
        build_tensor("shared", &[DIMENSIONS as i64], get_basis_vector(128).map(|x| x * COMMON_NORM).collect()),
    ]);
    let build_node = |kind: &str, inputs: &[&str], output: &str| NodeProto {
        name: format!("{output}/{kind}"),
        op_type: kind.into(),
        input: inputs.iter().map(|&input| input.into()).collect(),
        output: vec![output.into()],
        ..NodeProto::default()
    };
    let channels =
        AttributeProto { name: "axis".into(), r#type: AttributeType::Int as i32, i: 1, ..Default::default() };
    let preprocessing = [
        NodeProto { attribute: vec![channels], ..build_node("Gather", &["faces", "order"], "rgb") },
        build_node("Mul", &["rgb", "half"], "stretched"),
        build_node("Add", &["stretched", "half"], &input),
    ];
    graph.node.splice(..0, preprocessing);
    graph.node.extend([
        build_node("ReduceL2", &[&output], "length"),
        build_node("Div", &[&output, "length"], "unit"),
        build_node("MatMul", &["unit", "axes"], "wide"),
        build_node("Add", &["wide", "shared"], "embeddings"),
    ]);
    model.encode_to_vec()
}
