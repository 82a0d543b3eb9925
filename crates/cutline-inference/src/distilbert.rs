//! Converts the DistilBERT safetensors to an ONNX graph, so that all models share one execution path.

use std::{
    f32::consts::FRAC_1_SQRT_2,
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use anyhow::{Result, ensure};
use ndarray::ArrayView2;
use prost::Message;
use safetensors::{Dtype, SafeTensors};
use tract_onnx::pb::{
    AttributeProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorProto, TensorShapeProto, TypeProto,
    ValueInfoProto,
    attribute_proto::AttributeType,
    tensor_proto::DataType,
    tensor_shape_proto::{Dimension, dimension},
    type_proto,
};

use crate::manifest::{NER_GRAPH, NER_WEIGHTS};

/// The maximum number of tokens in one input of the name tagger, including the special tokens.
pub const MAX_TOKEN_COUNT: usize = 512;
const LAYER_COUNT: usize = 6;
const HEAD_COUNT: i64 = 12;
const HEAD_SIZE: i64 = 64;
const LAYER_NORM_EPSILON: f32 = 1e-12;

/// Returns the encoded graph that is cached in `models_dir`, rebuilding it if it is missing or fails verification.
pub fn read_or_build_graph(models_dir: &Path) -> Result<Vec<u8>> {
    NER_GRAPH.read_verified(models_dir).or_else(|_| {
        let model = build_model(&NER_WEIGHTS.read_verified(models_dir)?)?;
        let bytes = model.encode_to_vec();
        if let Err(error) = write_atomically(&models_dir.join(NER_GRAPH.name), &bytes) {
            tracing::debug!("cannot cache {}, so every start rebuilds it: {error}", NER_GRAPH.name);
        }
        Ok(bytes)
    })
}

/// Concurrent processes share the partial file. That is safe because all write the same bytes and none truncates it.
fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let partial_path = path.with_added_extension("part");
    let mut file = File::options().write(true).create(true).truncate(false).open(&partial_path)?;
    let result = file.write_all(bytes).and_then(|()| fs::rename(&partial_path, path));
    result.inspect_err(|_| drop(fs::remove_file(&partial_path)))
}

fn build_model(safetensors: &[u8]) -> Result<ModelProto> {
    let mut builder = GraphBuilder { weights: SafeTensors::deserialize(safetensors)?, graph: GraphProto::default() };
    let words = builder.add_embedding("input_ids", "distilbert.embeddings.word_embeddings")?;
    let positions = builder.add_embedding("position_ids", "distilbert.embeddings.position_embeddings")?;
    let mut hidden = builder.add_residual_layer_norm(&words, &positions, "distilbert.embeddings.LayerNorm")?;
    for layer in (0..LAYER_COUNT).map(|index| format!("distilbert.transformer.layer.{index}")) {
        let attention = builder.add_attention(&hidden, &format!("{layer}.attention"))?;
        hidden = builder.add_residual_layer_norm(&hidden, &attention, &format!("{layer}.sa_layer_norm"))?;
        let feed_forward = builder.add_feed_forward(&hidden, &format!("{layer}.ffn"))?;
        hidden = builder.add_residual_layer_norm(&hidden, &feed_forward, &format!("{layer}.output_layer_norm"))?;
    }
    let logits = builder.add_linear(&hidden, "classifier")?;
    builder.graph.output.push(ValueInfoProto { name: logits, ..Default::default() });
    Ok(ModelProto {
        ir_version: 8,
        opset_import: vec![OperatorSetIdProto { domain: String::new(), version: 17 }],
        graph: Some(builder.graph),
        ..Default::default()
    })
}

/// Each `add_*` method appends to the graph and returns the name of the resulting value.
///
/// Activations have the shape tokens × hidden size. `module` is the prefix of a PyTorch module's tensor names.
struct GraphBuilder<'a> {
    weights: SafeTensors<'a>,
    graph: GraphProto,
}

