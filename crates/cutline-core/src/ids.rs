//! The ids of stored entities, as distinct types.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

macro_rules! define_id {
    ($(#[$attribute:meta])* $name:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
        $(#[$attribute])*
        pub struct $name(pub i64);

        impl From<i64> for $name {
            fn from(value: i64) -> Self {
                Self(value)
            }
        }

        impl From<$name> for i64 {
            fn from(id: $name) -> i64 {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

define_id!(
    /// The internal primary key of a story. API clients use the story's text id instead.
    StoryKey
);
define_id!(
    /// The id of one face in one photo.
    FaceId
);
define_id!(
    /// The id of one name in one story.
    #[schema(as = NameId)]
    MentionId
);
define_id!(
    /// The id of a person, across stories.
    PersonId
);
define_id!(
    /// The id of a cluster of similar faces.
    ClusterId
);
