//! The public interface for loading and running a model.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result};
use prost::Message;
use tract_onnx::{
    pb::{GraphProto, ModelProto},
    prelude::{Framework, IntoTensor, TValue, TVec, onnx, tensor1, tvec},
};

use crate::{
    distilbert,
    fusion::{FusedOperators, fuse_graph},
    kernels::InstructionSet,
    manifest::{NER_GRAPH, SFACE, YUNET},
    plan::CompiledGraph,
    preprocess,
    tensor::Tensor,
};

/// A model whose files are in the [manifest](crate::manifest).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltinModel {
    /// YuNet. Takes an [`Input::Image`] whose height and width are multiples of 32.
    FaceDetector,
    /// SFace. Takes an [`Input::Image`] of 112 × 112 pixels.
    FaceEmbedder,
    /// DistilBERT with a token classifier. Takes [`Input::Tokens`], and returns logits of the shape tokens × labels.
    NameTagger,
}

impl BuiltinModel {
    pub const ALL: [Self; 3] = [Self::FaceDetector, Self::FaceEmbedder, Self::NameTagger];
}

/// One item of a batch.
#[derive(Clone, Debug)]
pub enum Input<'a> {
    /// An NCHW tensor, for a graph with one input.
    Image(Tensor),
    /// At most [`MAX_TOKEN_COUNT`](crate::MAX_TOKEN_COUNT) token ids, for a graph that takes ids and their positions.
    Tokens(&'a [u32]),
}

impl Input<'_> {
    fn into_graph_inputs(self) -> TVec<TValue> {
        match self {
            Self::Image(image) => tvec![image.0.into()],
            Self::Tokens(tokens) => {
                let ids: Vec<i64> = tokens.iter().map(|&id| id.into()).collect();
                let positions: Vec<i64> = (0..).take(ids.len()).collect();
                tvec![tensor1(&ids).into(), tensor1(&positions).into()]
            }
        }
    }
}

/// The input shapes that a model accepts.
#[derive(Clone, Copy, Debug)]
pub enum InputShape {
    /// The shapes that the graph declares. Its symbolic dimensions may differ between runs.
    Declared,
    /// Images of any height and width, regardless of what the graph declares.
    AnyImageSize,
}

/// The implementation of a graph's operators.
#[derive(Clone, Copy, Debug)]
pub enum Engine {
    /// Only tract's `f32` operators. The fused kernels are tested against these.
    Reference,
    /// Fused kernels wherever a pattern matches, and tract's operators elsewhere.
    Fused(InstructionSet),
}

impl Default for Engine {
    fn default() -> Self {
        Self::Fused(InstructionSet::detect_best())
    }
}

/// The number of nodes of each type in a model's graph after fusion.
#[derive(Clone, Debug, Default)]
pub struct OperatorCounts {
    /// By kernel name.
    pub fused: BTreeMap<String, usize>,
    /// By ONNX operator type, before tract's own optimisation.
    pub unfused: BTreeMap<String, usize>,
}

impl OperatorCounts {
    fn new(graph: &GraphProto, operators: &FusedOperators) -> Self {
        let mut counts = Self::default();
        for kernel_name in operators.kernel_names() {
            *counts.fused.entry(kernel_name.into()).or_default() += 1;
        }
        for node in graph.node.iter().filter(|node| !operators.contains_node(node)) {
            *counts.unfused.entry(node.op_type.clone()).or_default() += 1;
        }
        counts
    }
}

/// A compiled model. Any number of threads can run it concurrently; each run uses only the calling thread.
pub struct Model {
    graph: CompiledGraph,
    operator_counts: OperatorCounts,
}

impl Model {
    /// Verifies and compiles a model in `models_dir`, for the fastest engine.
    pub fn load(model: BuiltinModel, models_dir: &Path) -> Result<Self> {
        Self::load_with_engine(model, models_dir, Engine::default())
    }

    pub fn load_with_engine(model: BuiltinModel, models_dir: &Path, engine: Engine) -> Result<Self> {
        let (file, bytes, input_shape) = match model {
            BuiltinModel::FaceDetector => (YUNET, YUNET.read_verified(models_dir)?, InputShape::AnyImageSize),
            BuiltinModel::FaceEmbedder => (SFACE, SFACE.read_verified(models_dir)?, InputShape::Declared),
            BuiltinModel::NameTagger => (NER_GRAPH, distilbert::read_or_build_graph(models_dir)?, InputShape::Declared),
        };
        let proto = decode_onnx(&bytes)?;
        // Keeping the encoded copy while compiling would add up to 261 MB to the peak memory use.
        drop(bytes);
        Self::compile(proto, input_shape, engine).with_context(|| format!("cannot compile the model {}", file.name))
    }

    /// Compiles the contents of an ONNX file.
    pub fn from_onnx(bytes: &[u8], input_shape: InputShape, engine: Engine) -> Result<Self> {
        Self::compile(decode_onnx(bytes)?, input_shape, engine)
    }

    /// Returns, for each item of `batch`, the graph's outputs in their declared order.
    ///
    /// Items may differ in size. They are computed independently, so a result does not depend on the rest of the batch.
    pub fn run_batch<'a>(&self, batch: impl IntoIterator<Item = Input<'a>>) -> Result<Vec<Vec<Tensor>>> {
        batch.into_iter().map(|input| self.run(input)).collect()
    }

    /// Runs a batch of one item.
    pub fn run(&self, input: Input<'_>) -> Result<Vec<Tensor>> {
        let outputs = self.graph.run(input.into_graph_inputs())?;
        Ok(outputs.into_iter().map(|output| Tensor(output.into_tensor())).collect())
    }

    pub fn operator_counts(&self) -> &OperatorCounts {
        &self.operator_counts
    }

    fn compile(mut proto: ModelProto, input_shape: InputShape, engine: Engine) -> Result<Self> {
        let graph = proto.graph.as_mut().context("the ONNX model has no graph")?;
        preprocess::fold_constant_weights(graph, &mut proto.opset_import)?;
        let default_opset = proto.opset_import.iter().find(|opset| opset.domain.is_empty());
        let operators = match engine {
            Engine::Reference => FusedOperators::default(),
            Engine::Fused(instruction_set) => {
                fuse_graph(graph, default_opset.map_or(0, |opset| opset.version), instruction_set)
            }
        };
        preprocess::remove_unused_inputs(graph);
        let operator_counts = OperatorCounts::new(graph, &operators);

        let parser = onnx().with_ignore_output_shapes(true).with_ignore_value_info(true);
        let mut graph = parser.model_for_proto_model(&proto)?;
        drop(proto);
        release_freed_memory();
        operators.install(&mut graph)?;
        let graph = match input_shape {
            InputShape::Declared => CompiledGraph::for_declared_shapes(graph)?,
            // Unlike the fused convolutions, tract's are fast only for concrete shapes.
            InputShape::AnyImageSize if operator_counts.unfused.contains_key("Conv") => {
                CompiledGraph::for_each_shape(graph)
            }
            InputShape::AnyImageSize => CompiledGraph::for_symbolic_image_size(graph)?,
        };
        Ok(Self { graph, operator_counts })
    }
}

fn decode_onnx(bytes: &[u8]) -> Result<ModelProto> {
    ModelProto::decode(bytes).context("the file is truncated, corrupt or not in ONNX format")
}

/// Returns the pages of the freed `f32` weights to the kernel. glibc would retain them, because they lie between the
/// allocations of the quantised weights.
fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes no pointer and is thread-safe.
    unsafe {
        nix::libc::malloc_trim(0);
    }
}
