//! Converts an image to a model's input tensor.

use std::{fmt, str::FromStr};

use anyhow::Result;
use cutline_inference::Tensor;
use image::RgbImage;

/// The order of the colour planes in a model's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelOrder {
    Rgb,
    Bgr,
}

impl ChannelOrder {
    /// The strings that [`FromStr`] accepts and [`fmt::Display`] writes.
    pub const NAMES: [&str; 2] = ["rgb", "bgr"];

    /// Returns, for each plane, the index of its channel in an RGB pixel.
    fn channel_indices(self) -> [usize; 3] {
        match self {
            Self::Rgb => [0, 1, 2],
            Self::Bgr => [2, 1, 0],
        }
    }
}

impl fmt::Display for ChannelOrder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Rgb => "rgb",
            Self::Bgr => "bgr",
        })
    }
}

impl FromStr for ChannelOrder {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "rgb" => Ok(Self::Rgb),
            "bgr" => Ok(Self::Bgr),
            _ => Err(format!("{name:?} is not a channel order; expected \"rgb\" or \"bgr\"")),
        }
    }
}

/// Returns `image` as a tensor of shape 1 × 3 × height × width, with values from 0 to 255. The width and height are
/// padded with zeros, on the right and at the bottom, to multiples of `size_multiple`.
pub fn to_planar_tensor(image: &RgbImage, channel_order: ChannelOrder, size_multiple: usize) -> Result<Tensor> {
    let [width, height] = [image.width(), image.height()].map(|side| (side as usize).next_multiple_of(size_multiple));
    let mut tensor = Tensor::zeros(&[1, 3, height, width])?;
    let pixels = image.as_chunks::<3>().0;
    for (plane, channel) in tensor.as_mut_slice()?.chunks_mut(width * height).zip(channel_order.channel_indices()) {
        for (plane_row, image_row) in plane.chunks_mut(width).zip(pixels.chunks(image.width() as usize)) {
            plane_row.iter_mut().zip(image_row).for_each(|(value, pixel)| *value = pixel[channel].into());
        }
    }
    Ok(tensor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn channel_order_names_round_trip() {
        for name in ChannelOrder::NAMES {
            assert_eq!(name.parse::<ChannelOrder>().unwrap().to_string(), name);
        }
    }
}
