//! HEIC and AVIF.

use std::sync::LazyLock;

use cutline_media::{DecodeLimits, PhotoError, PhotoInfo, inspect_photo, read_metadata};
use cutline_test_support::{
    encodings::to_stored_orientation,
    fuzz::run_fuzz_cases,
    metadata::{build_description, build_mwg_region, build_orientation_exif, build_xmp},
    mutate::{choose_item, mutate_bytes},
};
use image::RgbImage;
use libheif_rs::{
    Channel, ColorSpace,
    CompressionFormat::{self, Av1, Hevc},
    EncoderQuality, EncodingOptions, HeifContext, Image,
    ImageOrientation::{self, Normal, Rotate90Cw, Rotate180, Rotate270Cw},
    LibHeif, RgbChroma,
};

use crate::{
    fuzz::invariants::check_reading,
    helpers::{LIMITS, compute_mean_error, decode_upright, expect_rejection},
};

/// A HEIC and an AVIF of the gradient, with a caption.
static FILES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let caption = build_description("<r:li>Ana Voss</r:li>");
    [Hevc, Av1].map(|codec| encode_heif(&create_gradient(), codec, Normal, 1, &caption))
});

/// Returns an image that every rotation and flip changes.
fn create_gradient() -> RgbImage {
    RgbImage::from_fn(96, 128, |x, y| [2 * x as u8, 2 * y as u8, 128].into())
}

fn encode_heif(
    stored: &RgbImage,
    codec: CompressionFormat,
    container_orientation: ImageOrientation,
    exif_orientation: u16,
    xmp_properties: &str,
) -> Vec<u8> {
    let (width, height) = stored.dimensions();
    let mut image = Image::new(width, height, ColorSpace::Rgb(RgbChroma::Rgb)).unwrap();
    image.create_plane(Channel::Interleaved, width, height, 8).unwrap();
    let plane = image.planes_mut().interleaved.unwrap();
    for (target, row) in plane.data.chunks_mut(plane.stride).zip(stored.chunks(3 * width as usize)) {
        target[..row.len()].copy_from_slice(row);
    }
    let (library, mut options) = (LibHeif::new(), EncodingOptions::new().unwrap());
    let (mut encoder, mut context) = (library.encoder_for_format(codec).unwrap(), HeifContext::new().unwrap());
    encoder.set_quality(EncoderQuality::Lossy(80)).unwrap();
    options.set_image_orientation(container_orientation);
    let handle = context.encode_image(&image, &mut encoder, Some(options)).unwrap();
    context.add_exif_metadata(&handle, &build_orientation_exif(exif_orientation)).unwrap();
    context.add_xmp_metadata(&handle, build_xmp(xmp_properties).as_bytes()).unwrap();
    context.write_to_bytes().unwrap()
}

#[test]
fn heic_and_avif_are_decoded() {
    for (file, media_type) in FILES.iter().zip(["image/heic", "image/avif"]) {
        assert_eq!(inspect_photo(file, LIMITS), Ok(PhotoInfo { media_type, width: 96, height: 128 }));
        assert!(compute_mean_error(&decode_upright(file), &create_gradient()) < 4.0);
    }
}

#[test]
fn caption_is_read() {
    for file in &*FILES {
        assert_eq!(read_metadata(file).caption.unwrap(), "Ana Voss");
    }
}

#[test]
fn container_orientation_is_applied_once_regardless_of_exif() {
    let upright = create_gradient();
    for (codec, rotation, orientation) in [(Hevc, Rotate90Cw, 6), (Hevc, Rotate180, 3), (Av1, Rotate270Cw, 8)] {
        for exif_orientation in [orientation, 1] {
            let file =
                encode_heif(&to_stored_orientation(&upright, orientation), codec, rotation, exif_orientation, "");
            let info = inspect_photo(&file, LIMITS).unwrap();
            assert_eq!((info.width, info.height), (96, 128));
            let error = compute_mean_error(&decode_upright(&file), &upright);
            assert!(error < 4.0, "{codec:?} {rotation:?} {exif_orientation}");
        }
    }
}

#[test]
fn orientation_is_applied_once_to_regions() {
    let top_left_region = build_mwg_region("Ana Voss", [0.125, 0.25, 0.25, 0.5]);
    let file = encode_heif(&to_stored_orientation(&create_gradient(), 6), Hevc, Rotate90Cw, 6, &top_left_region);
    let rect = read_metadata(&file).regions[0].rect;
    assert_eq!([rect.x, rect.y, rect.w, rect.h], [0.5, 0.0, 0.5, 0.25]);
}

#[test]
fn truncated_file_is_rejected() {
    for file in &*FILES {
        for length in [40, file.len() / 2, file.len() - 10] {
            assert_eq!(expect_rejection(&file[..length], LIMITS), PhotoError::Truncated);
        }
    }
}

#[test]
fn pixel_limit_is_enforced() {
    for file in &*FILES {
        let error = expect_rejection(file, DecodeLimits { max_pixels: 96 * 127, ..LIMITS });
        assert!(matches!(error, PhotoError::TooManyPixels { .. }));
    }
}

#[test]
fn mutated_file_is_read_or_rejected() {
    let generate = |rng: &mut fastrand::Rng| {
        let mut file = choose_item(rng, &*FILES).clone();
        mutate_bytes(rng, &mut file);
        file
    };
    run_fuzz_cases(500, generate, check_reading);
}
