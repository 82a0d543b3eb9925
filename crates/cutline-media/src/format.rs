//! Detects a file's format from its content.

use cutline_core::decode_text;
use image::ImageFormat;

use crate::error::PhotoError;

/// A format that this build decodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Jpeg,
    Png,
    WebP,
    Tiff,
    #[cfg(feature = "heif")]
    Heic,
    #[cfg(feature = "heif")]
    Avif,
}

impl Format {
    /// For any other format, the error names what `file` appears to be.
    pub fn detect(file: &[u8]) -> Result<Format, PhotoError> {
        let unsupported = |name: &str| Err(PhotoError::Unsupported(format!("the {name} format")));
        let has_brand = |expected: &[&[u8; 4]]| read_brands(file).iter().any(|brand| expected.contains(&brand));
        let is_avif = has_brand(&[b"avif", b"avis"]);
        let is_heic = has_brand(&[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]);
        match image::guess_format(file) {
            _ if file.is_empty() => Err(PhotoError::Empty),
            #[cfg(feature = "heif")]
            _ if is_avif || is_heic => Ok(if is_avif { Self::Avif } else { Self::Heic }),
            #[cfg(not(feature = "heif"))]
            _ if is_avif || is_heic => Err(PhotoError::HeifDisabled(if is_avif { "AVIF" } else { "HEIC" })),
            _ if has_brand(&[b"crx "]) => Err(PhotoError::Unsupported("a camera's raw format".into())),
            Ok(ImageFormat::Jpeg) => Ok(Self::Jpeg),
            Ok(ImageFormat::Png) => Ok(Self::Png),
            Ok(ImageFormat::WebP) => Ok(Self::WebP),
            Ok(ImageFormat::Tiff) => Ok(Self::Tiff),
            // BigTIFF.
            _ if file.starts_with(b"II+\0") || file.starts_with(b"MM\0+") => Ok(Self::Tiff),
            Ok(format) => unsupported(&format!("{format:?}").to_uppercase()),
            _ if file.starts_with(b"\xFF\x0A") || file.starts_with(b"\0\0\0\x0CJXL ") => unsupported("JPEG XL"),
            _ if file.starts_with(b"\0\0\0\x0CjP  ") => unsupported("JPEG 2000"),
            _ if file.starts_with(b"8BPS") => unsupported("Photoshop"),
            Err(_) => Err(PhotoError::NotAnImage(describe_non_image(file))),
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Jpeg => "image/jpeg",
            Self::Png => "image/png",
            Self::WebP => "image/webp",
            Self::Tiff => "image/tiff",
            #[cfg(feature = "heif")]
            Self::Heic => "image/heic",
            #[cfg(feature = "heif")]
            Self::Avif => "image/avif",
        }
    }
}

/// Returns the brands in the `ftyp` box of an ISO base media file, and none for any other file.
fn read_brands(file: &[u8]) -> &[[u8; 4]] {
    match file.as_chunks::<4>().0 {
        [length, [b'f', b't', b'y', b'p'], brands @ ..] => {
            &brands[..brands.len().min((u32::from_be_bytes(*length) as usize / 4).saturating_sub(2))]
        }
        _ => &[],
    }
}

/// The most common case is a server's error page that was saved under the photo's file name.
fn describe_non_image(file: &[u8]) -> &'static str {
    let prefix = decode_text(&file[..file.len().min(1024)]).to_lowercase();
    match prefix.trim_start() {
        text if ["<!doctype html", "<html", "<head", "<body"].iter().any(|tag| text.contains(tag)) => {
            "an HTML page, perhaps the error page of a failed download"
        }
        text if text.starts_with('<') => "an XML document",
        text if text.starts_with('{') => "a JSON document",
        text if text.starts_with("%pdf") => "a PDF document",
        _ => "data of an unknown type",
    }
}
