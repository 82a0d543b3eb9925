//! Encodes one image in many formats, colour spaces and orientations.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, RgbImage, imageops, metadata::Orientation};
use itertools::Itertools;
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use tiff::encoder::{Compression, DeflateLevel, TiffEncoder, colortype};

use crate::{
    containers::insert_exif,
    metadata::build_orientation_exif,
    photos::{encode_image, encode_jpeg},
};

/// Returns a label and a file for each variant. The labels of the greyscale variants contain "grey".
pub fn encode_all_variants(image: &RgbImage) -> Vec<(&'static str, Vec<u8>)> {
    let (width, height) = image.dimensions();
    let dynamic = DynamicImage::from(image.clone());
    let encode_dynamic = |image: DynamicImage, format| {
        let mut file = Cursor::new(Vec::new());
        image.write_to(&mut file, format).unwrap();
        file.into_inner()
    };
    let encode_custom_jpeg = |samples: &[u8], color_type, configure: fn(&mut Encoder<&mut Vec<u8>>)| {
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, 92);
        configure(&mut encoder);
        encoder.encode(samples, width as u16, height as u16, color_type).unwrap();
        file
    };
    let encode_rgb_jpeg = |configure| encode_custom_jpeg(image, ColorType::Rgb, configure);
    let cmyk = image.pixels().flat_map(|pixel| rgb_to_cmyk(pixel.0)).collect_vec();
    let mut cmyk_tiff = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut cmyk_tiff).unwrap().with_compression(Compression::Lzw);
    encoder.write_image::<colortype::CMYK8>(width, height, &cmyk).unwrap();
    let mut big_tiff = Cursor::new(Vec::new());
    let mut encoder =
        TiffEncoder::new_big(&mut big_tiff).unwrap().with_compression(Compression::Deflate(DeflateLevel::Fast));
    encoder.write_image::<colortype::RGB8>(width, height, image).unwrap();
    vec![
        ("JPEG", encode_jpeg(image)),
        ("4:2:0 JPEG", encode_rgb_jpeg(|encoder| encoder.set_sampling_factor(SamplingFactor::R_4_2_0))),
        ("4:1:1 JPEG", encode_rgb_jpeg(|encoder| encoder.set_sampling_factor(SamplingFactor::R_4_1_1))),
        ("progressive JPEG", encode_rgb_jpeg(|encoder| encoder.set_progressive(true))),
        ("JPEG with a scan for each channel", encode_rgb_jpeg(|encoder| encoder.set_optimized_huffman_tables(true))),
        ("JPEG with restarts", encode_rgb_jpeg(|encoder| encoder.set_restart_interval(3))),
        ("grey JPEG", encode_custom_jpeg(&imageops::grayscale(image), ColorType::Luma, |_| {})),
        ("CMYK JPEG", encode_custom_jpeg(&cmyk, ColorType::Cmyk, |_| {})),
        ("YCCK JPEG", encode_custom_jpeg(&cmyk, ColorType::CmykAsYcck, |_| {})),
        ("PNG", encode_image(image, ImageFormat::Png)),
        ("16-bit PNG with alpha", encode_dynamic(dynamic.to_rgba16().into(), ImageFormat::Png)),
        ("grey PNG with alpha", encode_dynamic(dynamic.to_luma_alpha8().into(), ImageFormat::Png)),
        ("palette PNG", encode_palette_png(image)),
        ("WebP", encode_image(image, ImageFormat::WebP)),
        ("WebP with alpha", encode_dynamic(dynamic.to_rgba8().into(), ImageFormat::WebP)),
        ("TIFF", encode_image(image, ImageFormat::Tiff)),
        ("16-bit TIFF with alpha", encode_dynamic(dynamic.to_rgba16().into(), ImageFormat::Tiff)),
        ("floating-point TIFF", encode_dynamic(dynamic.to_rgb32f().into(), ImageFormat::Tiff)),
        ("16-bit grey TIFF", encode_dynamic(dynamic.to_luma16().into(), ImageFormat::Tiff)),
        ("CMYK TIFF", cmyk_tiff.into_inner()),
        ("BigTIFF", big_tiff.into_inner()),
    ]
}

fn rgb_to_cmyk(color: [u8; 3]) -> [u8; 4] {
    let brightness = u32::from(color.into_iter().max().unwrap().max(1));
    let [cyan, magenta, yellow] = color.map(|sample| (255 - u32::from(sample) * 255 / brightness) as u8);
    [cyan, magenta, yellow, 255 - brightness as u8]
}

/// The palette has the 256 most frequent colours, after quantisation to 16 levels per channel.
fn encode_palette_png(image: &RgbImage) -> Vec<u8> {
    let counts = image.pixels().map(|pixel| pixel.0.map(|sample| sample & 0xF0 | 8)).counts();
    let most_frequent = counts.into_iter().map(|(color, count)| (count, color)).k_largest(256);
    let palette = most_frequent.map(|(_, color)| color).collect_vec();
    let find_nearest = |pixel: &[u8; 3]| {
        let distance = |color: &[u8; 3]| color.iter().zip(pixel).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>();
        palette.iter().position_min_by_key(distance).unwrap() as u8
    };
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.width(), image.height());
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.concat());
    let indices = image.pixels().map(|pixel| find_nearest(&pixel.0)).collect_vec();
    encoder.write_header().unwrap().write_image_data(&indices).unwrap();
    file
}

/// Returns the pixels that a camera stores for `upright` with the EXIF `orientation` (1 to 8).
pub fn to_stored_orientation(upright: &RgbImage, orientation: u16) -> RgbImage {
    let inverse = [1, 2, 3, 4, 5, 8, 7, 6][usize::from(orientation) - 1];
    let mut stored = DynamicImage::from(upright.clone());
    stored.apply_orientation(Orientation::from_exif(inverse).unwrap());
    stored.into_rgb8()
}

/// Encodes a JPEG that is upright only if the decoder applies its EXIF `orientation`.
pub fn encode_oriented_jpeg(upright: &RgbImage, orientation: u16) -> Vec<u8> {
    insert_exif(&encode_jpeg(&to_stored_orientation(upright, orientation)), &build_orientation_exif(orientation))
}
