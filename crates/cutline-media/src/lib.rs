//! Photo files: decoding, reading metadata and writing XMP.
//!
//! Every input is untrusted. The time and memory that a file can take are bounded by its size and by [`DecodeLimits`].
//!
//! From the bottom up: `container` locates the parts of a file, `decode` produces pixels, `xmp` interprets XMP
//! packets, `metadata` extracts the caption and names, and `xmp_writer` writes names and captions back.

mod bytes;
mod color;
mod container;
mod decode;
mod error;
mod format;
mod geometry;
mod hash;
mod metadata;
mod photo;
mod pixels;
mod xml;
mod xmp;
mod xmp_writer;

pub use decode::{DecodeLimits, PhotoInfo, decode_photo, inspect_photo};
pub use error::PhotoError;
pub use geometry::PixelRect;
pub use hash::hash_image_data;
pub use metadata::{NamedRegion, PhotoMetadata, read_metadata, read_metadata_with_sidecar};
pub use photo::DecodedPhoto;
pub use pixels::resize_image;
pub use xml::{XmlError, parse_xml};
pub use xmp_writer::{DetectedFace, FaceTag, PhotoTags, XmpWriteError, build_sidecar, embed_tags};
