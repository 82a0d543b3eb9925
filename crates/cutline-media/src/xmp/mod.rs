//! The XMP data model that the metadata reader and the XMP writer share.

pub mod boundary;
pub mod name_list;
pub mod provenance;
pub mod region_entries;
pub mod regions;
pub mod schema;
pub mod value;
