//! The types that the service and the other crates share.

mod face;
mod geometry;
mod ids;
mod mention;
mod normalized_name;
mod text;

pub use face::{Face, FaceQuality};
pub use geometry::Rect;
pub use ids::{ClusterId, FaceId, MentionId, PersonId, StoryKey};
pub use mention::{Mention, Position, Row};
pub use normalized_name::{NameMatch, NormalizedName};
pub use text::decode_text;
