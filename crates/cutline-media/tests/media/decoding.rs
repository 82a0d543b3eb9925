//! Decoding valid files, and cropping and scaling the result.

use std::io::Cursor;

use cutline_core::Rect;
use cutline_media::{PhotoInfo, PixelRect, decode_photo, inspect_photo, resize_image};
use cutline_test_support::{
    containers::{append_webp_chunk, build_tiff, insert_png_chunk},
    encodings::{encode_all_variants, encode_oriented_jpeg, to_stored_orientation},
    metadata::build_orientation_exif,
    photos::{encode_image, encode_jpeg, load_ana},
};
use image::{
    DynamicImage, GrayImage,
    ImageFormat::{Jpeg, Png, Tiff, WebP},
    Luma, Rgb, RgbImage, imageops,
};

use crate::helpers::{LIMITS, compute_mean_error, decode_upright};

const BLACK: [u8; 3] = [0; 3];
const WHITE: [u8; 3] = [255; 3];

fn decode_colors(file: &[u8]) -> Vec<[u8; 3]> {
    decode_upright(file).pixels().map(|pixel| pixel.0).collect()
}

#[test]
fn format_is_detected_despite_trailing_bytes() {
    for format in [Jpeg, Png, WebP, Tiff] {
        let file = [encode_image(&load_ana(0), format), b"\xFF\xD8 an editor's trailer".to_vec()].concat();
        let expected = PhotoInfo { media_type: format.to_mime_type(), width: 256, height: 320 };
        assert_eq!(inspect_photo(&file, LIMITS), Ok(expected));
        assert_eq!(decode_upright(&file).dimensions(), (256, 320));
    }
}

#[test]
fn all_encoding_variants_decode_to_the_source_image() {
    // Neither side is a multiple of the JPEG block size.
    let color = imageops::crop_imm(&load_ana(0), 0, 0, 251, 307).to_image();
    let gray = DynamicImage::from(imageops::grayscale(&color)).into_rgb8();
    for (label, file) in encode_all_variants(&color) {
        let error = compute_mean_error(&decode_upright(&file), if label.contains("grey") { &gray } else { &color });
        assert!(error < 5.0, "{label}: {error}");
    }
}

/// Each sample is the same gradient, encoded by the command beside it.
#[test]
fn files_from_external_encoders_decode_to_the_source_image() {
    let gradient = RgbImage::from_fn(40, 24, |x, y| Rgb([6 * x as u8, 10 * y as u8, 128]));
    for (command, file) in [
        ("cjpeg -arithmetic", &include_bytes!("samples/arithmetic.jpg")[..]),
        ("cjpeg -rgb", include_bytes!("samples/rgb.jpg")),
        ("convert -interlace PNG", include_bytes!("samples/interlaced.png")),
        ("convert -quality 95", include_bytes!("samples/lossy.webp")),
        ("tiffcp -B -c zip -p separate -t -w 16 -l 16", include_bytes!("samples/planar-tiles.tif")),
        ("tiffcp -c jpeg:95 -r 16", include_bytes!("samples/jpeg.tif")),
    ] {
        let error = compute_mean_error(&decode_upright(file), &gradient);
        assert!(error < 4.0, "{command}: {error}");
    }
}

#[test]
fn palette_tiff_is_decoded() {
    let (red, blue) = ([255, 0, 0], [0, 0, 255]);
    let fields = [(258, &[1][..]), (262, &[3]), (320, &[0xFFFF, 0, 0, 0, 0, 0xFFFF])];
    assert_eq!(decode_colors(&build_tiff((3, 1), &fields, &[], &[0b0100_0000])), [red, blue, red]);
}

#[test]
fn bilevel_white_is_zero_tiff_is_decoded() {
    let fields = [(258, &[1][..]), (262, &[0])];
    assert_eq!(decode_colors(&build_tiff((2, 1), &fields, &[], &[0b0100_0000])), [WHITE, BLACK]);
}

#[test]
fn subsampled_ycbcr_tiff_is_decoded() {
    let fields = [(258, &[8, 8, 8][..]), (262, &[6]), (277, &[3]), (530, &[2, 2])];
    let file = build_tiff((2, 2), &fields, &[], &[0, 255, 255, 0, 128, 128]);
    assert_eq!(decode_colors(&file), [BLACK, WHITE, WHITE, BLACK]);
}

