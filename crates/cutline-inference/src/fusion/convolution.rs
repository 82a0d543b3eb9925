//! Fusion patterns of small convolutional networks.

use itertools::Itertools;
use ndarray::{Array4, s};
use tract_onnx::{pb::NodeProto, tract_hir::internal::*};

use super::{
    graph_index::{
        GraphIndex, get_float_attribute, get_int_attribute, get_string_attribute, get_uniform_attribute, has_op_type,
        require,
    },
    operator::{Kernel, KernelInput, PatternMatch},
};
use crate::kernels::{Activation, ConvChain, Dense, DepthwiseConv, Epilogue, InstructionSet, LANES, Layer, StemConv};

/// A layer with at least this many weights must be the last of its chain. The layers of a chain alternate, so all
/// their weights have to fit in the cache together.
const LARGE_LAYER_WEIGHT_COUNT: usize = 1 << 16;
const MAX_STEM_INPUT_CHANNELS: usize = 4;

/// Matches a pattern whose last node is `node`.
pub fn match_pattern(graph: &GraphIndex, node: &NodeProto, instruction_set: InstructionSet) -> Option<PatternMatch> {
    match_chain(graph, node, instruction_set).or_else(|| match_upsample_add(graph, node))
}

/// Matches the longest sequence of convolution and pooling layers that ends at `last_node`.
fn match_chain(graph: &GraphIndex, last_node: &NodeProto, instruction_set: InstructionSet) -> Option<PatternMatch> {
    let (mut layers, mut first_node) = (Vec::new(), last_node);
    let mut candidate = Some(last_node);
    while let Some((layer, layer_start)) =
        candidate.and_then(|node| match_max_pool(node).or_else(|| match_convolution(graph, node, instruction_set)))
    {
        let is_large = matches!(
            &layer,
            Layer::Pointwise(dense) if dense.input_count * dense.output_count >= LARGE_LAYER_WEIGHT_COUNT
        );
        if is_large && !layers.is_empty() {
            break;
        }
        candidate = graph.get_exclusive_producer(layer_start).filter(|_| !matches!(layer, Layer::Stem(_)));
        layers.insert(0, layer);
        first_node = layer_start;
    }
    let channel_counts: Vec<_> = layers.iter().filter_map(Layer::channel_counts).collect();
    let has_stem = matches!(layers.first()?, Layer::Stem(_));
    require(has_stem || channel_counts.first()?.0.is_multiple_of(LANES))?;
    require(channel_counts.iter().tuple_windows().all(|((_, produced), (consumed, _))| produced == consumed))?;
    Some(PatternMatch {
        is_input_channels_last: !has_stem,
        is_output_channels_last: true,
        ..PatternMatch::new(ConvChain { instruction_set, layers }, &first_node.input[..1])
    })
}

fn match_max_pool(node: &NodeProto) -> Option<(Layer, &NodeProto)> {
    require(has_op_type(node, "MaxPool") && node.get_attr_vec::<usize>("kernel_shape").ok()? == [2, 2])?;
    require(get_stride_and_padding(node)? == (2, 0) && get_int_attribute(node, "ceil_mode", 0)? == 0)?;
    Some((Layer::MaxPool, node))
}

/// Matches `Conv`, an optional `BatchNormalization`, and an optional `Relu` or `PRelu`. Also returns the `Conv` node.
fn match_convolution<'a>(
    graph: &GraphIndex<'a>,
    last_node: &'a NodeProto,
    instruction_set: InstructionSet,
) -> Option<(Layer, &'a NodeProto)> {
    let has_activation = has_op_type(last_node, "Relu") || has_op_type(last_node, "PRelu");
    let pre_activation = if has_activation { graph.get_exclusive_producer(last_node)? } else { last_node };
    let has_batch_norm = has_op_type(pre_activation, "BatchNormalization");
    let conv = if has_batch_norm { graph.get_exclusive_producer(pre_activation)? } else { pre_activation };
    require(has_op_type(conv, "Conv"))?;

    let mut weights: Array4<f32> = graph.get_f32_array(conv, 1)?;
    let (output_channels, input_channels, height, width) = weights.dim();
    let mut bias = graph.get_bias(conv, output_channels)?;
    if has_batch_norm {
        fold_batch_norm(graph, pre_activation, &mut weights, &mut bias)?;
    }
    let activation = match last_node.op_type.as_str() {
        "Relu" => Activation::Relu,
        "PRelu" => Activation::PRelu(graph.get_f32_values(last_node, 1, &[output_channels, 1, 1])?),
        _ => Activation::Identity,
    };
    let epilogue = Epilogue::new(&bias, activation);

    let group_count = get_int_attribute(conv, "group", 1)? as usize;
    let layer = match ((height, width), get_stride_and_padding(conv)?) {
        ((1, 1), (1, 0)) if group_count == 1 && input_channels.is_multiple_of(LANES) => {
            Layer::Pointwise(Dense::new(instruction_set, weights.slice(s![.., .., 0, 0]), epilogue))
        }
        ((3, 3), (stride @ 1..=2, 1)) if group_count == output_channels && input_channels == 1 => {
            Layer::Depthwise(DepthwiseConv::new(weights.view(), stride, epilogue))
        }
        ((3, 3), (stride @ 1..=2, 1)) if group_count == 1 && input_channels <= MAX_STEM_INPUT_CHANNELS => {
            Layer::Stem(StemConv::new(weights.view(), stride, epilogue))
        }
        _ => return None,
    };
    Some((layer, conv))
}

