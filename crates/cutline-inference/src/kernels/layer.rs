//! The layers of a convolution chain, and their geometry.

use super::{
    convolution::{DepthwiseConv, StemConv},
    dense::Dense,
};

pub enum Layer {
    /// Valid only as the first layer.
    Stem(StemConv),
    Pointwise(Dense),
    Depthwise(DepthwiseConv),
    /// 2 × 2 max pooling with stride 2.
    MaxPool,
}

/// A layer's square sliding window, in pixels.
#[derive(Clone, Copy)]
pub struct Window {
    pub size: usize,
    pub stride: usize,
    /// The zero padding on each side.
    pub padding: usize,
}

impl Layer {
    /// Returns the input and output channel counts, or `None` if the layer accepts any count.
    pub fn channel_counts(&self) -> Option<(usize, usize)> {
        match self {
            Self::Stem(stem) => Some((stem.input_channels, stem.output_channels)),
            Self::Pointwise(dense) => Some((dense.input_count, dense.output_count)),
            Self::Depthwise(depthwise) => Some((depthwise.channel_count, depthwise.channel_count)),
            Self::MaxPool => None,
        }
    }

    pub fn window(&self) -> Window {
        match *self {
            Self::Stem(StemConv { stride, .. }) | Self::Depthwise(DepthwiseConv { stride, .. }) => {
                Window { size: 3, stride, padding: 1 }
            }
            Self::Pointwise(_) => Window { size: 1, stride: 1, padding: 0 },
            Self::MaxPool => Window { size: 2, stride: 2, padding: 0 },
        }
    }
}

impl Window {
    /// Returns `offset` in `output_length = (input_length + offset) / stride`.
    pub fn length_offset(self) -> usize {
        2 * self.padding + self.stride - self.size
    }

    pub(super) fn compute_output_length(self, input_length: usize) -> usize {
        (input_length + self.length_offset()) / self.stride
    }

    /// Returns the number of input rows, including the top padding, that `output_row_count` rows depend on.
    pub(super) fn count_input_rows(self, output_row_count: usize) -> usize {
        (output_row_count - 1) * self.stride + self.size
    }
}
