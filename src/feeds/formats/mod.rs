//! Parses ninjs and NewsML-G2 documents into pictures and withdrawals. Does no I/O.

mod document;
mod item;
mod newsml;
mod ninjs;
mod rendition;
mod source;
mod version;
mod vocabulary;
mod xml;

pub use document::{MAX_DOCUMENT_BYTES, MAX_ITEMS, parse_document};
pub use item::{Item, Picture};
pub use rendition::{Rendition, rank_renditions};
pub use source::Source;
pub use version::{ItemVersion, Revision};
pub use xml::decode_document;
