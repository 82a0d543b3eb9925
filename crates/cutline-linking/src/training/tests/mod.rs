//! Full runs on synthetic archives, which can have more people than the test photos.

mod accuracy;
mod archive;
mod cues;
mod identity;
mod links;
mod scale;
mod shoots;
