//! Writing tags into photos and sidecars. ExifTool serves as the independent reader and as other software.

mod captions;
mod containers;
mod decisions;
mod packets;
mod provenance;