/// Folds the `BatchNormalization` in `node` into the `weights` and `bias` of the preceding convolution.
fn fold_batch_norm(graph: &GraphIndex, node: &NodeProto, weights: &mut Array4<f32>, bias: &mut [f32]) -> Option<()> {
    let [scale, shift, mean, variance] = [1, 2, 3, 4].map(|index| graph.get_f32_values(node, index, &[bias.len()]));
    let (scale, shift, mean, variance) = (scale?, shift?, mean?, variance?);
    let epsilon = get_float_attribute(node, "epsilon", 1e-5)?;
    for (channel, mut channel_weights) in weights.outer_iter_mut().enumerate() {
        let factor = scale[channel] / (variance[channel] + epsilon).sqrt();
        channel_weights *= factor;
        bias[channel] = (bias[channel] - mean[channel]) * factor + shift[channel];
    }
    Some(())
}

fn get_stride_and_padding(node: &NodeProto) -> Option<(usize, usize)> {
    require(get_uniform_attribute(node, "dilations", 1)? == 1)?;
    require(get_string_attribute(node, "auto_pad", "NOTSET")? == "NOTSET")?;
    Some((get_uniform_attribute(node, "strides", 1)?, get_uniform_attribute(node, "pads", 0)?))
}

/// Returns the dimensions of the input of `chain` in the order batch, height, width, channels.
fn get_nhwc_dimensions<'a, D>(chain: &ConvChain, shape: &'a [D]) -> TractResult<[&'a D; 4]> {
    match (shape, &chain.layers[0]) {
        ([batch, channels, height, width], Layer::Stem(_)) | ([batch, height, width, channels], _) => {
            Ok([batch, height, width, channels])
        }
        _ => bail!("a convolution needs an input of rank 4, got rank {}", shape.len()),
    }
}

impl Kernel for ConvChain {
    fn name(&self) -> &'static str {
        "ConvChain"
    }

    fn infer_output_shape(&self, input_shape: &[TDim]) -> TractResult<TVec<TDim>> {
        let [batch, mut height, mut width, mut channels] = get_nhwc_dimensions(self, input_shape)?.map(TDim::clone);
        for layer in &self.layers {
            let window = layer.window();
            [height, width] = [height, width].map(|length| (length + window.length_offset()) / window.stride);
            if let Some((input_count, output_count)) = layer.channel_counts() {
                ensure!(channels == input_count.into(), "expected {input_count} input channels, got {channels}");
                channels = output_count.into();
            }
        }
        Ok(tvec![batch, height, width, channels])
    }

    fn run(&self, inputs: &[KernelInput], output: &mut [f32]) -> TractResult<()> {
        let [&batch, &height, &width, &channels] = get_nhwc_dimensions(self, inputs[0].shape)?;
        let images = inputs[0].values.chunks_exact(height * width * channels);
        for (image, image_output) in images.zip(output.chunks_exact_mut(output.len() / batch)) {
            self.apply(image, height, width, image_output);
        }
        Ok(())
    }
}

/// The merge step of a feature pyramid: the first input plus the second, upsampled 2× by nearest neighbour.
struct UpsampleAdd;

fn match_upsample_add(graph: &GraphIndex, add: &NodeProto) -> Option<PatternMatch> {
    require(has_op_type(add, "Add"))?;
    let resize = graph.get_producer(add, 1, "Resize")?;
    require(graph.get_f32_values(resize, 2, &[4])? == [1.0, 1.0, 2.0, 2.0])?;
    require(get_string_attribute(resize, "mode", "nearest")? == "nearest")?;
    require(get_string_attribute(resize, "coordinate_transformation_mode", "")? == "asymmetric")?;
    require(get_string_attribute(resize, "nearest_mode", "")? == "floor")?;
    // A convolution's output has a value for every pixel, so `Add` does not broadcast it.
    graph.get_producer(graph.get_producer(add, 0, "Relu")?, 0, "Conv")?;
    Some(PatternMatch {
        is_input_channels_last: true,
        is_output_channels_last: true,
        ..PatternMatch::new(UpsampleAdd, &[add.input[0].clone(), resize.input[0].clone()])
    })
}

impl Kernel for UpsampleAdd {
    fn name(&self) -> &'static str {
        "UpsampleAdd"
    }

    fn infer_output_shape(&self, input_shape: &[TDim]) -> TractResult<TVec<TDim>> {
        Ok(input_shape.into())
    }

    fn run(&self, inputs: &[KernelInput], output: &mut [f32]) -> TractResult<()> {
        let (fine, coarse) = (&inputs[0], &inputs[1]);
        let &[batch, height, width, channels] = coarse.shape else {
            bail!("upsampling needs an input of rank 4, got the shape {:?}", coarse.shape);
        };
        ensure!(
            fine.shape == [batch, 2 * height, 2 * width, channels],
            "the feature map {:?} is not twice the height and width of {:?}",
            fine.shape,
            coarse.shape
        );
        let pixels = output.chunks_exact_mut(channels).zip(fine.values.chunks_exact(channels));
        for ((output_pixel, fine_pixel), (y, x)) in pixels.zip((0..batch * 2 * height).cartesian_product(0..2 * width))
        {
            let coarse_pixel = &coarse.values[(y / 2 * width + x / 2) * channels..];
            let addends = fine_pixel.iter().zip(coarse_pixel);
            output_pixel.iter_mut().zip(addends).for_each(|(sum, (fine, coarse))| *sum = fine + coarse);
        }
        Ok(())
    }
}