impl GraphBuilder<'_> {
    /// Declares the graph input `input`, and looks its ids up in the embedding table of `module`.
    fn add_embedding(&mut self, input: &str, module: &str) -> Result<String> {
        let tokens = Dimension { value: Some(dimension::Value::DimParam("tokens".into())), ..Default::default() };
        let shape = Some(TensorShapeProto { dim: vec![tokens] });
        let tensor = type_proto::Value::TensorType(type_proto::Tensor { elem_type: DataType::Int64 as i32, shape });
        let r#type = Some(TypeProto { value: Some(tensor), ..Default::default() });
        self.graph.input.push(ValueInfoProto { name: input.into(), r#type, ..Default::default() });
        let table = self.add_parameter(module, "weight")?;
        Ok(self.add_node("Gather", &[&table, input]))
    }

    fn add_attention(&mut self, input: &str, module: &str) -> Result<String> {
        let mut add_projection = |projection: &str, axes: [i64; 3]| {
            let projected = self.add_linear(input, &format!("{module}.{projection}"))?;
            let heads = self.add_reshape(&projected, &[0, HEAD_COUNT, HEAD_SIZE]);
            anyhow::Ok(self.add_transpose(&heads, axes))
        };
        let queries = add_projection("q_lin", [1, 0, 2])?;
        let keys = add_projection("k_lin", [1, 2, 0])?;
        let values = add_projection("v_lin", [1, 0, 2])?;
        let scores = self.add_node("MatMul", &[&queries, &keys]);
        let scores = self.add_scalar_node("Mul", &scores, 1.0 / (HEAD_SIZE as f32).sqrt());
        let probabilities = self.add_node("Softmax", &[&scores]);
        let context = self.add_node("MatMul", &[&probabilities, &values]);
        let context = self.add_transpose(&context, [1, 0, 2]);
        let merged = self.add_reshape(&context, &[0, HEAD_COUNT * HEAD_SIZE]);
        self.add_linear(&merged, &format!("{module}.out_lin"))
    }

    fn add_feed_forward(&mut self, input: &str, module: &str) -> Result<String> {
        let intermediate = self.add_linear(input, &format!("{module}.lin1"))?;
        // GELU: x (1 + erf(x / √2)) / 2.
        let gate = self.add_scalar_node("Mul", &intermediate, FRAC_1_SQRT_2);
        let gate = self.add_node("Erf", &[&gate]);
        let gate = self.add_scalar_node("Add", &gate, 1.0);
        let gated = self.add_node("Mul", &[&intermediate, &gate]);
        let gated = self.add_scalar_node("Mul", &gated, 0.5);
        self.add_linear(&gated, &format!("{module}.lin2"))
    }

    /// Normalises `residual + input`.
    fn add_residual_layer_norm(&mut self, residual: &str, input: &str, module: &str) -> Result<String> {
        let sum = self.add_node("Add", &[residual, input]);
        let (scale, bias) = (self.add_parameter(module, "weight")?, self.add_parameter(module, "bias")?);
        let epsilon = AttributeProto { f: LAYER_NORM_EPSILON, ..build_attribute("epsilon", AttributeType::Float) };
        Ok(self.add_node_with_attributes("LayerNormalization", &[&sum, &scale, &bias], vec![epsilon]))
    }

    fn add_linear(&mut self, input: &str, module: &str) -> Result<String> {
        // PyTorch stores outputs × inputs, and `MatMul` needs the transpose.
        let (shape, bytes) = self.get_tensor(module, "weight")?;
        let matrix = ArrayView2::from_shape((shape[0], shape[1]), bytes.as_chunks::<4>().0)?;
        let transposed: Vec<[u8; 4]> = matrix.t().iter().copied().collect();
        let weight = self.add_initializer(DataType::Float, &[shape[1], shape[0]], transposed.into_flattened());
        let product = self.add_node("MatMul", &[input, &weight]);
        let bias = self.add_parameter(module, "bias")?;
        Ok(self.add_node("Add", &[&product, &bias]))
    }

    /// A 0 in `shape` copies that dimension from `input`.
    fn add_reshape(&mut self, input: &str, shape: &[i64]) -> String {
        let bytes = shape.iter().flat_map(|length| length.to_le_bytes()).collect();
        let shape = self.add_initializer(DataType::Int64, &[shape.len()], bytes);
        self.add_node("Reshape", &[input, &shape])
    }

    fn add_transpose(&mut self, input: &str, axes: [i64; 3]) -> String {
        let permutation = AttributeProto { ints: axes.into(), ..build_attribute("perm", AttributeType::Ints) };
        self.add_node_with_attributes("Transpose", &[input], vec![permutation])
    }

    /// Adds a binary operator whose second operand is `scalar`.
    fn add_scalar_node(&mut self, op_type: &str, input: &str, scalar: f32) -> String {
        let scalar = self.add_initializer(DataType::Float, &[], scalar.to_le_bytes().into());
        self.add_node(op_type, &[input, &scalar])
    }

    fn add_node(&mut self, op_type: &str, inputs: &[&str]) -> String {
        self.add_node_with_attributes(op_type, inputs, Vec::new())
    }

    fn add_node_with_attributes(&mut self, op_type: &str, inputs: &[&str], attributes: Vec<AttributeProto>) -> String {
        let name = format!("{op_type}_{}", self.graph.node.len());
        self.graph.node.push(NodeProto {
            name: name.clone(),
            op_type: op_type.into(),
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: vec![name.clone()],
            attribute: attributes,
            ..Default::default()
        });
        name
    }

    fn add_parameter(&mut self, module: &str, parameter: &str) -> Result<String> {
        let (shape, bytes) = self.get_tensor(module, parameter)?;
        Ok(self.add_initializer(DataType::Float, &shape, bytes.into()))
    }

    /// `raw_data` is little-endian, as in both ONNX and safetensors.
    fn add_initializer(&mut self, data_type: DataType, shape: &[usize], raw_data: Vec<u8>) -> String {
        let name = format!("constant_{}", self.graph.initializer.len());
        self.graph.initializer.push(TensorProto {
            name: name.clone(),
            data_type: data_type as i32,
            dims: shape.iter().map(|&length| length as i64).collect(),
            raw_data,
            ..Default::default()
        });
        name
    }

    /// Returns the shape and bytes of an `f32` tensor in the safetensors.
    fn get_tensor(&self, module: &str, parameter: &str) -> Result<(Vec<usize>, &[u8])> {
        let tensor = self.weights.tensor(&format!("{module}.{parameter}"))?;
        ensure!(tensor.dtype() == Dtype::F32, "{module}.{parameter} has the type {:?}, expected F32", tensor.dtype());
        Ok((tensor.shape().into(), tensor.data()))
    }
}

fn build_attribute(name: &str, attribute_type: AttributeType) -> AttributeProto {
    AttributeProto { name: name.into(), r#type: attribute_type as i32, ..Default::default() }
}
