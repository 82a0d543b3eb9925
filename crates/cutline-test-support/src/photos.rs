//! Test images, derived from the photos that `scripts/test-setup` downloads. The names Ana and Bo are invented.

use std::{env, io::Cursor, path::PathBuf, sync::LazyLock};

use image::{
    ImageFormat, Rgb, RgbImage,
    codecs::jpeg::JpegEncoder,
    imageops::{self, FilterType},
};

/// The width and height of every portrait. The face is centred and about half as high.
pub const PORTRAIT_SIZE: (u32, u32) = (256, 320);

/// Returns `CUTLINE_MODELS_DIR`, or else the service's default models directory.
pub fn get_models_directory() -> PathBuf {
    let get_default = || dirs::cache_dir().unwrap_or_else(|| ".cache".into()).join("cutline").join("models");
    env::var_os("CUTLINE_MODELS_DIR").map_or_else(get_default, PathBuf::from)
}

/// Returns one of three different portraits of Ana.
pub fn load_ana(index: usize) -> RgbImage {
    static PORTRAITS: LazyLock<[RgbImage; 3]> = LazyLock::new(|| {
        [
            crop_portrait("obama.jpg", 230, 0, 640),
            crop_portrait("obama2.jpg", 26, 110, 750),
            crop_portrait("obama3.jpg", 505, 130, 690),
        ]
    });
    PORTRAITS[index].clone()
}

/// Returns one of three variants of the only portrait of Bo: unchanged, mirrored and darker, or rotated and lighter.
pub fn load_bo(index: usize) -> RgbImage {
    static PORTRAITS: LazyLock<[RgbImage; 3]> = LazyLock::new(|| {
        let original = crop_portrait("biden.jpg", 280, 50, 730);
        let mirrored = imageops::brighten(&imageops::flip_horizontal(&original), -25);
        let rotated = imageops::brighten(&rotate_image(&original, 10.0), 25);
        [original, mirrored, rotated]
    });
    PORTRAITS[index].clone()
}

pub fn load_test_photo(file_name: &str) -> RgbImage {
    let path = get_models_directory().join("test-photos").join(file_name);
    image::open(&path).unwrap_or_else(|error| panic!("{}: {error}; run scripts/test-setup", path.display())).into_rgb8()
}

fn crop_portrait(file_name: &str, left: u32, top: u32, height: u32) -> RgbImage {
    let width = height * PORTRAIT_SIZE.0 / PORTRAIT_SIZE.1;
    let crop = imageops::crop_imm(&load_test_photo(file_name), left, top, width, height).to_image();
    imageops::resize(&crop, PORTRAIT_SIZE.0, PORTRAIT_SIZE.1, FilterType::CatmullRom)
}

/// Returns a single-colour image of [`PORTRAIT_SIZE`].
pub fn create_blank_image() -> RgbImage {
    RgbImage::from_pixel(PORTRAIT_SIZE.0, PORTRAIT_SIZE.1, Rgb([150, 170, 190]))
}

/// Joins `images` from left to right, aligned at the top.
pub fn concat_horizontally(images: &[RgbImage]) -> RgbImage {
    let height = images.iter().map(RgbImage::height).max().expect("`images` is not empty");
    let mut output = RgbImage::new(images.iter().map(RgbImage::width).sum(), height);
    let mut left = 0;
    for image in images {
        imageops::replace(&mut output, image, left, 0);
        left += i64::from(image.width());
    }
    output
}

/// Rotates `image` about its centre and fills the corners with grey.
pub fn rotate_image(image: &RgbImage, degrees: f32) -> RgbImage {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let (center_x, center_y) = (image.width() as f32 / 2.0, image.height() as f32 / 2.0);
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let (x, y) = (x as f32 - center_x, y as f32 - center_y);
        imageops::interpolate_bilinear(image, center_x + cos * x - sin * y, center_y + sin * x + cos * y)
            .unwrap_or(Rgb([200; 3]))
    })
}

pub fn encode_jpeg(image: &RgbImage) -> Vec<u8> {
    let mut file = Vec::new();
    JpegEncoder::new_with_quality(&mut file, 90).encode_image(image).unwrap();
    file
}

pub fn encode_image(image: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}
