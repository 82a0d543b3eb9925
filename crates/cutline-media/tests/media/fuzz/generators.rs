//! Generates malformed photo files whose framing is mostly valid.

use std::sync::LazyLock;

use cutline_media::{FaceTag, resize_image};
use cutline_test_support::{
    containers::{append_webp_chunk, build_tiff, insert_jpeg_segment, insert_png_chunk, insert_xmp},
    encodings::encode_oriented_jpeg,
    metadata::build_xmp,
    mutate::{BOUNDARY_VALUES, choose_item, mutate_bytes, mutate_list, mutate_xml},
    photos::{encode_image, encode_jpeg},
};
use fastrand::Rng;
use image::ImageFormat::{Png, WebP};
use itertools::Itertools;

use super::{
    records::{join_records, split_records},
    seeds::{SEED_FILES, build_all_properties, build_raw_tiff, create_tiny_image, insert_extended_xmp},
};
use crate::{
    fixtures::{build_compressed_xmp_text, compress_zlib, create_sample_tags},
    helpers::embed_face_tags,
};

const XMP_SIGNATURE: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";

/// Mutates some records or fields of a seed file, and sometimes its raw bytes.
pub fn generate_mutated_file(rng: &mut Rng) -> Vec<u8> {
    let mut file = choose_item(rng, &SEED_FILES).clone();
    let signature = file[..2].to_vec();
    let mut records = split_records(&file);
    if !records.is_empty() {
        let same_format_files = SEED_FILES.iter().filter(|seed| seed.starts_with(&signature)).collect_vec();
        let extra_records = split_records(rng.choice(same_format_files).unwrap());
        for _ in 0..rng.u8(1..4) {
            let index = rng.usize(..records.len());
            match rng.u8(..4) {
                0 => mutate_list(rng, &mut records, &extra_records),
                1 if !records[index].scan_data.is_empty() => mutate_bytes(rng, &mut records[index].scan_data),
                _ => mutate_bytes(rng, &mut records[index].data),
            }
        }
        file = join_records(&signature, &records);
    } else if signature == b"II" && file[2] == 42 && rng.bool() {
        mutate_tiff_entry(rng, &mut file);
    }
    if records.is_empty() || rng.u8(..4) == 0 {
        (0..rng.u8(1..4)).for_each(|_| mutate_bytes(rng, &mut file));
    }
    file
}

/// Changes the tag, type, count or value of one directory entry in a little-endian TIFF.
fn mutate_tiff_entry(rng: &mut Rng, file: &mut [u8]) {
    const TAGS: [u16; 12] = [256, 258, 259, 273, 274, 277, 278, 284, 317, 322, 338, 700];
    let directory_offset = u32::from_le_bytes(file[4..8].try_into().unwrap()) as usize;
    let entry_offset = directory_offset + 2 + 12 * rng.usize(..usize::from(file[directory_offset]));
    let (offset, replacement) = match rng.u8(..5) {
        0 => (0, choose_item(rng, &TAGS).to_le_bytes().to_vec()),
        1 => (2, vec![rng.u8(..20)]),
        case => (if case == 2 { 4 } else { 8 }, choose_item(rng, &BOUNDARY_VALUES).to_le_bytes().to_vec()),
    };
    file[entry_offset + offset..][..replacement.len()].copy_from_slice(&replacement);
}