#[test]
fn transparent_pixels_become_white() {
    let mut transparent = DynamicImage::from(load_ana(0)).into_rgba8();
    transparent.pixels_mut().for_each(|pixel| pixel[3] = 0);
    for format in [Png, WebP] {
        let mut file = Cursor::new(Vec::new());
        transparent.write_to(&mut file, format).unwrap();
        assert!(decode_upright(file.get_ref()).iter().all(|&sample| sample == 255), "{format:?}");
    }
}

#[test]
fn orientation_is_applied_to_images_and_regions() {
    let (upright, region) = (load_ana(0), PixelRect { left: 20, top: 50, width: 120, height: 90 });
    let expected_crop = imageops::crop_imm(&upright, region.left, region.top, region.width, region.height).to_image();
    for orientation in 1..=8 {
        let (stored, exif) = (to_stored_orientation(&upright, orientation), build_orientation_exif(orientation));
        let tiff_fields = [(258, &[8; 3][..]), (262, &[2]), (274, &[orientation]), (277, &[3])];
        for file in [
            encode_oriented_jpeg(&upright, orientation),
            insert_png_chunk(&encode_image(&stored, Png), b"eXIf", &exif),
            append_webp_chunk(&encode_image(&stored, WebP), b"EXIF", &exif),
            build_tiff(stored.dimensions(), &tiff_fields, &[], &stored),
        ] {
            let info = inspect_photo(&file, LIMITS).unwrap();
            let label = format!("{} in orientation {orientation}", info.media_type);
            assert_eq!((info.width, info.height), (256, 320), "{label}");
            assert!(compute_mean_error(&decode_upright(&file), &upright) < 3.0, "{label}");
            let crop = decode_photo(&file, LIMITS).unwrap().resample_region(region, region.width, region.height);
            assert!(compute_mean_error(&crop, &expected_crop) < 3.0, "{label}");
        }
    }
}

#[test]
fn downscaled_photo_keeps_full_size_coordinates() {
    let mut image = GrayImage::new(6601, 5001);
    imageops::replace(&mut image, &GrayImage::from_pixel(101, 101, Luma([255])), 6500, 4900);
    let mut jpeg = Vec::new();
    jpeg_encoder::Encoder::new(&mut jpeg, 90).encode(&image, 6601, 5001, jpeg_encoder::ColorType::Luma).unwrap();
    for file in [jpeg, build_tiff(image.dimensions(), &[(262, &[1])], &[], &image)] {
        let photo = decode_photo(&file, LIMITS).unwrap();
        assert_eq!((photo.bounds().width, photo.bounds().height), (6601, 5001));
        let get_sample =
            |left, top| photo.resample_region(PixelRect { left, top, width: 1, height: 1 }, 1, 1)[(0, 0)][0];
        assert!(get_sample(6600, 5000) > 235 && get_sample(6504, 4904) > 235 && get_sample(6495, 4950) < 20);
    }
}

#[test]
fn face_crop_is_square_at_image_edges() {
    let photo = decode_photo(&encode_jpeg(&load_ana(0)), LIMITS).unwrap();
    for (x, y, w, h) in [(0.3, 0.2, 0.4, 0.5), (0.0, 0.0, 1.0, 1.0), (0.9, 0.9, 0.1, 0.1), (1.0, 1.0, 0.0, 0.0)] {
        let crop = photo.encode_face_crop(Rect { x, y, w, h });
        assert_eq!(inspect_photo(&crop, LIMITS), Ok(PhotoInfo { media_type: "image/jpeg", width: 192, height: 192 }));
    }
}

#[test]
fn preview_is_upright() {
    let preview = decode_photo(&encode_oriented_jpeg(&load_ana(0), 6), LIMITS).unwrap().encode_preview(160);
    assert!(compute_mean_error(&decode_upright(&preview), &resize_image(&load_ana(0), 128, 160)) < 5.0);
}

#[test]
fn preview_is_not_upscaled() {
    let preview = decode_photo(&encode_oriented_jpeg(&load_ana(0), 6), LIMITS).unwrap().encode_preview(1000);
    assert_eq!(decode_upright(&preview).dimensions(), (256, 320));
}
