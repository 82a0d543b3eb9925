//! The errors of writing XMP.

use crate::error::PhotoError;

/// Why tags cannot be written into a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum XmpWriteError {
    #[error("Cutline writes into JPEG, PNG, WebP and TIFF files, and this one is {0}")]
    UnsupportedFormat(&'static str),
    #[error("the file's XMP is malformed or has an unsupported structure, and would be lost")]
    InvalidXmp,
    #[error("the file's container is corrupt, and writing could alter the image data")]
    CorruptContainer,
    #[error("the file is signed with Content Credentials (C2PA), which any change would invalidate")]
    Signed,
    #[error("the metadata exceeds the size limit of the file's format")]
    MetadataTooLarge,
    #[error(transparent)]
    Photo(#[from] PhotoError),
}

pub type Result<T> = std::result::Result<T, XmpWriteError>;
