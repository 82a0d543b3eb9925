//! The errors of decoding.

use std::fmt::Display;

/// Why a file cannot be decoded as a photo. Each message names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PhotoError {
    #[error("the file is empty; send the photo's bytes")]
    Empty,
    #[error("the file is not an image but {0}; send a JPEG, PNG, WebP or TIFF")]
    NotAnImage(&'static str),
    #[error("{0} is not supported; save the photo as an ordinary JPEG, PNG, WebP or TIFF")]
    Unsupported(String),
    #[error(
        "this build does not read {0}; save the photo as a JPEG, or install libheif and build Cutline with `--features heif`"
    )]
    HeifDisabled(&'static str),
    #[error("the file is truncated; copy or download it again")]
    Truncated,
    #[error("the image is corrupt ({0}); export it again from the original")]
    Corrupt(String),
    #[error(
        "the file has {byte_count} bytes, which exceeds the limit of {limit}; send a smaller file or raise the limit"
    )]
    TooManyBytes { byte_count: usize, limit: usize },
    #[error(
        "the image is {width} × {height}, which exceeds the limit of {limit} pixels; scale it down or raise the limit"
    )]
    TooManyPixels { width: u32, height: u32, limit: u64 },
    #[error("the service ran out of memory while decoding this image; scale it down, or give the service more memory")]
    OutOfMemory,
}

impl PhotoError {
    pub(crate) fn corrupt(cause: impl Display) -> Self {
        Self::Corrupt(cause.to_string().trim().to_owned())
    }

    pub(crate) fn size_mismatch() -> Self {
        Self::corrupt("the pixel data does not match the declared dimensions")
    }
}
