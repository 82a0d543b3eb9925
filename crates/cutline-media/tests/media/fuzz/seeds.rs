//! The valid files that fuzzing starts from, and low-level builders for them.

use std::sync::LazyLock;

use cutline_test_support::{
    containers::{
        append_webp_chunk, build_riff_chunk, build_tiff, insert_iim, insert_jpeg_segment, insert_png_chunk, insert_xmp,
    },
    encodings::{encode_all_variants, encode_oriented_jpeg},
    metadata::{build_description, build_iim, build_iptc_region, build_mwg_region, build_orientation_exif, build_xmp},
    photos::{encode_image, encode_jpeg},
};
use image::{
    ImageFormat::{Png, WebP},
    Rgb, RgbImage,
};

use crate::fixtures::{
    build_big_endian_tiff, build_compressed_xmp_text, build_multi_picture_jpeg, build_raw_iptc_profile,
};

/// An image of 40 × 24 pixels, whose VP8 bitstream starts at offset 20.
pub const LOSSY_WEBP: &[u8] = include_bytes!("../samples/lossy.webp");
/// The start of an `ANMF` chunk for a frame of 40 × 24 pixels.
pub const ANIMATION_FRAME_HEADER: [u8; 16] = [0, 0, 0, 0, 0, 0, 39, 0, 0, 23, 0, 0, 9, 0, 0, 0];

pub static SEED_FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let (image, packet, iim) = (create_tiny_image(), build_xmp(&build_all_properties()), build_iim(b"Bo Lind", true));
    let vp8_chunk = build_riff_chunk(b"VP8 ", &LOSSY_WEBP[20..]);
    let alpha_chunk = build_riff_chunk(b"ALPH", &[&[0][..], &[200; 40 * 24]].concat());
    let frame = [&ANIMATION_FRAME_HEADER[..], &alpha_chunk, &vp8_chunk].concat();
    let palette_fields = [(258, &[1][..]), (262, &[3]), (320, &[9; 6])];
    let other_files = [
        insert_xmp(&encode_oriented_jpeg(&image, 6), &build_all_properties()),
        insert_extended_xmp(&encode_jpeg(&image), &packet),
        insert_iim(&encode_oriented_jpeg(&image, 3), &iim),
        build_multi_picture_jpeg(b""),
        insert_png_chunk(&encode_image(&image, Png), b"iTXt", &build_compressed_xmp_text(packet.as_bytes())),
        insert_png_chunk(&encode_image(&image, Png), b"tEXt", &build_raw_iptc_profile(&iim)),
        append_webp_chunk(&encode_image(&image, WebP), b"EXIF", &build_orientation_exif(8)),
        build_extended_webp(0x10, &[alpha_chunk, vp8_chunk]),
        build_animated_webp(&frame),
        build_tiff((3, 1), &palette_fields, &[(700, packet.as_bytes()), (33723, &iim)], &[0]),
        build_big_endian_tiff(),
        LOSSY_WEBP.into(),
        include_bytes!("../samples/arithmetic.jpg").into(),
        include_bytes!("../samples/interlaced.png").into(),
        include_bytes!("../samples/planar-tiles.tif").into(),
        include_bytes!("../samples/jpeg.tif").into(),
    ];
    encode_all_variants(&image).into_iter().map(|(_, file)| file).chain(other_files).collect()
});

/// Returns an image so small that most mutations of its files hit their structure.
pub fn create_tiny_image() -> RgbImage {
    RgbImage::from_fn(9, 11, |x, y| Rgb([x as u8 * 25, y as u8 * 20, 90]))
}

/// Builds XMP properties with every supported form of caption, name and region.
pub fn build_all_properties() -> String {
    let rect = [0.5, 0.5, 0.2, 0.2];
    let people = r#"<i:PersonInImage><r:Bag><r:li>Mia Holm</r:li></r:Bag></i:PersonInImage>
        <i:PersonInImageWDetails><r:Bag><r:li i:PersonName="Jo Orr"/></r:Bag></i:PersonInImageWDetails>
        <i:ImageRegion><r:Seq><r:li i:PersonInImage="Jo Orr"><i:RegionBoundary i:rbShape="polygon" i:rbUnit="pixel"
          i:rbX="2" i:rbY="2" i:rbRx="1"><i:rbVertices><r:Seq><r:li i:rbX="1" i:rbY="1"/><r:li i:rbX="4" i:rbY="5"/>
        </r:Seq></i:rbVertices></i:RegionBoundary></r:li></r:Seq></i:ImageRegion>"#;
    let caption =
        build_description(r#"<r:li xml:lang="de">Mia winkt</r:li><r:li xml:lang="x-default">Mia wåves</r:li>"#);
    [caption, build_mwg_region("Mia Holm", rect), build_iptc_region("Per Dahl", rect), people.into()].concat()
}

/// Builds a WebP whose `VP8X` header declares `flags` and the size of [`LOSSY_WEBP`].
pub fn build_extended_webp(flags: u8, chunks: &[Vec<u8>]) -> Vec<u8> {
    let header = build_riff_chunk(b"VP8X", &[flags, 0, 0, 0, 39, 0, 0, 23, 0, 0]);
    build_riff_chunk(b"RIFF", &[&b"WEBP"[..], &header, &chunks.concat()].concat())
}

/// Builds an animation with alpha, whose only `ANMF` chunk has the payload `frame`.
pub fn build_animated_webp(frame: &[u8]) -> Vec<u8> {
    build_extended_webp(0x12, &[build_riff_chunk(b"ANIM", &[0; 6]), build_riff_chunk(b"ANMF", frame)])
}

/// Inserts `packet` as extended XMP, and a main packet that references it.
pub fn insert_extended_xmp(jpeg: &[u8], packet: &str) -> Vec<u8> {
    let (guid, length) = ("A".repeat(32), (packet.len() as u32).to_be_bytes());
    let signature = b"http://ns.adobe.com/xmp/extension/\0";
    let file = insert_jpeg_segment(jpeg, 0xE1, &[signature, guid.as_bytes(), &length, &[0; 4], packet.as_bytes()]);
    insert_xmp(&file, &format!("<n:HasExtendedXMP xmlns:n='http://ns.adobe.com/xmp/note/'>{guid}</n:HasExtendedXMP>"))
}

/// Builds a little-endian TIFF with `data` at offset 8. All fields have type LONG, and empty ones are omitted.
pub fn build_raw_tiff(mut fields: Vec<(u16, Vec<u32>)>, data: &[u8]) -> Vec<u8> {
    fields.retain(|(_, values)| !values.is_empty());
    fields.sort();
    let (mut body, mut directory) = (data.to_vec(), (fields.len() as u16).to_le_bytes().to_vec());
    for (tag, values) in fields {
        let value_or_offset = if let [value] = values[..] { value } else { 8 + body.len() as u32 };
        body.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        let entry = [u32::from(tag) | 4 << 16, values.len() as u32, value_or_offset];
        directory.extend(entry.map(u32::to_le_bytes).concat());
    }
    [&b"II*\0"[..], &(8 + body.len() as u32).to_le_bytes(), &body, &directory, &[0; 4]].concat()
}