/// Generates a TIFF with a random layout, in which all strips or tiles share the same data.
pub fn generate_tiff(rng: &mut Rng) -> Vec<u8> {
    let (width, height) = (rng.u32(1..40), rng.u32(1..40));
    let (photometric, color_sample_count) =
        *choose_item(rng, &[(0, 1), (1, 1), (2, 3), (3, 1), (5, 4), (6, 3), (6, 3)]);
    let extra_sample_count = *choose_item(rng, &[0, 0, 0, 1, 2]);
    let sample_count = color_sample_count + extra_sample_count;
    let bit_depth = *choose_item(rng, &[1, 2, 4, 8, 8, 8, 8, 16, 32]);
    let (planar_configuration, compression) = (rng.u32(1..=2), *choose_item(rng, &[1, 1, 1, 8, 7, 32_773]));
    let mut fields = vec![
        (256, vec![width]),
        (257, vec![height]),
        (258, vec![bit_depth]),
        (259, vec![compression]),
        (262, vec![photometric]),
        (274, vec![rng.u32(..10)]),
        (277, vec![sample_count]),
        (284, vec![planar_configuration]),
        (317, vec![*choose_item(rng, &[1, 1, 2, 3])]),
        (320, vec![40_000; 3 << bit_depth.min(8)]),
        (338, vec![rng.u32(..3); extra_sample_count as usize]),
        (339, vec![if bit_depth == 32 { 3 } else { 1 }]),
        (530, vec![1 << rng.u32(..3), 1 << rng.u32(..3)]),
    ];
    let chunk_width = *choose_item(rng, &[width, 16, 17, 32]);
    let chunk_height = *choose_item(rng, &[height, 1, 3, 16, 32]);
    let (chunks_per_plane, [offsets_tag, lengths_tag]) = if rng.bool() {
        fields.extend([(322, vec![chunk_width]), (323, vec![chunk_height])]);
        (width.div_ceil(chunk_width) * height.div_ceil(chunk_height), [324, 325])
    } else {
        fields.push((278, vec![chunk_height]));
        (height.div_ceil(chunk_height), [273, 279])
    };
    let samples = vec![rng.u8(..); *choose_item(rng, &[9, 900, 9000, 40_000])];
    let data = match compression {
        7 => encode_jpeg(&resize_image(&create_tiny_image(), *choose_item(rng, &[width, chunk_width]), chunk_height)),
        8 => compress_zlib(&samples),
        _ => samples,
    };
    let chunk_count = (chunks_per_plane * if planar_configuration == 2 { sample_count } else { 1 }) as usize;
    fields.extend([(offsets_tag, vec![8; chunk_count]), (lengths_tag, vec![data.len() as u32; chunk_count])]);
    for _ in 0..rng.u8(..3) {
        let index = rng.usize(..fields.len());
        fields[index].1 = vec![*choose_item(rng, &BOUNDARY_VALUES); rng.usize(..3)];
    }
    build_raw_tiff(fields, &data)
}

/// Generates a valid image with a mutated packet. Half of the packets also have earlier tags by Cutline.
pub fn generate_mutated_xmp_file(rng: &mut Rng) -> Vec<u8> {
    const TEMPLATES: &str = "<r:Description>@</r:Description>|<r:Bag>@</r:Bag>|<r:li>@</r:li>|<r:value>@</r:value>|\
        <r:li/>|<r:Alt/>|<!-- < -->@|<![CDATA[<a/>]]>|<?pi />?>@|&#x20;@|<a xmlns='urn:a' xmlns:rdf='urn:b'>@</a>|\
        <i:PersonInImage>@</i:PersonInImage>|<m:Regions/>@|<m:RegionList>@</m:RegionList>|<r:RDF>@</r:RDF>";
    static FILES: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
        let image = create_tiny_image();
        [encode_oriented_jpeg(&image, 6), encode_image(&image, Png), encode_image(&image, WebP)]
    });
    static PACKETS: LazyLock<[String; 2]> = LazyLock::new(|| {
        let earlier_tags = create_sample_tags().map(|tag| FaceTag { name: tag.name.replace(' ', " von "), ..tag });
        let tagged = embed_face_tags(&insert_xmp(&FILES[0], &build_all_properties()), &earlier_tags).unwrap();
        let segment = split_records(&tagged).into_iter().find(|record| record.data.starts_with(XMP_SIGNATURE)).unwrap();
        [build_xmp(&build_all_properties()), String::from_utf8(segment.data[XMP_SIGNATURE.len()..].into()).unwrap()]
    });
    let original = choose_item(rng, &*PACKETS);
    let mut packet = mutate_xml(rng, original, TEMPLATES);
    let [jpeg, png, webp] = &*FILES;
    match rng.u8(..40) {
        0..8 => insert_png_chunk(png, b"iTXt", &build_compressed_xmp_text(packet.as_bytes())),
        8..16 => append_webp_chunk(webp, b"XMP ", packet.as_bytes()),
        16..24 => build_tiff((1, 1), &[(262, &[1])], &[(700, &encoding_rs::WINDOWS_1252.encode(&packet).0)], &[0]),
        _ if packet.len() > 60_000 => append_webp_chunk(webp, b"XMP ", packet.as_bytes()),
        24..32 => insert_extended_xmp(jpeg, &packet),
        case => {
            // Nearly fill the segment, so that writing must move properties to extended XMP.
            if let (32, Some(offset)) = (case, packet.rfind("</r:Description>")) {
                packet.insert_str(offset, &format!("<d:source>{}</d:source>", "x".repeat(65_400 - packet.len())));
            }
            insert_jpeg_segment(jpeg, 0xE1, &[XMP_SIGNATURE, packet.as_bytes()])
        }
    }
}
