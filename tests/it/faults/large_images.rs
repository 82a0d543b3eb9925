//! Image files that are at or beyond the default limits.

use cutline_media::resize_image;
use cutline_test_support::{
    containers::build_png_chunk,
    photos::{create_blank_image, encode_jpeg, load_ana},
};
use flate2::{Compress, Compression, FlushCompress};
use image::{RgbImage, imageops};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

pub const MB: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub enum JpegKind {
    Rgb,
    /// CMYK with a scan for each channel, which takes the most memory to decode.
    MultiScanCmyk,
}

#[derive(Clone, Copy)]
pub enum Interlacing {
    None = 0,
    Adam7 = 1,
}

/// Encodes a JPEG of exactly `byte_count` bytes.
pub fn encode_padded_jpeg(photo: &RgbImage, byte_count: usize) -> Vec<u8> {
    let mut file = encode_jpeg(photo);
    file.resize(byte_count, 0);
    file
}

/// Encodes a photo of Ana with 120 megapixels in 64 MB.
pub fn encode_largest_jpeg(kind: JpegKind) -> Vec<u8> {
    let (mut image, mut file) = (RgbImage::from_pixel(12_000, 10_000, create_blank_image()[(0, 0)]), Vec::new());
    imageops::replace(&mut image, &resize_image(&load_ana(0), 3200, 4000), 4400, 3000);
    let mut encoder = Encoder::new(&mut file, 90);
    match kind {
        JpegKind::Rgb => encoder.encode(&image, 12_000, 10_000, ColorType::Rgb).unwrap(),
        JpegKind::MultiScanCmyk => {
            encoder.set_sampling_factor(SamplingFactor::R_4_4_4);
            encoder.set_optimized_huffman_tables(true);
            let samples: Vec<_> = image.pixels().flat_map(|pixel| [!pixel[0], !pixel[1], !pixel[2], 0]).collect();
            encoder.encode(&samples, 12_000, 10_000, ColorType::Cmyk).unwrap();
        }
    }
    file.resize(64 * MB, 0);
    file
}

/// Returns an unterminated zlib stream that inflates to `inflated_mb` megabytes of zeros.
pub fn deflate_zeros(inflated_mb: usize) -> Vec<u8> {
    let (mut compressor, zeros) = (Compress::new(Compression::best(), true), vec![0; MB]);
    let [first_block, next_block] = [(); 2].map(|()| {
        let mut block = Vec::with_capacity(MB);
        compressor.compress_vec(&zeros, &mut block, FlushCompress::Full).unwrap();
        block
    });
    [first_block, next_block.repeat(inflated_mb - 1)].concat()
}

/// Builds a PNG whose pixel data inflates to `inflated_mb` megabytes, whatever its dimensions.
pub fn build_black_png(width: u32, height: u32, interlacing: Interlacing, inflated_mb: usize) -> Vec<u8> {
    let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 2, 0, 0, interlacing as u8]].concat();
    let chunks = [
        build_png_chunk(b"IHDR", &header),
        build_png_chunk(b"IDAT", &deflate_zeros(inflated_mb)),
        build_png_chunk(b"IEND", b""),
    ];
    [b"\x89PNG\r\n\x1A\n".to_vec(), chunks.concat()].concat()
}
